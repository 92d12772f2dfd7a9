import type { BrowserWindow } from 'electron';
import { validatedIpc } from './ipc-validation.ts';

/** A page or a core that does not respond must not keep the window open. */
const SAVE_TIMEOUT_MS = 10_000;

/**
 * Has the page save the field being edited before `window` closes. Call it after the other listeners of "close" are
 * added, since one of them may keep the window open. Returns a function that saves and closes without asking those.
 */
export function saveEditsOnClose(window: BrowserWindow): () => void {
  let resolveSaved: (() => void) | undefined;
  let saving: Promise<void> | undefined;
  validatedIpc.on('edits-saved', () => resolveSaved?.());
  const saveEdits = (): Promise<void> =>
    (saving ??= new Promise<void>((resolve) => {
      resolveSaved = resolve;
      setTimeout(resolve, window.webContents.isCrashed() ? 0 : SAVE_TIMEOUT_MS);
      window.webContents.send('save-edits');
    }).finally(() => (saving = undefined)));
  const saveAndClose = (): void => {
    if (!window.isDestroyed()) void saveEdits().then(() => window.isDestroyed() || window.destroy());
  };
  window.on('close', (event) => {
    if (event.defaultPrevented) void saveEdits();
    else saveAndClose();
    event.preventDefault();
  });
  return saveAndClose;
}
