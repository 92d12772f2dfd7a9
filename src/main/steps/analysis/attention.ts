// Measures how one network's saliency is distributed over the face, beside the values that a uniform map would give.
import { chunk, range } from 'es-toolkit';
import { toSquareMap, type SizedMap } from '../../geometry/fit.ts';
import type { Rectangle, Size } from '../../geometry/placement.ts';
import { isInverted, type ResolvedTransform } from '../../manipulations/resolve-transforms.ts';
import { dot, sum } from '../../statistics/descriptive.ts';
import { getMatrixRow } from '../../utils/arrays.ts';
import type { ContinuumExplanations } from '../saliency/probe.ts';

interface AttentionParameters {
  size: Size;
  regions: Record<string, Rectangle>;
  /** The x coordinate midway between the pupils. */
  midline: number;
  conditions: { name: string; links: ResolvedTransform[] }[];
}

export const LEFT_BIAS = 'left bias';
export const ATTENTION_SHIFT = 'shift';
export const INSIDE_APERTURE = 'inside aperture';
export const UNDER_COVER = 'under cover';

export interface AttentionRow {
  run: number;
  condition: string;
  /** An index into the network's layers. */
  layer: number;
  /** The condition that `shift` is measured from. */
  baseline: string | null;
  emptyMaps: number;
  /** `even` is the value of a uniform map. `isBelowCell` is true if the region is smaller than one pixel of the map. */
  measures: { name: string; value: number; even: number; isBelowCell: boolean }[];
}

export interface FaceAttention {
  rows: AttentionRow[];
  /** [condition, layer]: the mean map over levels and runs, oriented as the face was presented to the network. */
  meanMaps: Float32Array[][];
  /** The size of each layer's maps. It is absent if they are square. */
  mapSizes?: Size[];
}

/** `values` is one map of the layer with index `layer`. */
export function createLayerMap(values: Float32Array, { mapSizes }: { mapSizes?: Size[] }, layer: number): SizedMap {
  return mapSizes ? { values, ...mapSizes[layer] } : toSquareMap(values);
}

/** Returns the mean of `maps`, each normalized to sum to 1. Empty maps are skipped; if all are empty, so is the result. */
export function averageNormalizedMaps(maps: Float32Array[]): Float32Array {
  const totals = maps.map(sum);
  const nonEmptyCount = totals.filter(Boolean).length;
  const result = new Float32Array(maps[0].length);
  maps.forEach((map, mapIndex) => {
    if (totals[mapIndex] > 0)
      for (let pixelIndex = 0; pixelIndex < map.length; pixelIndex++)
        result[pixelIndex] += map[pixelIndex] / totals[mapIndex] / nonEmptyCount;
  });
  return result;
}

/** Returns, for each pixel of a map, the fraction that `rectangles` cover. `size` is the image's size. */
function computeCoverage(rectangles: Rectangle[], mapSize: Size, size: Size): Float32Array {
  const computeAxisCoverage = (start: number, length: number, imageLength: number, mapLength: number): number[] =>
    range(mapLength).map((pixelIndex) =>
      Math.max(
        0,
        Math.min(pixelIndex + 1, ((start + length) * mapLength) / imageLength) -
          Math.max(pixelIndex, (start * mapLength) / imageLength),
      ),
    );
  const covered = new Float32Array(mapSize.width * mapSize.height);
  for (const { left, top, width, height } of rectangles) {
    const xCoverage = computeAxisCoverage(left, width, size.width, mapSize.width);
    const yCoverage = computeAxisCoverage(top, height, size.height, mapSize.height);
    covered.forEach(
      (previous, pixelIndex) =>
        (covered[pixelIndex] = Math.min(
          1,
          previous + yCoverage[Math.floor(pixelIndex / mapSize.width)] * xCoverage[pixelIndex % mapSize.width],
        )),
    );
  }
  return covered;
}

/** Returns the fraction of attention that would have to move to turn `first` into `second`. */
const computeTotalVariation = (first: Float32Array, second: Float32Array): number =>
  Math.min(1, sum(first.map((value, pixelIndex) => Math.abs(value - second[pixelIndex]))) / 2);

