import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge, CommandName } from '../shared/ipc.ts';

const bridge: Bridge = {
  send: (data) => ipcRenderer.send('message', data),
  onMessage: (listener) => void ipcRenderer.on('message', (_event, data: string) => listener(data)),
  choose: (kind, title) => ipcRenderer.invoke('choose', kind, title),
  chooseNewProject: () => ipcRenderer.invoke('choose-new-project'),
  chooseCopy: (title, suggestedPath) => ipcRenderer.invoke('choose-copy', title, suggestedPath),
  chooseSavePath: (kind, suggestedName) => ipcRenderer.invoke('choose-save-path', kind, suggestedName),
  setMenu: (state) => ipcRenderer.send('set-menu', state),
  onCommand: (listener) =>
    void ipcRenderer.on('command', (_event, name: CommandName, argument?: string) => listener(name, argument)),
  onClosing: (saveEdits) =>
    void ipcRenderer.on('save-edits', () => void saveEdits().finally(() => ipcRenderer.send('edits-saved'))),
  getStartupPaths: () => ipcRenderer.invoke('starting-paths'),
  getFilePath: (file) => webUtils.getPathForFile(file),
  listDisplays: () => ipcRenderer.invoke('displays'),
  runTask: (request) => ipcRenderer.invoke('run-task', request),
  stopTask: () => ipcRenderer.send('stop-task'),
};

ipcRenderer.send('connect');
contextBridge.exposeInMainWorld('likeness', bridge);
