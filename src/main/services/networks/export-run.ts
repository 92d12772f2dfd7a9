import { uniq } from 'es-toolkit';
import { replaceInputSize } from '../../networks/model-info.ts';
import { resolveModel } from '../../networks/weights/load.ts';
import { saveModel } from '../../networks/weights/save.ts';
import { hasUnknownTraining, UNKNOWN_IMAGES } from '../../networks/weights/training-images.ts';
import type { RunFiles } from '../studies/trained-runs.ts';
import { loadTrainedModels } from '../../steps/training/trained-run.ts';

interface ExportRunRequest extends RunFiles {
  file: string;
  /** Hash prefixes of the run's training images. Those that its base weights list are added. */
  trainingImages: string[];
  isBaseBuiltIn: boolean;
  notes: Record<string, string>;
}

export default async function exportRun({
  network,
  side: inputSize,
  weights,
  run,
  file,
  trainingImages,
  isBaseBuiltIn,
  notes,
}: ExportRunRequest): Promise<{ pytorch: string }> {
  const baseModel = await resolveModel(network, weights);
  const trainedModel = loadTrainedModels(
    { ...baseModel, modelInfo: replaceInputSize(baseModel.modelInfo, inputSize) },
    run,
  )[run.index];
  // If the base weights' training images are unknown, so are those of the fine-tuned weights.
  const unknownHashPrefixes = !isBaseBuiltIn && hasUnknownTraining(baseModel, run.classNames) ? [UNKNOWN_IMAGES] : [];
  const allTrainingImages = uniq([...(baseModel.trainingImages ?? []), ...unknownHashPrefixes, ...trainingImages]);
  await saveModel(file, { ...trainedModel, classNames: run.classNames, trainingImages: allTrainingImages }, notes);
  return { pytorch: trainedModel.modelInfo.pytorch };
}
