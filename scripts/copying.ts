// Copies Node and packages out of the checkout, so that they run on another computer.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';

export const root = resolve(import.meta.dirname, '..');

/**
 * conda embeds its prefix in libraries, and OpenSSL reads its configuration from there. On another computer that path
 * may be unreadable, which stops Node, or writable by other users.
 */
function copyWithoutPath(library: string, copy: string, path: string): void {
  const bytes = readFileSync(library);
  const placeholderPath = '/nowhere'.padEnd(Buffer.byteLength(path), '/');
  for (let offset = bytes.indexOf(path); offset !== -1; offset = bytes.indexOf(path, offset + 1))
    bytes.write(placeholderPath, offset, Buffer.byteLength(path));
  writeFileSync(copy, bytes, { mode: 0o755 });
}

/** Copies the shared libraries that `binary` loads from below `source`. The rest are the system's. */
export function copyLibraries(binary: string, source: string, destination: string): void {
  mkdirSync(destination, { recursive: true });
  for (const [, library] of execFileSync('ldd', [binary], { encoding: 'utf8' }).matchAll(/=> (\/.*) \(0x/g)) {
    // `resolve` would be wrong here, because ".." may follow a symbolic link.
    const realPath = realpathSync.native(library);
    if (realPath.startsWith(`${realpathSync(source)}/`))
      copyWithoutPath(realPath, join(destination, basename(library)), source);
  }
}

/** Copies the running Node to `bin/` and `lib/` in `destination`. */
export function copyNode(destination: string): void {
  const prefix = dirname(dirname(process.execPath));
  const needsLibraries = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith('node_shared') && value === true,
  );
  if (needsLibraries) {
    if (process.platform !== 'linux' || !existsSync(join(prefix, 'conda-meta')))
      throw new Error(`${process.execPath} needs this system's libraries. Package with Node's official build.`);
    copyLibraries(process.execPath, prefix, join(destination, 'lib'));
  }
  cpSync(process.execPath, join(destination, 'bin', process.platform === 'win32' ? 'node.exe' : 'node'));
}

/** Returns the directory to which `name` resolves for a package in `directory`. */
function findPackage(name: string, directory: string): string | undefined {
  const candidate = join(directory, 'node_modules', name);
  if (existsSync(candidate)) return candidate;
  return directory === root ? undefined : findPackage(name, dirname(directory));
}

const THIS_SYSTEM = `${process.platform}-(${process.arch}|universal)`;
const OTHER_SYSTEMS = new RegExp(`/(webgpu/dist|better-sqlite3/prebuilds)/(?!${THIS_SYSTEM})`);
/** Node loads only one file of each tfjs package, except for the binding's. */
const UNNEEDED =
  /\.(map|d\.ts)$|\/core-js\/|\/@tensorflow\/(?!tfjs-node-gpu)[^/]+\/(?!package\.json$|LICENSE|dist$|dist\/[^/]+\.node\.js$)/;

/** Copies a package and its dependencies, except for the files that match `unneeded`. */
export function copyPackage(name: string, app: string, unneeded = UNNEEDED, dependentDirectory = root): void {
  const directory = findPackage(name, dependentDirectory);
  // An optional dependency for another system is not installed.
  if (!directory || name.startsWith('@types/') || existsSync(join(app, relative(root, directory)))) return;
  const skipped = [join(directory, 'node_modules'), join(directory, 'deps')];
  cpSync(directory, join(app, relative(root, directory)), {
    recursive: true,
    filter: (path) => {
      const relativePath = relative(root, path).replaceAll(sep, '/');
      return !skipped.includes(path) && !unneeded.test(relativePath) && !OTHER_SYSTEMS.test(relativePath);
    },
  });
  const { dependencies, optionalDependencies } = JSON.parse(
    readFileSync(join(directory, 'package.json'), 'utf8'),
  ) as Record<string, object | undefined>;
  for (const dependency of Object.keys({ ...dependencies, ...optionalDependencies }))
    copyPackage(dependency, app, unneeded, directory);
}
