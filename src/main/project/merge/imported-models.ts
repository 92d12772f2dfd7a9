import { isEqual } from 'es-toolkit';
import { findImportedModels, loadOutputDigests } from '../repositories/imported-models.ts';
import type { Merger, MergeTransaction } from './merger.ts';

/** Two imports of one name are never mixed: if their outputs differ, the target's is kept. */
export function planImportedModelMerge(merger: Merger): MergeTransaction[] {
  return merger.loadSourceRows<'id' | 'kind' | 'name' | 'set_name'>('imported_models').map((model) => () => {
    const outputs = merger.loadSourceRows<'image_id' | 'digest'>('model_outputs', 'model_id = ?', model.id);
    const digests = new Map(
      outputs.flatMap(({ image_id: sourceId, digest }) => {
        const image = merger.images.get(sourceId);
        return image ? [[image.id, digest] as const] : [];
      }),
    );
    const [firstImageId] = digests.keys();
    if (digests.size === 0) return;
    // The merge may have renamed the set.
    const set = merger.target.queryValue('SELECT set_name FROM images WHERE id = ?', firstImageId) as string;
    const label = `the ${model.kind} ${model.name}`;
    const sameNameModels = findImportedModels(merger.target, model.name);
    const targetModel = sameNameModels.find((candidate) => candidate.kind === model.kind && candidate.set === set);
    if (targetModel && targetModel.id !== model.id) {
      if (!isEqual(loadOutputDigests(merger.target, targetModel.id), digests))
        merger.reportConflict('Imported models', label);
      return;
    }
    if (!targetModel && merger.skipIfRemoved(label, 'imported model', model.id)) return;
    if (
      merger.insertRow('imported_models', { ...model, name: sameNameModels.at(0)?.name ?? model.name, set_name: set })
    )
      merger.addNote('Imported models came too', label);
    for (const [imageId, digest] of digests) {
      const key = { model_id: model.id, image_id: imageId };
      if (merger.findTargetRow('model_outputs', key)) continue;
      merger.copyBlob(digest);
      merger.insertRow('model_outputs', { ...key, digest });
    }
  });
}
