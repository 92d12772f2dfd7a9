import { join } from 'node:path';
import {
  app,
  BrowserWindow,
  nativeTheme,
  session,
  type BrowserWindowConstructorOptions,
  type WebContents,
} from 'electron';
import { logMessage } from '../utils/log.ts';
import { persistWindowBounds, loadWindowBounds, loadPreferences } from './preferences.ts';
import { ORIGIN } from './protocol.ts';

/** Only the runner may lock the pointer, so that it starts each trial at the centre and never leaves the screen. */
const isPermissionAllowed = (contents: WebContents | null, permission: string): boolean =>
  permission === 'pointerLock' && contents?.getURL().startsWith(`${ORIGIN}/runner.html`) === true;

/** Denies permissions, navigation and network access to the pages of all windows that are created afterwards. */
export function restrictPages(): void {
  const { defaultSession } = session;
  defaultSession.setPermissionRequestHandler((contents, permission, callback) =>
    callback(isPermissionAllowed(contents, permission)),
  );
  defaultSession.setPermissionCheckHandler(isPermissionAllowed);
  defaultSession.webRequest.onBeforeRequest(({ url }, callback) => callback({ cancel: !url.startsWith(`${ORIGIN}/`) }));
  // The spelling checker would download dictionaries.
  defaultSession.setSpellCheckerLanguages([]);
  defaultSession.setSpellCheckerEnabled(false);
  defaultSession.on('will-download', (event) => event.preventDefault());
  app.on('web-contents-created', (_event, contents) => {
    contents.on('will-frame-navigate', (event) => event.preventDefault());
    contents.on('will-attach-webview', (event) => event.preventDefault());
    contents.on('render-process-gone', (_gone, { reason, exitCode }) =>
      logMessage(`page ended: ${reason} ${exitCode}`),
    );
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
  });
}

export function openPage(
  buildDirectory: string,
  page: string,
  options: BrowserWindowConstructorOptions,
): BrowserWindow {
  const window = new BrowserWindow({
    ...options,
    webPreferences: {
      ...options.webPreferences,
      preload: join(buildDirectory, 'preload', 'bridge.cjs'),
      sandbox: true,
      contextIsolation: true,
      spellcheck: false,
    },
  });
  void window.loadURL(`${ORIGIN}/${page}`);
  return window;
}

export function createWindow(buildDirectory: string): BrowserWindow {
  nativeTheme.themeSource = loadPreferences().theme;
  const window = openPage(buildDirectory, 'index.html', {
    ...loadWindowBounds(),
    minWidth: 1000,
    minHeight: 620,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#242424' : '#ffffff',
  });
  persistWindowBounds(window);
  return window;
}
