import { chunk } from 'es-toolkit';
import type { Step } from '../../../pipeline/graph.ts';
import type { StoredImage } from '../../../project/repositories/images.ts';
import type { GroupMapSteps, SquareLayout } from '../../../steps/analysis/group-maps.ts';
import type { RegionProportions } from '../../../steps/analysis/region-proportions.ts';
import { IMAGES_PER_STEP } from '../../../steps/images/groups.ts';
import type { StepBuilder } from '../../../steps/step-builder.ts';
import { getGazeMapSettings, type GazeStudyOptions } from '../gaze-options.ts';

/** Plans a step for each group of `images` in which an image has a mask. `getMaps` returns a group's maps. */
export function planRegionProportions(
  study: GazeStudyOptions,
  build: StepBuilder,
  images: StoredImage[],
  { layout, getMaps }: { layout: SquareLayout; getMaps: (group: StoredImage[]) => GroupMapSteps },
): Step<RegionProportions[]>[] {
  return chunk(images, IMAGES_PER_STEP).flatMap((group, groupIndex) => {
    if (group.every(({ regions }) => regions.length === 0)) return [];
    const settings = {
      ...getGazeMapSettings(study),
      ...build.getFitParameter(group),
      ...layout,
      windows: study.windows,
      first: groupIndex * IMAGES_PER_STEP,
    };
    return build.buildStep('region-shares', settings, {
      ...getMaps(group),
      masks: build.createMaskSource(group),
      images: build.createGazeSource(group),
    });
  });
}
