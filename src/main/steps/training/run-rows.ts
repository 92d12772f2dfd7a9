import { range } from 'es-toolkit';
import {
  pickFromEachClass,
  createValidationSplit,
  createValidationSplitByIdentity,
} from '../../networks/training/splits.ts';
import type { TrainingCurves } from '../../networks/training/settings.ts';
import { UserError } from '../../utils/errors.ts';
import type { CurvePoint } from '../../utils/progress.ts';
import { createSeededRandom } from '../../utils/random.ts';

export interface RunDesign {
  labels: number[];
  /** The number of classes. */
  classes: number;
  /** Images with the same number are of the same identity, or are duplicates. */
  identities?: number[];
  seed: number;
  validationShare: number;
  /** With two versions of the images, the fraction of each category that is taken from the second. */
  mix: number;
}

/** `run` starts at 1 and has the same split in every condition. The second version's rows follow the first's. */
export function splitRunRows(design: RunDesign, run: number): { trainingRows: number[]; validationRows: number[] } {
  const { labels, identities, seed, validationShare: validationFraction, mix } = design;
  const random = createSeededRandom(seed, 'validation', run);
  const isValidation = identities
    ? createValidationSplitByIdentity(labels, identities, validationFraction, random)
    : createValidationSplit(labels, validationFraction, random);
  if (!isValidation.includes(true))
    throw new UserError(
      'No identity or group of near-duplicates can be set aside for validation without emptying a category. Add images, or set "identity" or "groupDuplicates" to false.',
    );
  const usesSecondVersion = pickFromEachClass(
    labels,
    (size) => Math.round(mix * size),
    createSeededRandom(seed, 'mix', run),
  );
  const selectRows = (selectsValidation: boolean): number[] =>
    range(labels.length).flatMap((image) =>
      isValidation[image] === selectsValidation ? [image + (usesSecondVersion[image] ? labels.length : 0)] : [],
    );
  return { trainingRows: selectRows(false), validationRows: selectRows(true) };
}

/** Returns a point for each epoch after the first `skippedEpochCount`. */
export function buildCurvePoints(
  { trainingLoss, validationLoss }: TrainingCurves,
  run: number,
  skippedEpochCount = 0,
  condition = '',
): CurvePoint[] {
  return trainingLoss.slice(skippedEpochCount).map((loss, index) => ({
    condition,
    run,
    epoch: skippedEpochCount + index + 1,
    trainingLoss: loss,
    validationLoss: validationLoss[skippedEpochCount + index],
  }));
}
