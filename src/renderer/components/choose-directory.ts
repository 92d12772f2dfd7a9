import { bridge } from '../api.ts';
import { startConfirmableExport } from '../state/confirmations.ts';
import { runWithErrorNotice } from '../state/notices.ts';

export function chooseDirectoryAndRun(title: string, action: (directory: string) => Promise<unknown>): void {
  runWithErrorNotice(async () => {
    const directory = (await bridge.choose('directory', title)).at(0);
    if (directory) await action(directory);
  });
}

/** Asks for a directory and starts an export into it. Replacing the user's files requires confirmation. */
export function exportToDirectory(
  title: string,
  start: (destination: { directory: string; overwrite: boolean }) => Promise<string>,
): void {
  chooseDirectoryAndRun(title, (directory) => startConfirmableExport((overwrite) => start({ directory, overwrite })));
}
