// The commands that need no project to be open.
import { useWindowEvent } from '@mantine/hooks';
import { bridge } from '../api.ts';
import { dispatchCommand, useCommand } from './commands.ts';
import { isJobActive, useLiveStore } from './live.ts';
import { dismissNotice, useNoticeStore } from './notices.ts';
import { flushDraft, openProject } from './projects.ts';

/** Opening another project would cancel the active jobs. */
function assertNoJobs(): void {
  if (useLiveStore.getState().jobs.some(isJobActive))
    throw new Error('A job is running. Wait for it, or close this project first.');
}

async function switchProject(
  choosePath: () => Promise<string | null | undefined>,
  mode: 'write' | 'create',
): Promise<void> {
  assertNoJobs();
  const path = await choosePath();
  if (!path) return;
  await flushDraft();
  await openProject(path, mode);
}

export function useAppCommands(): void {
  useCommand('new', () => switchProject(() => bridge.chooseNewProject(), 'create'));
  useCommand('open', (path) =>
    switchProject(async () => path ?? (await bridge.choose('project', 'Open a project')).at(0), 'write'),
  );
  useCommand('undo', async () => {
    const undoableNotice = useNoticeStore.getState().notices.findLast(({ undo }) => undo);
    if (undoableNotice) dismissNotice(undoableNotice.id);
    await undoableNotice?.undo?.();
  });
  // The menu item must be enabled for a field to redo its typing.
  useCommand('redo', () => undefined);

  useWindowEvent('dragover', (event) => event.preventDefault());
  const openDroppedProject = (event: DragEvent): void => {
    const project = [...(event.dataTransfer?.files ?? [])].find(({ name }) => name.endsWith('.likeness'));
    if (!project) return;
    event.preventDefault();
    event.stopPropagation();
    dispatchCommand('open', bridge.getFilePath(project));
  };
  useWindowEvent('drop', openDroppedProject, true);
}
