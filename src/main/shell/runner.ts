// The participant's window, which fills one display.
import { once } from 'node:events';
import { app, powerSaveBlocker, screen, type BrowserWindow } from 'electron';
import type { Bridge, RunRequest } from '../../shared/ipc.ts';
import { openPage } from './window.ts';

/** Lists the displays, with their sizes in device pixels. `hasMainWindow` marks the one that shows `window`. */
export function listDisplays(window: BrowserWindow): Awaited<ReturnType<Bridge['listDisplays']>> {
  const windowDisplay = screen.getDisplayMatching(window.getBounds());
  const displays = screen.getAllDisplays().map(({ id, label, size, scaleFactor, displayFrequency }, index) => ({
    id,
    label: label || `Display ${index + 1}`,
    width: Math.round(size.width * scaleFactor),
    height: Math.round(size.height * scaleFactor),
    hz: displayFrequency,
    hasMainWindow: id === windowDisplay.id,
  }));
  return { listDisplays: displays, synchronised: app.getGPUFeatureStatus().gpu_compositing === 'enabled' };
}

export class TaskWindow {
  private readonly buildDirectory: string;
  private window: BrowserWindow | null = null;

  constructor(buildDirectory: string) {
    this.buildDirectory = buildDirectory;
  }

  async run({ task, sessionId: sitting, display }: RunRequest): Promise<void> {
    const bounds = screen.getAllDisplays().find(({ id }) => id === display)?.bounds;
    if (!bounds) throw new Error('That display is no longer connected.');
    if (this.window) throw new Error('A task is running already.');
    const query = new URLSearchParams({ task, ...(sitting !== null && { sitting }) });
    const window = openPage(this.buildDirectory, `runner.html?${query.toString()}`, {
      ...bounds,
      fullscreen: true,
      frame: false,
      backgroundColor: '#808080',
      webPreferences: { backgroundThrottling: false },
    });
    this.window = window;
    // The menu's shortcuts would zoom the page, or take it out of full screen.
    window.removeMenu();
    window.webContents.setIgnoreMenuShortcuts(true);
    window.webContents.on('render-process-gone', () => this.stop());
    const sleepBlockerId = powerSaveBlocker.start('prevent-display-sleep');
    await once(window, 'closed');
    powerSaveBlocker.stop(sleepBlockerId);
    this.window = null;
  }

  stop(): void {
    this.window?.destroy();
  }
}
