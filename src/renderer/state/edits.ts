// Edits that are saved without a Save button, and that closing must not lose.
import { runWithErrorNotice } from './notices.ts';

let lastSave: Promise<unknown> = Promise.resolve();

/** Runs `save` after all earlier ones, so that the last edit is the one that stays. A failure is shown to the user. */
export function saveEdit(save: () => Promise<unknown>): void {
  const result = lastSave.then(save);
  lastSave = result.catch(() => undefined);
  runWithErrorNotice(() => result);
}

export async function waitForEdits(): Promise<void> {
  await lastSave;
}

export function findFocusedField(): HTMLElement | null {
  const element = document.activeElement;
  return element?.matches('textarea, input:is([type=text], [type=search], :not([type])):read-write')
    ? (element as HTMLElement)
    : null;
}

/** A field saves its text when it loses the focus, which it does not when it is unmounted or the window closes. */
export function commitFocusedField(): void {
  findFocusedField()?.blur();
}
