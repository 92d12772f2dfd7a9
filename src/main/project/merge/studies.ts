// Merges studies, their results, and the other items that are identified by name.
import { findSettings } from '../../gaze/import-settings.ts';
import { hashValue } from '../../utils/digest.ts';
import { loadImportSettings, saveImportSettings } from '../repositories/import-settings.ts';
import type { Merger, MergeTransaction } from './merger.ts';

/** A step's key hashes its inputs and parameters, so a key that the target has already denotes the same result. */
export function planStepMerge(merger: Merger): MergeTransaction[] {
  return merger
    .loadSourceRows<'key'>('steps')
    .filter(({ key }) => !merger.target.queryValue('SELECT 1 FROM steps WHERE key = ?', key))
    .map((step) => () => {
      if (merger.findTargetRow('steps', { key: step.key })) return;
      merger.target.database.prepare('DELETE FROM step_chunks WHERE key = ?').run(step.key);
      for (const chunk of merger.loadSourceRows('step_chunks', 'key = ?', step.key)) {
        merger.copyBlob(chunk.digest);
        merger.insertRow('step_chunks', chunk);
      }
      merger.copyBlob(step.digest);
      merger.insertRow('steps', step);
    });
}

export function planStudyMerge(merger: Merger): MergeTransaction[] {
  return merger.loadSourceRows<'name'>('studies').map((study) => () => {
    const targetStudy = merger.target
      .queryRows<Record<'name' | 'document' | 'manifest', string>>('SELECT * FROM studies')
      .find(({ name }) => name.toLowerCase() === study.name.toLowerCase());
    if (!targetStudy) merger.insertRow('studies', study);
    else if (targetStudy.document !== study.document || targetStudy.manifest !== study.manifest)
      merger.reportConflict('Studies', study.name);
  });
}

export function planTaskMerge(merger: Merger): MergeTransaction[] {
  return merger.loadSourceRows<'name'>('tasks').map((task) => () => {
    const targetTask = merger.findTargetRow('tasks', { name: task.name });
    if (targetTask && targetTask.design !== task.design) merger.reportConflict('The designs of tasks', task.name);
    // Sessions are listed under their task, so a removed task is restored with any session that is merged.
    const hasSessions = merger
      .loadSourceRows<'id'>('sittings', 'task = ?', task.name)
      .some(({ id }) => !merger.names.isRemoved('sitting', id));
    if (!targetTask && (hasSessions || !merger.skipIfRemoved(`the task ${task.name}`, 'task', task.name)))
      merger.insertRow('tasks', task);
  });
}

export function planWeightsMerge(merger: Merger): MergeTransaction[] {
  return [...Map.groupBy(merger.loadSourceRows<'name'>('packed_weights'), ({ name }) => name)].map(
    ([name, chunks]) =>
      () => {
        const targetWeights = merger.findTargetRow('packed_weights', { name });
        if (targetWeights && targetWeights.whole !== chunks[0].whole) merger.reportConflict('Packed weights', name);
        if (targetWeights) return;
        merger.addNote('Packed weights came too', name);
        for (const chunk of chunks) {
          merger.copyBlob(chunk.digest);
          merger.insertRow('packed_weights', chunk);
        }
      },
  );
}

/** Merges only the import settings. The other settings are the state of each project's window. */
export function planSettingsMerge(merger: Merger): MergeTransaction[] {
  return [
    () => {
      const existing = loadImportSettings(merger.target);
      const added = loadImportSettings(merger.source).filter(({ name, mapping }) => {
        const targetSettings = findSettings(existing, name);
        if (targetSettings && hashValue(targetSettings.mapping) !== hashValue(mapping))
          merger.reportConflict('The import settings', name);
        return !targetSettings && !merger.skipIfRemoved(`the import settings ${name}`, 'import settings', name);
      });
      // The target's settings stay first, so they still apply to its files.
      if (added.length > 0) saveImportSettings(merger.target, [...existing, ...added]);
    },
  ];
}
