// Plans the sums of gaze over images, from which the centre bias is derived.
import { chunk } from 'es-toolkit';
import type { Step } from '../../../pipeline/graph.ts';
import type { StoredImage } from '../../../project/repositories/images.ts';
import type { GroupedGazeSum, SpanSettings } from '../../../steps/gaze/gaze-spans.ts';
import { IMAGES_PER_STEP } from '../../../steps/images/groups.ts';
import type { StepBuilder } from '../../../steps/step-builder.ts';

type GazeSumStep = Step<GroupedGazeSum[]>;

/** Returns a step for each chunk of `images`. */
export function planPartialGazeSums(build: StepBuilder, settings: SpanSettings, images: StoredImage[]): GazeSumStep[] {
  return chunk(images, 4 * IMAGES_PER_STEP).map((group) =>
    build.buildStep('gaze-sums', settings, { images: build.createGazeSource(group), earlier: [] }),
  );
}

/** Returns the step that adds up `partialSums`. */
export function planGazeSums(build: StepBuilder, settings: SpanSettings, partialSums: GazeSumStep[]): GazeSumStep {
  return build.buildStep('gaze-sums', settings, { images: build.createGazeSource([]), earlier: partialSums });
}
