// The window preferences, which the shell needs before a page is loaded.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, screen, type BrowserWindow, type Rectangle } from 'electron';

/** @saved preferences */
interface Preferences {
  theme: 'system' | 'light' | 'dark';
  bounds?: Rectangle;
  isMaximised?: boolean;
}

const getPreferencesPath = (): string => join(app.getPath('userData'), 'window.json');

export function loadPreferences(): Preferences {
  try {
    return { theme: 'system', ...(JSON.parse(readFileSync(getPreferencesPath(), 'utf8')) as Partial<Preferences>) };
  } catch {
    return { theme: 'system' };
  }
}

export function updatePreferences(changes: Partial<Preferences>): void {
  try {
    writeFileSync(getPreferencesPath(), JSON.stringify({ ...loadPreferences(), ...changes }));
  } catch {
    // A full disk must not keep the window from closing.
  }
}

/** Returns the window's saved bounds, clamped to the nearest display, because its previous display may be disconnected. */
export function loadWindowBounds(): Rectangle {
  const { bounds } = loadPreferences();
  const area = (bounds ? screen.getDisplayMatching(bounds) : screen.getPrimaryDisplay()).workArea;
  const width = Math.min(bounds?.width ?? 1360, area.width);
  const height = Math.min(bounds?.height ?? 840, area.height);
  const clampPosition = (requested: number | undefined, start: number, maxOffset: number): number =>
    Math.max(start, Math.min(start + maxOffset, requested ?? start + Math.round(maxOffset / 2)));
  return {
    width,
    height,
    x: clampPosition(bounds?.x, area.x, area.width - width),
    y: clampPosition(bounds?.y, area.y, area.height - height),
  };
}

export function persistWindowBounds(window: BrowserWindow): void {
  if (loadPreferences().isMaximised) window.maximize();
  window.on('close', () => updatePreferences({ bounds: window.getNormalBounds(), isMaximised: window.isMaximized() }));
}
