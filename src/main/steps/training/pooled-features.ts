import { computePooledFeatures } from '../../networks/pooled-features.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import { listGroupImages, type GroupPixels } from '../images/group-pixels.ts';
import { loadRunNetwork, type RunSource } from './run-network.ts';

/** Returns a group's activations as one [image, feature] matrix for each of `FEATURE_LAYERS`. */
export default async function computeGroupFeatures(
  settings: Pick<RunSource, 'network' | 'side'>,
  { pixels, model }: { pixels: GroupPixels; model: Pick<RunSource, 'weights' | 'run'> },
): Promise<Float32Array[]> {
  const features = await computePooledFeatures(
    await loadRunNetwork({ ...settings, ...model }),
    listGroupImages(pixels),
  );
  return features[0].map((_, layer) => concatFloat32(features.map((layers) => layers[layer])));
}
