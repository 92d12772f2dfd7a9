import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { app, dialog } from 'electron';
import { describeError } from '../utils/errors.ts';
import { readLog } from '../utils/log.ts';

/** Saves the log without using the page or the core, either of which may have failed. */
export async function saveLog(): Promise<void> {
  const { canceled, filePath } = await dialog.showSaveDialog({
    title: 'Save the log for a bug report',
    defaultPath: join(app.getPath('documents'), 'likeness-log.txt'),
    properties: ['showOverwriteConfirmation'],
  });
  try {
    if (!canceled) await writeFile(filePath, readLog());
  } catch (error) {
    dialog.showErrorBox('The log could not be saved.', describeError(error));
  }
}
