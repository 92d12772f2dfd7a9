// Reports the blur that cross-validation chose for each entry and baseline.
import { formatRange } from '../../../../shared/grid-scale.ts';
import { BLUR_FACTORS, getCentreBiasFitMetric } from '../../../metrics/blur.ts';
import { getMetric } from '../../../metrics/registry.ts';
import type { Project } from '../../../project/project.ts';
import { loadStoredImages } from '../../../project/repositories/images.ts';
import { roundToFloat32Digits, type ReportTable } from '../../../reports/report-table.ts';
import { loadGridScale } from '../../shared/gaze-coverage.ts';
import type { Sentences } from '../../shared/report/methods-parts.ts';
import { getMapMetric } from '../options.ts';
import type { LeaderboardResults } from '../results.ts';

/** The sigma of one map's blur. A unit is NaN if it is unknown, as for an image that has been removed. */
interface ImageBlur {
  imagePixels: number;
  degrees: number;
}

/** Returns the sigmas as [observer, image]. */
function loadImageBlurs(project: Project, { study, manifest, blur }: LeaderboardResults): ImageBlur[][] {
  if (!blur) return [];
  const imageById = new Map(loadStoredImages(project).map((image) => [image.id, image]));
  const scales = manifest.test.map(({ id }) => {
    const image = imageById.get(id);
    return image && loadGridScale(project, image, study);
  });
  return blur.observers.map(({ factors }) =>
    scales.map((scale, imageIndex) => {
      const sigma = factors[blur.folds[imageIndex]] * blur.grids[imageIndex].sigma;
      return { imagePixels: sigma * (scale?.imagePixels ?? NaN), degrees: sigma * (scale?.degrees ?? NaN) };
    }),
  );
}

function formatBlur(imageBlurs: ImageBlur[]): string {
  const [degrees, imagePixels] = (['degrees', 'imagePixels'] as const).map((unit) =>
    imageBlurs.map((blur) => blur[unit]).filter((sigma) => !Number.isNaN(sigma)),
  );
  if (imagePixels.length === 0) return 'unknown';
  if (imagePixels.every((sigma) => sigma === 0)) return 'none';
  return degrees.length === imagePixels.length ? formatRange(degrees, '°') : `${formatRange(imagePixels)} image px`;
}

/** Returns the range of each observer's sigma over the folds and images, by its name. It is empty without fitted blur. */
export function loadBlurDescriptions(project: Project, results: LeaderboardResults): Map<string, string> {
  const blurs = loadImageBlurs(project, results);
  return new Map(results.blur?.observers.map(({ name }, index) => [name, formatBlur(blurs[index])]));
}

export function buildBlurCsvTable(project: Project, results: LeaderboardResults): ReportTable {
  const { blur, manifest } = results;
  return {
    columns: ['name', 'image', 'fold', 'sigma_image_px', 'sigma_degrees'],
    rows: loadImageBlurs(project, results).flatMap((imageBlurs, observerIndex) =>
      imageBlurs.map(({ imagePixels, degrees }, imageIndex) => [
        blur?.observers[observerIndex].name,
        manifest.test[imageIndex].path,
        blur && blur.folds[imageIndex] + 1,
        roundToFloat32Digits(imagePixels),
        roundToFloat32Digits(degrees),
      ]),
    ),
  };
}

export function describeBlurMethods({ blur, manifest, alignment }: LeaderboardResults): Sentences {
  if (!blur) return [];
  const metric = getMapMetric(manifest.rankBy);
  const centreBiasMetric = getCentreBiasFitMetric(metric);
  return [
    `Every entry’s and baseline’s maps were blurred with a Gaussian, with replicated edges, whose σ was chosen by ${new Set(blur.folds).size}-fold cross-validation over images, with near-duplicates in one fold.`,
    `The candidates were no blur, and ${BLUR_FACTORS[1]} to ${BLUR_FACTORS[BLUR_FACTORS.length - 1]} times the gaze maps’ σ in steps of half an octave. Each fold was scored with the candidate that had the best mean ${getMetric(metric, alignment.metrics?.protocol).title} on the other folds${centreBiasMetric === metric ? '' : `, or for the centre bias the best mean ${getMetric(centreBiasMetric).title}`}.`,
    'All metrics, time windows and AOI indices used these maps, and partial r and information gain used the blurred centre bias. The intervals and tests take the chosen σ as given.',
  ];
}
