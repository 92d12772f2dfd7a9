// Writes the gaze maps that a study scored against, and its models' maps, as .npy files with an index table.
import { writeFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { range, uniqBy } from 'es-toolkit';
import { getAnalysedRegion, getGridSize, scaleShorterSide, type SizedMap } from '../../geometry/fit.ts';
import type { Rectangle, Size } from '../../geometry/placement.ts';
import { resizeMap } from '../../geometry/resize.ts';
import { encodeNpy } from '../../io/npy.ts';
import type { CsvCell } from '../../io/tables/write-csv.ts';
import type { JobContext } from '../../jobs/queue.ts';
import type { Project } from '../../project/project.ts';
import { loadStoredImages } from '../../project/repositories/images.ts';
import type { InspectorModel, MapKey } from '../../recipes/inspector-model.ts';
import { getRecipe, type SavedStudyOf } from '../../recipes/registry.ts';
import { argmax } from '../../statistics/descriptive.ts';
import { getPixelScoringSize } from '../../steps/analysis/pixel-scores.ts';
import { assignFileNames, isImageName } from '../../stimuli/image-names.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import { UserError } from '../../utils/errors.ts';
import { createOutputPath } from '../../utils/files.ts';
import { loadSelectedGazeMap } from '../previews/gaze-selection.ts';
import { createDirectoryNamer, writeTables } from './output-directory.ts';
import type { Pseudonymizer } from './pseudonyms.ts';

const INDEX_COLUMNS = ['kind', 'model', 'directory', 'image', 'array', 'height', 'width', 'left', 'top', 'side'];

/** `values` has the shape [height, width], or [runCount, height, width] if `runCount` is set. */
interface ExportedArray extends SizedMap {
  runCount?: number;
  /** The cells that were analysed, if the others are padding. */
  square?: Rectangle;
}

interface MapImage {
  id: string;
  /** The image's index in the inspector model. */
  index: number;
  /** Undefined if the image has been removed from the project. */
  size?: Size;
}

/** The contents of one directory. `loadArray` returns null for an image that has no map. */
interface MapSeries {
  kind: 'gaze' | 'model' | 'runs';
  title: string;
  loadArray: (image: MapImage) => ExportedArray | null;
}

/** Places the map of an image's central square on a map of the whole image, with zeros outside the square. */
function padToWholeImage(map: SizedMap, image: Size): ExportedArray {
  const { width, height } = scaleShorterSide(image, map.width);
  if (width === height) return map;
  const square = getAnalysedRegion({ width, height }, 'crop');
  const values = new Float32Array(width * height);
  for (let y = 0; y < map.height; y++)
    values.set(map.values.subarray(y * map.width, (y + 1) * map.width), (square.top + y) * width + square.left);
  return { values, width, height, square };
}

/** Returns `map` as it was scored: a map that is coarser than the image's grid is enlarged to it. */
function alignWithImage(map: SizedMap, image: Size, { fit }: InspectorModel): ExportedArray {
  const grid = getGridSize(image, fit);
  const aligned = map.width * map.height < grid.width * grid.height ? { ...grid, values: resizeMap(map, grid) } : map;
  return fit === 'crop' ? padToWholeImage(aligned, image) : aligned;
}

function listModelSeries(inspection: InspectorModel, title: string, key: MapKey): MapSeries[] {
  const loadMeanMap = ({ index, size }: MapImage): ExportedArray => {
    const total = inspection.getMap(key, { image: index });
    const maximum = total.values[argmax(total.values)] || 1;
    const map = { ...total, values: total.values.map((value) => value / maximum) };
    if (!inspection.gaze || !size) return map;
    if (!inspection.gaze.protocol) return alignWithImage(map, size, inspection);
    // The benchmark protocol scores a model's map at the image's resolution.
    const scoringSize = getPixelScoringSize(size);
    return { ...scoringSize, values: resizeMap(map, scoringSize) };
  };
  const loadRunMaps = ({ index }: MapImage): ExportedArray => {
    const maps = range(1, inspection.runs + 1).map((run) => inspection.getMap(key, { image: index, run }));
    return { ...maps[0], values: concatFloat32(maps.map(({ values }) => values)), runCount: maps.length };
  };
  return [
    { kind: 'model', title, loadArray: loadMeanMap },
    ...(inspection.runs > 1 ? [{ kind: 'runs', title, loadArray: loadRunMaps } as const] : []),
  ];
}

function listSeries(project: Project, inspection: InspectorModel, includesGaze: boolean): MapSeries[] {
  const { gaze, fit, views } = inspection;
  const models = views.flatMap(({ tiles, title: viewTitle }) =>
    tiles.flatMap(({ title, address }) => (address ? { title, viewTitle, address } : [])),
  );
  const modelSeries = uniqBy(models, ({ address }) =>
    JSON.stringify([address.variant, address.condition, address.layer]),
  )
    // With several views, a tile's title is unique only within its view.
    .flatMap(({ title, viewTitle, address }) =>
      listModelSeries(inspection, views.length > 1 ? `${title}, ${viewTitle}` : title, address),
    );
  if (!gaze || !includesGaze) return modelSeries;
  const loadGazeMap = ({ id, size }: MapImage): ExportedArray | null => {
    const map = size && loadSelectedGazeMap(project, { ...gaze, fit, image: id });
    return map ? alignWithImage(map, size, inspection) : null;
  };
  return [{ kind: 'gaze', title: '', loadArray: loadGazeMap }, ...modelSeries];
}

/** Writes `maps/` in `studyDirectory`, and returns warnings. */
export async function exportStudyMaps(
  project: Project,
  savedStudy: SavedStudyOf,
  { studyDirectory, isOutOfDate }: { studyDirectory: string; isOutOfDate: boolean },
  job: JobContext,
  pseudonymizer: Pseudonymizer,
): Promise<string[]> {
  const { name: studyName } = savedStudy.study;
  const inspection = getRecipe(savedStudy).buildInspector(project, savedStudy);
  const storedImages = new Map(loadStoredImages(project).map((image) => [image.id, image]));
  const images = inspection.images
    .map(({ id, path }, index) => ({
      id,
      path,
      index,
      size: storedImages.get(id),
      set: storedImages.get(id)?.set ?? 'removed',
    }))
    // A continuum's inspector also lists the mean over its levels, which is not a file.
    .filter(({ path }) => isImageName(path));
  const fileNames = assignFileNames(images);
  const outputDirectory = join(studyDirectory, 'maps');
  const assignDirectoryName = createDirectoryNamer(['gaze', 'index.csv']);
  const allSeries = listSeries(project, inspection, !isOutOfDate);
  const warnings =
    inspection.gaze && isOutOfDate
      ? [`The gaze maps of "${studyName}" were left out, because the project's data have changed since it ran.`]
      : [];
  const rows: CsvCell[][] = [];
  for (const [seriesIndex, { kind, title, loadArray }] of allSeries.entries()) {
    job.update({ activity: `Writing the maps of "${studyName}"`, fraction: seriesIndex / allSeries.length });
    const directoryName =
      kind === 'gaze' ? kind : assignDirectoryName(pseudonymizer.texts(title), kind === 'runs' ? '-runs' : '');
    const seriesDirectory = join(outputDirectory, directoryName);
    try {
      for (const image of images) {
        job.signal.throwIfAborted();
        const array = loadArray(image);
        if (!array) continue;
        const { values, width, height, runCount, square } = array;
        const path = await createOutputPath(seriesDirectory, `${fileNames.get(image) ?? ''}.npy`);
        await writeFile(path, runCount ? encodeNpy(values, runCount, height, width) : encodeNpy(values, height, width));
        const fileName = relative(seriesDirectory, path).replaceAll(sep, '/');
        rows.push([
          kind,
          title,
          directoryName,
          image.path,
          fileName,
          height,
          width,
          square?.left,
          square?.top,
          square?.width,
        ]);
      }
    } catch (error) {
      // An imported model may have been replaced or removed since the study ran.
      if (!(error instanceof UserError) || kind === 'gaze') throw error;
      warnings.push(`The maps of "${title}" in "${studyName}" were left out. ${error.message}`);
    }
  }
  if (rows.length > 0)
    await writeTables(outputDirectory, { 'index.csv': { columns: INDEX_COLUMNS, rows } }, pseudonymizer, job.signal);
  return warnings;
}
