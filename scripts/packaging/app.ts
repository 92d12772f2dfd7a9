// What every system's package holds besides Electron: the built app, Node, the engine, and their licences.
import { cpSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import sharp from 'sharp';
import manifest from '../../package.json' with { type: 'json' };
import { copyLibraries, copyNode, copyPackage, root } from '../copying.ts';
import { NATIVE_PACKAGES } from '../native-packages.ts';
import { writeLicences } from './licences.ts';

export const AUTHOR = 'The Likeness authors';
export const getResourcePath = (...path: string[]): string => join(root, 'resources', ...path);

const TENSORFLOW = join('node_modules', '@tensorflow', 'tfjs-node-gpu');
const LIBRARIES = join(TENSORFLOW, 'deps', 'lib');

/** On Windows the library is next to the binding, and is copied with it. */
function copyTensorFlow(app: string): void {
  const source = realpathSync(join(root, LIBRARIES));
  const destination = join(app, LIBRARIES);
  if (process.platform === 'linux')
    copyLibraries(join(root, TENSORFLOW, 'lib', 'napi-v8', 'tfjs_binding.node'), dirname(source), destination);
  if (process.platform === 'darwin') cpSync(source, destination, { recursive: true, verbatimSymlinks: true });
}

export function assembleApp(app: string): void {
  cpSync(join(root, 'out'), join(app, 'out'), { recursive: true });
  const { name, productName, version, description, license, type, main } = manifest;
  const packageFields = { name, productName, version, description, license, type, main };
  const desktop = { author: AUTHOR, desktopName: 'likeness.desktop' };
  writeFileSync(join(app, 'package.json'), JSON.stringify({ ...packageFields, ...desktop }, null, 2));
  for (const native of NATIVE_PACKAGES) copyPackage(native, app);
  copyTensorFlow(app);
  copyNode(join(app, 'runtime'));
  writeLicences(app);
}

export async function renderIcon(file: string, sizePx: number): Promise<void> {
  await sharp(getResourcePath('icon.svg')).resize(sizePx).toFile(file);
}
