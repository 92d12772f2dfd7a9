import { chunk, range } from 'es-toolkit';
import type { WeightsReference } from '../../networks/weights/load.ts';
import type { SaliencyRequest } from '../../saliency/explain.ts';
import type { ExplainedImage } from '../../saliency/explain-images.ts';
import { argmax } from '../../statistics/descriptive.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { loadCategoriser, type CategoriserSettings } from './categoriser.ts';
import type { RunExplanation } from './explain.ts';
import { IMAGES_PER_STEP, loadImageFromGroups, type ImageGroupFile } from '../images/groups.ts';
import { concatenateMaps } from './map-sizes.ts';
import { explainPixels } from './saved-maps.ts';

export interface PretrainedSaliencyRequest extends CategoriserSettings, Omit<SaliencyRequest, 'targets'> {
  /** Each image's category, or null to explain the predicted ones. */
  labels: number[] | null;
}

/** `probabilities` are NaN if the network's classes do not cover the categories. `unmapped` lists the categories that have no class. */
export interface PretrainedSaliency extends RunExplanation {
  unmapped: string[];
  /** The name of the class that each image's map explains. Absent from results that were saved in format 4 or earlier. */
  explainedClasses?: string[];
}

/** Explains all images with a network that is not fine-tuned. Returns one result for each layer, from the same passes. */
export default async function computePretrainedSaliency(
  { digests, labels, ...request }: PretrainedSaliencyRequest & { digests: string[] },
  { groups, weights }: { groups: ImageGroupFile[]; weights: WeightsReference },
  onProgress: ProgressCallback,
): Promise<PretrainedSaliency[]> {
  const source = await loadCategoriser(request, { weights });
  const network = source.createNetwork();
  const { unmapped, model } = source;
  const targets = unmapped.length === 0 ? labels : null;
  const explained: ExplainedImage[] = [];
  for (const rows of chunk(range(digests.length), IMAGES_PER_STEP)) {
    const images = await Promise.all(rows.map((row) => loadImageFromGroups(groups, row)));
    const reportGroupProgress = (fraction: number): void =>
      onProgress({ fraction: (rows[0] + fraction * rows.length) / digests.length });
    const groupRequest = { ...request, targets: targets && rows.map((row) => targets[row]) };
    explained.push(...(await explainPixels(network, images, groupRequest, reportGroupProgress)));
  }
  const explainedIndices = targets ?? explained.map(({ probabilities }) => argmax(probabilities));
  network.dispose();
  const { length: categoryCount } = request.categories;
  const predictsCategories = categoryCount > 0 && unmapped.length === 0;
  const classNames = predictsCategories ? request.categories : model.classNames;
  const probabilities = predictsCategories
    ? concatFloat32(explained.map((image) => image.probabilities))
    : new Float32Array(digests.length * categoryCount).fill(NaN);
  return request.layers.map((_, layer) => ({
    probabilities,
    unmapped,
    explainedClasses: explainedIndices.map((index) => classNames.at(index) ?? `class ${index}`),
    ...concatenateMaps(explained.map(({ maps }) => maps[layer])),
  }));
}
