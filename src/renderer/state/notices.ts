import { create } from 'zustand';

export interface Notice {
  id: number;
  kind: 'success' | 'warning' | 'error';
  title: string;
  text: string;
  undo?: () => Promise<unknown>;
}

const SUCCESS_TIMEOUT_MS = 5000;
const UNDO_TIMEOUT_MS = 15_000;
let nextId = 0;

export const useNoticeStore = create<{ notices: Notice[] }>(() => ({ notices: [] }));

export function dismissNotice(id: number): void {
  useNoticeStore.setState(({ notices }) => ({ notices: notices.filter((notice) => notice.id !== id) }));
}

export function clearNotices(): void {
  useNoticeStore.setState({ notices: [] });
}

/**
 * Shows a notice, which replaces all success notices and any notice with the same text.
 * A success notice closes after a timeout. Warnings and errors stay until they are dismissed.
 */
export function showNotice(kind: Notice['kind'], title: string, text = '', undo?: Notice['undo']): void {
  const id = nextId++;
  useNoticeStore.setState(({ notices }) => ({
    notices: [
      ...notices.filter((notice) => notice.kind !== 'success' && notice.text + notice.title !== text + title),
      { id, kind, title, text, undo },
    ],
  }));
  if (kind === 'success') setTimeout(() => dismissNotice(id), undo ? UNDO_TIMEOUT_MS : SUCCESS_TIMEOUT_MS);
}

/** Starts `action` without awaiting it, and shows an error notice if it rejects. */
export function runWithErrorNotice(action: () => Promise<unknown>): void {
  action().catch((error: unknown) => showNotice('error', 'That did not work', (error as Error).message));
}
