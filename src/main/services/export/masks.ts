// Exports AOI masks as files, and computes inter-rater agreement.
import { writeFile } from 'node:fs/promises';
import { chunk } from 'es-toolkit';
import { loadImageById, loadStoredImages } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { loadMasks, loadMaskBytes, type StoredMask } from '../../project/repositories/regions.ts';
import { mean } from '../../statistics/descriptive.ts';
import { computeErrorConsistency } from '../../metrics/error-consistency.ts';
import { assignFileNames, formatMaskDirectoryName } from '../../stimuli/image-names.ts';
import { convertMaskToPng, decodeMaskToGrid, computeMaskOverlap } from '../../stimuli/masks.ts';
import { createOutputPath } from '../../utils/files.ts';
import { IDENTITY_PSEUDONYMIZER } from './pseudonyms.ts';
import { writeTables } from './output-directory.ts';

export interface RaterOverlap extends ReturnType<typeof computeMaskOverlap> {
  image: string;
  region: string;
  raters: [string, string];
}

/** Returns the mask overlap over the whole image for each pair of raters of each AOI. A null `imageId` selects all images. */
export async function computeRaterOverlaps(project: Project, imageId: string | null = null): Promise<RaterOverlap[]> {
  const overlaps: RaterOverlap[] = [];
  for (const masks of Map.groupBy(loadMasks(project, imageId), (mask) => `${mask.image} ${mask.name}`).values()) {
    if (masks.length < 2) continue;
    const image = loadImageById(project, masks[0].image);
    const grids = await Promise.all(
      masks.map((mask) => decodeMaskToGrid(loadMaskBytes(project, mask), image, 'whole')),
    );
    for (const [firstIndex, { image: id, name: region, rater }] of masks.entries()) {
      for (let secondIndex = firstIndex + 1; secondIndex < masks.length; secondIndex++)
        overlaps.push({
          image: id,
          region,
          raters: [rater, masks[secondIndex].rater],
          ...computeMaskOverlap(grids[firstIndex].values, grids[secondIndex].values),
        });
    }
  }
  return overlaps;
}

export interface RaterAgreement extends Pick<RaterOverlap, 'region' | 'raters'> {
  /** The number of images that both raters have rated. */
  images: number;
  /** The mean Dice coefficient over the images in which either rater marked the AOI. */
  dice: number;
  /** Cohen's kappa for the presence of the AOI. */
  kappa: number;
}

export function computeRaterAgreements(overlaps: RaterOverlap[]): RaterAgreement[] {
  return [...Map.groupBy(overlaps, ({ region, raters }) => JSON.stringify([region, raters])).values()].map(
    (pairOverlaps) => {
      const [firstRatings, secondRatings] = [0, 1].map((raterIndex) =>
        pairOverlaps.map(({ marked }) => Number(marked[raterIndex])),
      );
      const { kappa, expectedByChance } = computeErrorConsistency(firstRatings, secondRatings);
      const [{ region, raters }] = pairOverlaps;
      return {
        region,
        raters,
        images: pairOverlaps.length,
        dice: mean(pairOverlaps.map(({ dice }) => dice)),
        kappa: expectedByChance < 1 ? kappa : NaN,
      };
    },
  );
}

/** Writes the masks in the directory layout that the importer reads. Returns the number of masks. */
export async function exportMasks(
  project: Project,
  outputDirectory: string,
  signal: AbortSignal,
  pseudonymizer = IDENTITY_PSEUDONYMIZER,
): Promise<number> {
  const masks = loadMasks(project);
  const images = loadStoredImages(project);
  if (masks.length === 0) return 0;
  const fileNameByImageId = new Map([...assignFileNames(images)].map(([{ id }, name]) => [id, name]));
  const writeMask = async (mask: StoredMask): Promise<void> =>
    writeFile(
      await createOutputPath(
        outputDirectory,
        `${pseudonymizer.texts(formatMaskDirectoryName(mask))}/${fileNameByImageId.get(mask.image) ?? ''}.png`,
      ),
      await convertMaskToPng(loadMaskBytes(project, mask)),
    );
  for (const batch of chunk(masks, 8)) {
    signal.throwIfAborted();
    await Promise.all(batch.map(writeMask));
  }
  const pathByImageId = new Map(images.map(({ id, path }) => [id, path]));
  const columns = ['region', 'image', 'rater_1', 'rater_2', 'marked_1', 'marked_2', 'dice'];
  const rows = (await computeRaterOverlaps(project)).map(({ region, image, raters, marked, dice }) => [
    region,
    pathByImageId.get(image),
    ...raters,
    ...marked.map(Number),
    dice,
  ]);
  await writeTables(outputDirectory, { 'agreement.csv': { columns, rows } }, pseudonymizer, signal);
  return masks.length;
}
