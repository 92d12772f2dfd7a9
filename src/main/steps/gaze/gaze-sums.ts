import { readFileSync } from 'node:fs';
import { listRelativeFixations } from '../../gaze/gaze-points.ts';
import type { ImagePresentations } from '../../gaze/stored-gaze.ts';
import { deserialize, type SerializedFile } from '../../io/serialization.ts';
import {
  addSpanGaze,
  createGazeSum,
  createSpanBuilder,
  type GazeSum,
  type GroupedGazeSum,
  type SpanSettings,
} from './gaze-spans.ts';

/** Returns the number of jackknife groups of a span, in the order of `createSpanBuilder`. A non-zero count divides the number of images in a step. */
const getGroupCount = (spanIndex: number): number => [0, 24].at(spanIndex) ?? 8;

function addSum(total: GazeSum, term: GazeSum): void {
  for (const part of ['map', 'looks'] as const) term[part].forEach((value, pixel) => (total[part][pixel] += value));
}

/** Returns, for each span, the gaze summed over `images` and over the `earlier` sums. The centre bias is derived from it. */
export default function computeGazeSums(
  settings: SpanSettings,
  { images, earlier }: { images: ImagePresentations[]; earlier: SerializedFile<GroupedGazeSum[]>[] },
): GroupedGazeSum[] {
  const getSpans = createSpanBuilder(settings);
  const sums: GroupedGazeSum[] = [];
  const positions = settings.protocol ? images.map(listRelativeFixations) : [];
  for (const { path } of earlier) {
    for (const [spanIndex, term] of (deserialize(readFileSync(path)) as GroupedGazeSum[]).entries()) {
      const total = (sums[spanIndex] ??= createGazeSum(term.map.length, term.groups.length));
      addSum(total, term);
      // A subarray would keep the entire file's buffer in memory.
      if (term.positions) positions.push(term.positions.slice());
      for (const [group, groupSum] of term.groups.entries()) addSum(total.groups[group], groupSum);
    }
  }
  for (const [imageIndex, image] of images.entries()) {
    for (const [spanIndex, span] of getSpans(image).entries()) {
      const { width, height } = span.sumSize ?? span.grid;
      const total = (sums[spanIndex] ??= createGazeSum(width * height, getGroupCount(spanIndex)));
      addSpanGaze(total, span);
      if (total.groups.length > 0) addSpanGaze(total.groups[imageIndex % total.groups.length], span);
    }
  }
  if (positions.length > 0) sums[0].positions = new Float64Array(positions.flatMap((part) => [...part]));
  return sums;
}