function findBaselineCondition(name: string, names: string[]): string | null {
  const candidates = name.split('+').includes('grey') ? ['grey', 'colour'] : ['colour', 'grey'];
  return candidates.find((other) => other !== name && names.includes(other)) ?? null;
}

function computeMeasures(
  { values: map, ...mapSize }: SizedMap,
  baselineMap: Float32Array | null,
  transforms: ResolvedTransform[],
  face: AttentionParameters,
): AttentionRow['measures'] {
  const uniformMap = map.map(() => 1 / map.length);
  const isEmpty = sum(map) === 0;
  const measureRegion = (name: string, rectangles: Rectangle[]): AttentionRow['measures'][number] => {
    const covered = computeCoverage(rectangles, mapSize, face.size);
    // In single precision, a map's sum can exceed 1.
    const sumInside = (density: Float32Array): number => Math.min(1, dot(density, covered));
    return { name, value: isEmpty ? NaN : sumInside(map), even: sumInside(uniformMap), isBelowCell: sum(covered) < 1 };
  };
  const measureBoxes = (effect: string, name: string): AttentionRow['measures'] => {
    const rectangles = transforms.flatMap((link) =>
      link.effect === effect && 'rectangle' in link ? link.rectangle : [],
    );
    return rectangles.length > 0 ? [measureRegion(name, rectangles)] : [];
  };
  const left = measureRegion(LEFT_BIAS, [{ left: 0, top: 0, width: face.midline, height: face.size.height }]);
  const isShifted = baselineMap && !isEmpty && sum(baselineMap) > 0;
  return [
    ...Object.entries(face.regions).map(([name, rectangle]) => measureRegion(name, [rectangle])),
    { ...left, value: 2 * left.value - 1, even: 2 * left.even - 1 },
    ...(isShifted
      ? [
          {
            name: ATTENTION_SHIFT,
            value: computeTotalVariation(map, baselineMap),
            even: computeTotalVariation(uniformMap, baselineMap),
            isBelowCell: false,
          },
        ]
      : []),
    ...measureBoxes('only', INSIDE_APERTURE),
    ...measureBoxes('cover', UNDER_COVER),
  ];
}

/** `probes` is [run, condition], flattened. Maps of an inverted face are rotated upright before they are measured. */
export default function measureAttention(
  face: AttentionParameters,
  { probes }: { probes: ContinuumExplanations[] },
): FaceAttention {
  const { conditions } = face;
  const names = conditions.map(({ name }) => name);
  const runs = chunk(probes, conditions.length).map((runProbes) =>
    runProbes.map(({ probabilities, maps }, condition) =>
      maps.map((layerMaps) => {
        const levels = range(probabilities.length / 2).map((level, _, { length }) =>
          getMatrixRow(layerMaps, level, layerMaps.length / length),
        );
        const presented = averageNormalizedMaps(levels);
        const upright = isInverted(conditions[condition].links) ? presented.toReversed() : presented;
        return { presented, upright, emptyMaps: levels.filter((map) => sum(map) === 0).length };
      }),
    ),
  );
  const rows = runs.flatMap((runMaps, run) =>
    conditions.flatMap(({ name, links: transforms }, condition) =>
      runMaps[condition].map(({ upright, emptyMaps: emptyMapCount }, layer): AttentionRow => {
        const baseline = findBaselineCondition(name, names);
        const baselineMap = baseline === null ? null : runMaps[names.indexOf(baseline)][layer].upright;
        return {
          run: run + 1,
          condition: name,
          layer,
          baseline,
          emptyMaps: emptyMapCount,
          measures: computeMeasures(createLayerMap(upright, probes[0], layer), baselineMap, transforms, face),
        };
      }),
    ),
  );
  const meanMaps = runs[0].map((layers, condition) =>
    layers.map((_, layer) => averageNormalizedMaps(runs.map((runMaps) => runMaps[condition][layer].presented))),
  );
  return { rows, meanMaps, mapSizes: probes[0].mapSizes };
}
