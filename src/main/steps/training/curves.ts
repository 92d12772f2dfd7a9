import type { TrainedNetwork } from '../../networks/training/fit.ts';
import type { TrainingCurves } from '../../networks/training/settings.ts';
import { openSerializedFile, type SerializedFile } from '../../io/serialization.ts';

/** Returns the runs' learning curves, which the project saves even if their weights are too large to save. */
export default function extractLearningCurves(
  _parameters: object,
  { trained }: { trained: SerializedFile<TrainedNetwork[]> },
): TrainingCurves[] {
  return openSerializedFile(trained).map(
    ({ trainingLoss, validationLoss, validationAccuracy, validationSimilarity, bestEpoch }) => ({
      ...(validationSimilarity && { validationSimilarity }),
      trainingLoss,
      validationLoss,
      validationAccuracy,
      bestEpoch,
    }),
  );
}
