// Windows's installer and macOS's disk image, by electron-builder. Linux does not need it, so it is fetched on demand.
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { root } from '../copying.ts';
import { renderIcon, assembleApp, getResourcePath } from './app.ts';

const BUILDER = 'electron-builder@26.18.1';

const buildConfiguration = (outputDirectory: string): object => ({
  appId: 'org.likeness.app',
  artifactName: 'likeness-${version}-${os}-${arch}.${ext}',
  directories: { output: outputDirectory },
  electronVersion: manifest.devDependencies.electron,
  electronDist: join(root, '.toolchain', 'electron'),
  // The core runs on plain Node, which cannot read an archive, and whose modules must stay as they are.
  asar: false,
  npmRebuild: false,
  files: ['out', 'LICENSE', 'THIRD-PARTY.md'],
  extraResources: ['node_modules', 'runtime'].map((from) => ({ from, to: `app/${from}` })),
  fileAssociations: { ext: 'likeness', name: 'Likeness.Project', description: 'Likeness project', role: 'Editor' },
  win: { target: 'nsis', extraResources: { from: getResourcePath('windows', 'likeness.cmd'), to: 'bin/likeness.cmd' } },
  // File types are registered only by an install for all users.
  nsis: { perMachine: true, runAfterFinish: false, include: getResourcePath('windows', 'command.nsh') },
  mac: {
    target: 'dmg',
    category: 'public.app-category.education',
    extraResources: { from: getResourcePath('macos', 'likeness'), to: 'bin/likeness' },
    // Apple silicon runs nothing unsigned, and a hardened app with no certificate could not load its libraries.
    identity: '-',
    hardenedRuntime: false,
  },
});

export async function buildInstaller(outputDirectory: string): Promise<void> {
  const app = mkdtempSync(join(tmpdir(), 'likeness-app-'));
  try {
    assembleApp(app);
    cpSync(join(root, 'LICENSE'), join(app, 'LICENSE'));
    await renderIcon(join(app, 'icon.png'), 1024);
    writeFileSync(
      join(app, 'electron-builder.json'),
      JSON.stringify({ ...buildConfiguration(outputDirectory), icon: 'icon.png' }),
    );
    execSync(`npm exec --yes -- ${BUILDER} --publish never`, { cwd: app, stdio: 'inherit' });
  } finally {
    rmSync(app, { recursive: true });
  }
}
