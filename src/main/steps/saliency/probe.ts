import type { Size } from '../../geometry/placement.ts';
import type { WeightsReference } from '../../networks/weights/load.ts';
import type { Explanations, SaliencyRequest } from '../../saliency/explain.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { explainPixels } from './saved-maps.ts';
import { listGroupImages, type GroupPixels } from '../images/group-pixels.ts';
import { loadRunNetwork, type RunSource } from '../training/run-network.ts';
import type { TrainedRuns } from '../training/trained-run.ts';

interface ProbeParameters extends Pick<RunSource, 'network' | 'side'>, Omit<SaliencyRequest, 'targets'> {
  /** Null explains each image's predicted class. */
  target: number | null;
}

export interface ContinuumExplanations extends Explanations {
  /** The size of each layer's maps, which is the same for all images of a continuum. It is absent if they are square. */
  mapSizes?: Size[];
}

/** Returns one run's probabilities for a continuum in one condition, and its maps at every layer from a single pass. */
export default async function explainContinuum(
  { target, ...request }: ProbeParameters,
  { trained, pixels, weights }: { trained: TrainedRuns; pixels: GroupPixels; weights: WeightsReference },
  onProgress: ProgressCallback,
): Promise<ContinuumExplanations> {
  const network = await loadRunNetwork({ ...request, weights, run: { ...trained, index: 0 } });
  const images = listGroupImages(pixels);
  const targets = target === null ? null : images.map(() => target);
  const explained = await explainPixels(network, images, { ...request, targets }, (fraction) =>
    onProgress({ fraction }),
  );
  const layers = request.layers.map((_, layer) => explained.map(({ maps }) => maps[layer]));
  return {
    probabilities: concatFloat32(explained.map(({ probabilities }) => probabilities)),
    maps: layers.map((maps) => concatFloat32(maps.map(({ values }) => values))),
    mapSizes: pixels.sizes && layers.map(([{ width, height }]) => ({ width, height })),
  };
}
