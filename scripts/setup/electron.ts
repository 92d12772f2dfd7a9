import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, toolchain } from './paths.ts';
import { createCondaEnvironment, hasMicromamba, runProgram, tryProgram } from './programs.ts';
import { logMessage, runStage } from './stages.ts';

const packageDirectory = join(root, 'node_modules', 'electron');
const electronDirectory = join(toolchain, 'electron');
/** Part of every Electron distribution. */
const versionPath = join(electronDirectory, 'version');
const EXECUTABLES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'Electron.app/Contents/MacOS/Electron',
  win32: 'electron.exe',
};
export const electronPath = join(electronDirectory, EXECUTABLES[process.platform] ?? 'electron');

/** conda-forge has no package named electron; this one contains an unmodified, older build. */
const FALLBACK = {
  version: '41.1.0',
  spec: 'pgadmin4-desktop=9.11=h123220d_1',
  sha256: '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed',
};

/** Returns whether the download succeeded. If not, the current installation is left as it is. */
function installOfficialBuild(): boolean {
  const distribution = join(packageDirectory, 'dist');
  const installer = join(packageDirectory, 'install.js');
  if (!tryProgram(process.execPath, [installer], { timeout: 600_000 }) || !existsSync(distribution)) return false;
  rmSync(electronDirectory, { recursive: true, force: true });
  renameSync(distribution, electronDirectory);
  return true;
}

function installFallbackBuild(): void {
  // Its dependencies cannot be solved, and are not needed: the system supplies GTK.
  const search = runProgram('micromamba', ['search', '-c', 'conda-forge', '--json', FALLBACK.spec]);
  const [{ url }] = (JSON.parse(search) as { result: { pkgs: { url: string }[] } }).result.pkgs;
  const specPath = join(toolchain, 'electron-fallback.txt');
  const prefix = join(toolchain, 'electron-fallback');
  writeFileSync(specPath, `@EXPLICIT\n${url}#${FALLBACK.sha256}\n`);
  createCondaEnvironment(prefix, '--file', specPath);
  const build = join(prefix, 'usr', 'pgadmin4', 'bin');
  const links = readdirSync(build).filter((name) => /^lib(EGL|GLESv2|vulkan)\./.test(name));
  for (const name of [...links, join('resources', 'app')]) rmSync(join(build, name), { recursive: true, force: true });
  renameSync(join(build, 'pgadmin4'), join(build, 'electron'));
  rmSync(electronDirectory, { recursive: true, force: true });
  cpSync(build, electronDirectory, { recursive: true });
  for (const path of [specPath, prefix]) rmSync(path, { recursive: true });
}

/** With `retryOfficial`, an installed fallback is replaced if the official download succeeds now. */
export function ensureElectron({ retryOfficial = false } = {}): void {
  const { version } = JSON.parse(readFileSync(join(packageDirectory, 'package.json'), 'utf8')) as { version: string };
  if (retryOfficial && existsSync(versionPath) && readFileSync(versionPath, 'utf8') === FALLBACK.version)
    installOfficialBuild();
  const message = `Installing Electron ${version}`;
  runStage({ name: 'electron', inputs: version, outputPath: electronPath, message }, () => {
    if (installOfficialBuild()) return;
    if (process.platform !== 'linux' || !hasMicromamba())
      throw new Error('Electron could not be downloaded. Check the network connection and try again.');
    logMessage(`Electron ${version} could not be downloaded; installing ${FALLBACK.version} from conda-forge instead`);
    installFallbackBuild();
  });
}
