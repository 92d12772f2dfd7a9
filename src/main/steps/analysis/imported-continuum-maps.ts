import { resizeMap } from '../../geometry/resize.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import { decodeImportedMap, type EncodedMap } from '../saliency/imported-maps.ts';
import type { ContinuumExplanations } from '../saliency/probe.ts';

/** Twice the resolution at which a network's maps are saved. */
export const MAX_CONTINUUM_MAP_SIZE = 112;

/** Returns a continuum's imported maps as one layer of one run, at the size of the largest. The probabilities are NaN. */
export default function decodeContinuumMaps(
  _parameters: object,
  inputs: { maps: EncodedMap[] },
): ContinuumExplanations {
  // Under either fit, the maps of a continuum cover the whole image.
  const maps = inputs.maps.map((map) =>
    decodeImportedMap(map, { fit: 'whole', maxShorterSide: MAX_CONTINUUM_MAP_SIZE }),
  );
  const size = {
    width: Math.max(...maps.map(({ width }) => width)),
    height: Math.max(...maps.map(({ height }) => height)),
  };
  return {
    probabilities: new Float32Array(2 * maps.length).fill(NaN),
    maps: [concatFloat32(maps.map((map) => resizeMap(map, size)))],
    mapSizes: [size],
  };
}
