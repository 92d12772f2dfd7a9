// Builds this system's packages in dist/ or the given directory. On Linux, --only-folder omits the two archives.
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from './copying.ts';
import { buildDeb } from './packaging/deb.ts';
import { buildInstaller } from './packaging/installer.ts';
import { buildAppDirectory, buildTarball } from './packaging/linux.ts';

const { values, positionals } = parseArgs({ options: { 'only-folder': { type: 'boolean' } }, allowPositionals: true });
const outputDirectory = resolve(positionals.at(0) ?? join(root, 'dist'));
mkdirSync(outputDirectory, { recursive: true });

if (process.platform === 'linux') {
  const directory = await buildAppDirectory(outputDirectory);
  console.log(directory);
  if (!values['only-folder']) for (const buildArchive of [buildTarball, buildDeb]) console.log(buildArchive(directory));
} else {
  await buildInstaller(outputDirectory);
}
