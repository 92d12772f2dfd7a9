// The relocatable app directory, and its tar.gz.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { root } from '../copying.ts';
import { renderIcon, assembleApp, getResourcePath } from './app.ts';

/** Makes `directory` readable by everyone and writable only by its owner, regardless of the umask. */
export function setPublicPermissions(directory: string): void {
  execFileSync('chmod', ['-R', 'u=rwX,go=rX', directory]);
}

/** `shareDirectory` has the layout of /usr/share and ~/.local/share. */
async function writeDesktopFiles(shareDirectory: string): Promise<void> {
  cpSync(getResourcePath('linux', 'likeness.desktop'), join(shareDirectory, 'applications', 'likeness.desktop'));
  cpSync(getResourcePath('linux', 'likeness.xml'), join(shareDirectory, 'mime', 'packages', 'likeness.xml'));
  for (const sizePx of [48, 256]) {
    const directory = join(shareDirectory, 'icons', 'hicolor', `${sizePx}x${sizePx}`, 'apps');
    mkdirSync(directory, { recursive: true });
    await renderIcon(join(directory, 'likeness.png'), sizePx);
  }
}

export async function buildAppDirectory(outputDirectory: string): Promise<string> {
  const directory = join(outputDirectory, `likeness-linux-${process.arch}`);
  rmSync(directory, { recursive: true, force: true });
  cpSync(join(root, '.toolchain', 'electron'), directory, { recursive: true });
  rmSync(join(directory, 'resources', 'default_app.asar'));
  renameSync(join(directory, 'electron'), join(directory, 'likeness-window'));
  renameSync(join(directory, 'LICENSE'), join(directory, 'LICENSE.electron'));
  copyFileSync(join(root, 'LICENSE'), join(directory, 'LICENSE'));
  for (const script of ['likeness', 'register'])
    copyFileSync(getResourcePath('linux', script), join(directory, script));
  cpSync(join(root, 'docs'), join(directory, 'docs'), { recursive: true });
  assembleApp(join(directory, 'resources', 'app'));
  await writeDesktopFiles(join(directory, 'share'));
  setPublicPermissions(directory);
  return directory;
}

export function buildTarball(directory: string): string {
  const archive = join(dirname(directory), `likeness-${manifest.version}-linux-${process.arch}.tar.gz`);
  const owner = ['--owner=0', '--group=0', '--numeric-owner'];
  execFileSync('tar', ['-I', 'gzip -3', '-cf', archive, ...owner, '-C', dirname(directory), basename(directory)]);
  return archive;
}
