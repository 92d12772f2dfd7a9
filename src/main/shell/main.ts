// The shell, which is Electron's main process. It starts the core and the window, and relays messages between them.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { app, dialog } from 'electron';
import type { Bridge, FileKind, MenuState, RunRequest, SaveDialogKind } from '../../shared/ipc.ts';
import { getAppDirectory } from '../utils/app-directories.ts';
import { startLog } from '../utils/log.ts';
import { CoreProcess, type CoreChannel } from './core-process.ts';
import { chooseOpenPaths, chooseCopyPath, chooseNewProjectPath, chooseSavePath } from './dialogs.ts';
import { JobMonitor } from './job-monitor.ts';
import { setMenu } from './menu.ts';
import { registerScheme, registerProtocolHandler } from './protocol.ts';
import { listDisplays, TaskWindow } from './runner.ts';
import { saveEditsOnClose } from './save-on-close.ts';
import { validatedIpc } from './ipc-validation.ts';
import { restrictPages, createWindow } from './window.ts';

const buildDirectory = join(import.meta.dirname, '..');
const bundledNodePath = join(app.getAppPath(), 'runtime', 'bin', process.platform === 'win32' ? 'node.exe' : 'node');
const nodePath = process.env.LIKENESS_NODE ?? (app.isPackaged ? bundledNodePath : 'node');

/** The project that the app was started with, until the page requests it. Windows passes a double-clicked file as a positional argument. */
let initialProjectPath =
  app.commandLine.getSwitchValue('project') ||
  (process.argv.find((argument) => /^[^-].*\.likeness$/i.test(argument)) ?? null);

function startApplication(): void {
  let isQuitting = false;
  const channels = new Map<number, CoreChannel>();

  const startCore = (): CoreProcess => new CoreProcess(nodePath, import.meta.dirname, () => void offerRestart());
  const offerRestart = async (): Promise<void> => {
    if (isQuitting) return;
    runner.stop();
    const { response } = await dialog.showMessageBox(window, {
      type: 'error',
      message: 'Likeness stopped unexpectedly.',
      detail: 'Your project holds everything that was finished.',
      buttons: ['Start again', 'Quit'],
    });
    if (response === 1) return app.quit();
    core = startCore();
    void jobMonitor.watchJobs(core.api);
    window.reload();
  };

  let core = startCore();
  startLog('window');
  registerProtocolHandler(join(buildDirectory, 'renderer'), () => core.api);
  restrictPages();
  const window = createWindow(buildDirectory);
  setMenu(window, { available: [], recent: [], panels: [] });
  const runner = new TaskWindow(buildDirectory);
  const jobMonitor = new JobMonitor(window);
  void jobMonitor.watchJobs(core.api);
  const saveAndClose = saveEditsOnClose(window);
  window.on('closed', () => {
    isQuitting = true;
    runner.stop();
  });

  // Each page load opens a new channel.
  validatedIpc.on('connect', ({ sender }) => {
    const { id } = sender;
    const closeChannel = (): void => channels.get(id)?.close();
    if (channels.has(id)) closeChannel();
    else sender.once('destroyed', closeChannel);
    channels.set(
      id,
      core.open((data) => sender.isDestroyed() || sender.send('message', data)),
    );
  });
  validatedIpc.on('message', ({ sender }, data: string) => channels.get(sender.id)?.send(data));
  validatedIpc.on('set-menu', (_event, state: MenuState) => setMenu(window, state));
  validatedIpc.handle('displays', () => listDisplays(window));
  validatedIpc.handle('run-task', (_event, request: RunRequest) => runner.run(request));
  validatedIpc.on('stop-task', () => runner.stop());
  validatedIpc.handle('choose', (_event, kind: FileKind, title: string) => chooseOpenPaths(window, kind, title));
  validatedIpc.handle('choose-save-path', (_event, kind: SaveDialogKind, name: string) =>
    chooseSavePath(window, kind, name),
  );
  validatedIpc.handle('choose-copy', (_event, title: string, path: string) => chooseCopyPath(window, title, path));
  validatedIpc.handle('choose-new-project', () => chooseNewProjectPath(window));
  validatedIpc.handle('starting-paths', (): Awaited<ReturnType<Bridge['getStartupPaths']>> => {
    const paths = {
      project: initialProjectPath,
      demo: join(process.env.LIKENESS_HOME ?? app.getPath('documents'), 'Likeness demo.likeness'),
    };
    initialProjectPath = null;
    return paths;
  });
  app.on('open-file', (_event, path) => window.webContents.send('command', 'open', path));
  // The sender of a signal cannot answer a confirmation dialog about a running job.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, saveAndClose);
  app.on('window-all-closed', () => app.quit());
}

app.setPath('userData', getAppDirectory('settings'));
// A stimulus must reach the screen with the values that it has, whatever the display's colour profile.
app.commandLine.appendSwitch('force-color-profile', 'srgb');
// Tasks need the GPU to synchronise their frames. conda-forge's Electron lacks the library for it, and would hang.
if (process.platform === 'linux' && !existsSync(join(dirname(process.execPath), 'libGLESv2.so')))
  app.disableHardwareAcceleration();
// macOS passes a file through this event, which can occur before there is a window.
app.on('open-file', (event, path) => {
  event.preventDefault();
  initialProjectPath = path;
});
registerScheme();
void app.whenReady().then(startApplication);
