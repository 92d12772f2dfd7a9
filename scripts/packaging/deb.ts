// The .deb installs the app directory as /opt/likeness. It has no scripts; dpkg's triggers register the file type.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  cpSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { AUTHOR } from './app.ts';
import { setPublicPermissions } from './linux.ts';

const runProgram = (program: string, args: string[], cwd?: string): string =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/** Returns the Debian packages that provide the system libraries which the binaries load. */
function findSystemDependencies(tree: string): string {
  // Node and TensorFlow bundle their libraries except glibc and libatomic, so only their add-ons are inspected.
  const patterns = ['likeness-window', 'chrome[-_]{sandbox,crashpad_handler}', '*.so', '**/*.node', '**/libvips*.so.*'];
  const binaries = globSync(
    patterns.map((pattern) => `opt/likeness/${pattern}`),
    { cwd: tree },
  ).map((path) => join(tree, path));
  // dpkg-shlibdeps requires a source package's control file.
  const workingDirectory = dirname(tree);
  mkdirSync(join(workingDirectory, 'debian'));
  writeFileSync(join(workingDirectory, 'debian', 'control'), '');
  return runProgram(
    'dpkg-shlibdeps',
    ['-O', '--ignore-missing-info', '--warnings=0', ...binaries],
    workingDirectory,
  ).replace('shlibs:Depends=', '');
}

function buildPackageTree(appDirectory: string, tree: string): void {
  const installed = join(tree, 'opt', 'likeness');
  for (const path of ['DEBIAN', 'opt', 'usr/bin']) mkdirSync(join(tree, path), { recursive: true });
  execFileSync('cp', ['--archive', '--link', appDirectory, installed]);
  for (const name of ['register', 'share', 'chrome-sandbox']) rmSync(join(installed, name), { recursive: true });
  cpSync(join(appDirectory, 'share'), join(tree, 'usr', 'share'), { recursive: true });
  cpSync(join(appDirectory, 'LICENSE'), join(tree, 'usr', 'share', 'doc', 'likeness', 'copyright'));
  symlinkSync('/opt/likeness/likeness', join(tree, 'usr', 'bin', 'likeness'));
  setPublicPermissions(tree);
  // Where users may not make namespaces, as on Ubuntu 24.04, Chromium starts its sandbox through this helper.
  copyFileSync(join(appDirectory, 'chrome-sandbox'), join(installed, 'chrome-sandbox'));
  chmodSync(join(installed, 'chrome-sandbox'), 0o4755);
}

export function buildDeb(appDirectory: string): string {
  if (spawnSync('dpkg-shlibdeps', ['--version']).error)
    throw new Error('The tar.gz is made. The .deb needs the package dpkg-dev, on Debian or Ubuntu.');
  const architecture = runProgram('dpkg', ['--print-architecture']);
  const archive = join(dirname(appDirectory), `likeness_${manifest.version}_${architecture}.deb`);
  const workingDirectory = mkdtempSync(`${archive}-`);
  try {
    const tree = join(workingDirectory, 'tree');
    buildPackageTree(appDirectory, tree);
    const control = {
      Package: manifest.name,
      Version: manifest.version,
      Architecture: architecture,
      Maintainer: AUTHOR,
      'Installed-Size': Number.parseInt(runProgram('du', ['-sk', tree])),
      // Chromium loads libx11-xcb as it runs, so no binary lists it. Node's official build needs libatomic.
      Depends: `${findSystemDependencies(tree)}, libatomic1, libx11-xcb1, desktop-file-utils, shared-mime-info`,
      Recommends: 'libvulkan1',
      Section: 'science',
      Priority: 'optional',
      Description: `compare neural networks with people's gaze and choices\n ${manifest.description}`,
    };
    const lines = Object.entries(control).map(([field, value]) => `${field}: ${value}\n`);
    writeFileSync(join(tree, 'DEBIAN', 'control'), lines.join(''));
    runProgram('dpkg-deb', ['--root-owner-group', '-Zzstd', '-z3', '--build', tree, archive]);
    return archive;
  } finally {
    rmSync(workingDirectory, { recursive: true });
  }
}
