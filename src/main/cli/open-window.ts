import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '../utils/errors.ts';

/** Chromium's fatal errors when user namespaces are disabled and chrome-sandbox is not setuid root. */
const SANDBOX_ERROR_PATTERN = /SUID sandbox helper|No usable sandbox/;

function formatSandboxError(electronPath: string): string {
  const quotedHelperPath = `'${join(dirname(electronPath), 'chrome-sandbox').replaceAll("'", String.raw`'\''`)}'`;
  return (
    'The window cannot open, because this system does not let ordinary users start its sandbox. ' +
    'Commands work without it. Install the .deb, or have an administrator run:\n' +
    `  sudo chown root:root ${quotedHelperPath} && sudo chmod 4755 ${quotedHelperPath}`
  );
}

/** Returns the Electron path that set-up or the package's launcher put in LIKENESS_ELECTRON. */
function findElectron(): string {
  const { LIKENESS_ELECTRON: electronPath, LIKENESS_SET_UP: setUpScript } = process.env;
  if (!electronPath) throw new UserError('Electron was not found. Start the window with "npm start".');
  // Set-up defers installing Electron until a window is first opened.
  if (setUpScript && spawnSync(process.execPath, [setUpScript, 'electron'], { stdio: 'inherit' }).status !== 0)
    throw new UserError('The window needs Electron. "likeness --help" lists the commands that do not.');
  return electronPath;
}

export async function openWindow(appDirectory: string, project: string | undefined): Promise<void> {
  if (project !== undefined && !existsSync(project))
    throw new UserError(`"${project}" is neither a command nor a project. "likeness --help" lists the commands.`);
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new UserError(
      'There is no display to open the window on. "likeness --help" lists the commands that need none.',
    );
  }
  const electronPath = findElectron();
  const args = [
    appDirectory,
    // Chromium's sandbox cannot run as root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ...(process.env.LIKENESS_WINDOW_FLAGS?.match(/\S+/g) ?? []),
    ...(project ? [`--project=${resolve(project)}`] : []),
  ];
  const windowProcess = spawn(electronPath, args, {
    stdio: ['inherit', 'inherit', 'pipe'],
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined, LIKENESS_NODE: process.execPath },
  });
  let stderrTail = '';
  windowProcess.stderr.on('data', (chunk: Buffer) => (stderrTail = (stderrTail + chunk.toString()).slice(-4000)));
  windowProcess.stderr.pipe(process.stderr);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => windowProcess.kill(signal));
  const [code, signal] = (await once(windowProcess, 'close')) as [number | null, string | null];
  if (code !== 0 && SANDBOX_ERROR_PATTERN.test(stderrTail)) throw new UserError(formatSandboxError(electronPath));
  if (signal && !windowProcess.killed) throw new UserError(`The window stopped unexpectedly (${signal}).`);
  process.exitCode = code ?? 1;
}
