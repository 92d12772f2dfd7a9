import { formatCount } from '../../../shared/format.ts';
import type { StudyImage } from './train-test-split.ts';

interface TrainingManifest {
  categories: string[];
  test: StudyImage[];
  fineTuning: StudyImage[];
  variants: { groups: { runs: number[] }[] }[];
}

/** Returns a sentence on the planned training runs, or an empty string if there are none. */
export function describeTrainingPlan({ categories, test, fineTuning, variants }: TrainingManifest): string {
  const runCount = variants.flatMap(({ groups }) => groups.flatMap((group) => group.runs)).length;
  return runCount > 0
    ? `${formatCount(runCount, 'network')} will learn ${categories.length} categories from ${fineTuning.length} images, and be tested on ${test.length} others.`
    : '';
}
