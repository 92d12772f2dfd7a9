// The native menus. The page reports which commands are available, and executes them.
import { basename } from 'node:path';
import { app, Menu, nativeTheme, type BrowserWindow, type MenuItemConstructorOptions } from 'electron';
import type { CommandName, MenuState } from '../../shared/ipc.ts';
import { updatePreferences, loadPreferences } from './preferences.ts';
import { saveLog } from './save-log.ts';

type MenuItem = MenuItemConstructorOptions;

const SEPARATOR: MenuItem = { type: 'separator' };
const THEMES = { system: 'As the System', light: 'Light', dark: 'Dark' } as const;

export function setMenu(window: BrowserWindow, { available, recent, panels }: MenuState): void {
  const createItem = (name: CommandName, label: string, accelerator?: string, argument?: string): MenuItem => ({
    label,
    accelerator,
    id: argument === undefined ? name : `${name} ${argument}`,
    enabled: available.includes(name),
    click() {
      window.webContents.send('command', name, argument);
    },
  });
  const themeItems = (Object.keys(THEMES) as (keyof typeof THEMES)[]).map((theme): MenuItem => ({
    type: 'radio',
    id: theme,
    label: THEMES[theme],
    checked: loadPreferences().theme === theme,
    click: () => updatePreferences({ theme: (nativeTheme.themeSource = theme) }),
  }));
  const isMac = process.platform === 'darwin';
  const fileMenu: MenuItem[] = [
    createItem('new', 'New Project…', 'CmdOrCtrl+N'),
    createItem('open', 'Open…', 'CmdOrCtrl+O'),
    // An ampersand would make the next letter the item's mnemonic.
    {
      label: 'Open Recent',
      enabled: recent.length > 0,
      submenu: recent.map((path) => createItem('open', basename(path).replaceAll('&', '&&'), undefined, path)),
    },
    SEPARATOR,
    createItem('import-images', 'Import Images…', 'CmdOrCtrl+Shift+I'),
    createItem('import-gaze', 'Import Gaze…', 'CmdOrCtrl+I'),
    createItem('import-responses', 'Import Responses…'),
    createItem('import-model', 'Import Maps or Predictions…'),
    createItem('export', 'Export…', 'CmdOrCtrl+E'),
    SEPARATOR,
    createItem('save-as', 'Save As…', 'CmdOrCtrl+Shift+S'),
    createItem('pack', 'Pack for an Offline Computer…'),
    createItem('merge', 'Merge Another Project into This…'),
    createItem('compact', 'Compact…'),
    createItem('recover', 'Recover from Damage…'),
    SEPARATOR,
    createItem('close', 'Close Project', 'CmdOrCtrl+W'),
    ...(isMac ? [] : [{ role: 'quit', accelerator: 'Ctrl+Q' } as const]),
  ];
  const viewMenu: MenuItem[] = [
    ...panels.map((panel, index) => createItem('panel', panel, `CmdOrCtrl+${index + 1}`, panel)),
    SEPARATOR,
    { label: 'Appearance', submenu: themeItems },
    ...(['resetZoom', 'zoomIn', 'zoomOut', 'togglefullscreen'] as const).map((role) => ({ role })),
  ];
  const helpMenu: MenuItem[] = [
    createItem('manual', 'Manual', 'F1'),
    createItem('manual', 'Tutorial', undefined, 'getting-started#tutorial'),
    createItem('manual', 'Keyboard Shortcuts', undefined, 'user-guide#keyboard-shortcuts'),
    SEPARATOR,
    { id: 'save-log', label: 'Save Log for a Bug Report…', click: () => void saveLog() },
    ...(isMac ? [] : [{ label: `Likeness ${app.getVersion()}`, enabled: false }]),
  ];
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(isMac ? [{ role: 'appMenu' } as const] : []),
      { label: '&File', submenu: fileMenu },
      {
        label: '&Edit',
        submenu: [
          createItem('undo', 'Undo', 'CmdOrCtrl+Z'),
          createItem('redo', 'Redo', process.platform === 'win32' ? 'Ctrl+Y' : 'CmdOrCtrl+Shift+Z'),
          SEPARATOR,
          ...(['cut', 'copy', 'paste', 'selectAll'] as const).map((role) => ({ role })),
        ],
      },
      { label: '&View', submenu: viewMenu },
      ...(isMac ? [{ role: 'windowMenu' } as const] : []),
      { role: 'help', label: '&Help', submenu: helpMenu },
    ]),
  );
}
