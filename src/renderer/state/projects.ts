import { create } from 'zustand';
import { api, bridge } from '../api.ts';
import type { AnyStudy } from './workspace.ts';
import { updateNativeMenu } from './commands.ts';
import { commitFocusedField, saveEdit, waitForEdits } from './edits.ts';
import { clearNotices, showNotice } from './notices.ts';
import { addRecentProject } from './recent-projects.ts';

/** The project that could not be opened, and for which recovery is offered. */
export const useCorruptProject = create<{ path: string; finding: string } | null>(() => null);

export async function openProject(path: string, mode: 'write' | 'create'): Promise<void> {
  const openPromise = api.project.open({ path, mode }).then(async (result) => {
    // Corruption of the trials is detected only when they are counted.
    await api.project.overview().catch(async (error: unknown) => {
      await api.project.close();
      throw error;
    });
    return result;
  });
  const opened = await openPromise.catch(async (error: unknown) => {
    const finding = await api.project.findCorruption({ path });
    if (finding === null) throw error;
    useCorruptProject.setState({ path, finding });
  });
  if (!opened) return;
  clearNotices();
  if (opened.backup)
    showNotice(
      'warning',
      'The project was upgraded',
      `Earlier versions of Likeness cannot open it now. It is kept as it was in ${opened.backup}.`,
    );
  addRecentProject(path);
  updateNativeMenu();
}

/** Throws if the project is still read-only. */
export async function reopenForWriting(path: string): Promise<void> {
  await openProject(path, 'write');
  const reason = (await api.project.overview())?.readOnlyReason;
  if (reason) throw new Error(`The project is still read-only, because ${reason}.`);
}

const DRAFT_SAVE_DELAY_MS = 300;
/** The most recently changed draft is last. */
const unsavedDraftsByRecipe = new Map<string, AnyStudy>();

async function saveDrafts(): Promise<void> {
  const studies = [...unsavedDraftsByRecipe.values()];
  unsavedDraftsByRecipe.clear();
  // Saving fails for an invalid form or a read-only project, and the window already shows the reason.
  for (const study of studies) await api.studies.saveDraft(study).catch(() => undefined);
}

/** Saves the focused field, the pending edits and the study forms. */
export async function flushDraft(): Promise<void> {
  commitFocusedField();
  saveEdit(saveDrafts);
  await waitForEdits();
}

bridge.onClosing(flushDraft);

/** Saves `study` after a delay, so that a dragged slider does not write to the project at every pixel. */
export function saveDraft(study: AnyStudy): void {
  if (unsavedDraftsByRecipe.size === 0) setTimeout(() => saveEdit(saveDrafts), DRAFT_SAVE_DELAY_MS);
  unsavedDraftsByRecipe.delete(study.recipe);
  unsavedDraftsByRecipe.set(study.recipe, study);
}

export async function closeProject(): Promise<void> {
  await flushDraft();
  await api.project.close();
  clearNotices();
}
