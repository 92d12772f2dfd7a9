import { existsSync, globSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { root } from '../copying.ts';

interface CondaRecord {
  name: string;
  version: string;
  license: string;
  files: string[];
  extracted_package_dir: string;
}

const OVERVIEW = `# Third-party licences

- Electron and Chromium: LICENSE.electron* and LICENSES.chromium.html, which come with Electron.
- Bundled JavaScript and the font: out/main/licences.md and out/renderer/licences.md.
- Packages in node_modules: each names its own. libvips, which sharp loads as a shared library, is under the LGPL.
- Node, TensorFlow and their libraries: below. The recipes of those from conda-forge name their sources.`;

const readMatchingFiles = (cwd: string, pattern: string): string[] =>
  globSync(pattern, { cwd, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));

/** Returns a section for each conda package in `prefix` of which a program or library is bundled. */
function buildCondaSections(prefix: string, bundledNames: Set<string>): string[] {
  return readMatchingFiles(prefix, 'conda-meta/*.json')
    .map((text) => JSON.parse(text) as CondaRecord)
    .filter(({ files }) => files.some((file) => /^(lib|bin)\/[^/]+$/.test(file) && bundledNames.has(basename(file))))
    .map(({ name, version, license, files, extracted_package_dir: unpacked }) => {
      if (!existsSync(unpacked))
        throw new Error(`The licence of ${name} is no longer in conda's cache. Delete .toolchain and package again.`);
      const installed = files.filter((file) => /^share\/licenses\/|^THIRD_PARTY/.test(file));
      const texts = [
        ...readMatchingFiles(unpacked, 'info/licenses/**'),
        ...installed.flatMap((file) => readMatchingFiles(prefix, file)),
      ];
      return [`## ${name} ${version} (${license})`, ...texts].join('\n\n');
    });
}

/** An official distribution has its licences in its root directory. */
function buildLicenceSections(title: string, directory: string, bundledNames: Set<string>): string[] {
  if (existsSync(join(directory, 'conda-meta'))) return buildCondaSections(directory, bundledNames);
  return [[`## ${title}`, ...readMatchingFiles(directory, '{LICENSE,THIRD_PARTY*}')].join('\n\n')];
}

export function writeLicences(app: string): void {
  const bundledNames = new Set(readdirSync(app, { recursive: true, encoding: 'utf8' }).map((path) => basename(path)));
  const node = process.platform === 'win32' ? dirname(process.execPath) : dirname(dirname(process.execPath));
  const conda = join(root, '.toolchain', 'tensorflow');
  const tensorFlow = existsSync(conda) ? conda : join(root, 'node_modules', '@tensorflow', 'tfjs-node-gpu', 'deps');
  const sections = new Set([
    ...buildLicenceSections('Node', node, bundledNames),
    ...buildLicenceSections('TensorFlow', tensorFlow, bundledNames),
  ]);
  writeFileSync(join(app, 'THIRD-PARTY.md'), `${[OVERVIEW, ...sections].join('\n\n')}\n`);
}
