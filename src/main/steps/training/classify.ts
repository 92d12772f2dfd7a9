import { range } from 'es-toolkit';
import { formatSizeKey } from '../../geometry/canvas.ts';
import type { Size } from '../../geometry/placement.ts';
import { openSerializedFile } from '../../io/serialization.ts';
import { getCanvasSize } from '../../networks/model-info.ts';
import { computeRowLogits } from '../../networks/training/fit.ts';
import type { WeightsReference } from '../../networks/weights/load.ts';
import { buildExplanations } from '../../saliency/explain.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import { IMAGES_PER_STEP, type ImageGroupFile } from '../images/groups.ts';
import { loadExample } from './load-example.ts';
import { loadRunNetwork, type RunSource } from './run-network.ts';
import type { TrainedRuns } from './trained-run.ts';

/** Returns one run's probabilities as [image, class]. Each image has its own input. */
export default async function classifyImages(
  { images: imageCount, ...source }: Pick<RunSource, 'network' | 'side'> & { images: number },
  { trained, groups, weights }: { trained: TrainedRuns; groups: ImageGroupFile[]; weights: WeightsReference },
): Promise<Float32Array> {
  const network = await loadRunNetwork({ ...source, weights, run: { ...trained, index: 0 } });
  const sizes = groups.flatMap((group) => {
    const content = openSerializedFile(group);
    const squareSizes = new Array<Size>(IMAGES_PER_STEP).fill(getCanvasSize(network.modelInfo));
    return ('sizes' in content ? content.sizes : undefined) ?? squareSizes;
  });
  const getCanvas = (row: number): Size => network.getInputLayout(sizes[row]).canvas;
  const logits = new Array<Float32Array>(imageCount);
  for (const rows of Map.groupBy(range(imageCount), (row) => formatSizeKey(getCanvas(row))).values()) {
    const canvasNetwork = network.adaptToCanvas(getCanvas(rows[0]));
    const load = (row: number): Promise<Uint8Array> => loadExample(groups, row, 'STD', canvasNetwork.modelInfo, 0);
    const rowLogits = await computeRowLogits(canvasNetwork, { from: 0, load }, rows);
    for (const [index, row] of rows.entries()) logits[row] = rowLogits[index];
  }
  return buildExplanations([concatFloat32(logits)], imageCount).probabilities;
}
