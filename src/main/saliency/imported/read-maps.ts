// Validates the maps of a model that was run elsewhere, and encodes them for the project.
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { getGridSize } from '../../geometry/fit.ts';
import { GRID_SIZE } from '../../geometry/grid.ts';
import type { Size } from '../../geometry/placement.ts';
import { shrinkByArea } from '../../geometry/resize.ts';
import { encodeMap } from '../../io/map-codec.ts';
import { hashBytes } from '../../utils/digest.ts';
import { combineErrors, createFileError, describeError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import type { MapSettings } from './map-settings.ts';
import { readMapFile, type RawMap } from './read-map-file.ts';

interface MapRequest extends MapSettings {
  maps: { file: string; image: Size }[];
  outputDirectory: string;
}

export interface EncodedMapFile {
  /** The encoded map, in `outputDirectory`. */
  file: string;
  digest: string;
  /** Whether its minimum was negative, and was subtracted. */
  isShifted: boolean;
  isConstant: boolean;
  isStretched: boolean;
}

/** Returns whether one scale factor gives both of the map's sides from the image's, to less than one cell on each. */
export function hasAspectRatio(map: Size, image: Size): boolean {
  const minScale = Math.max((map.width - 1) / image.width, (map.height - 1) / image.height);
  const maxScale = Math.min((map.width + 1) / image.width, (map.height + 1) / image.height);
  const isSqueezedSquare =
    map.width === map.height && Math.abs(image.width - image.height) * map.width >= Math.max(image.width, image.height);
  return minScale < maxScale && !isSqueezedSquare;
}

function createAspectRatioError(file: string, map: Size, image: Size): Error {
  const advice = hasAspectRatio({ width: map.height, height: map.width }, image)
    ? 'It may be transposed: an array’s shape must be (height, width).'
    : 'If the model received the whole image squeezed to this shape, use --stretch (in the window, “Stretch”). The map of a cropped or padded image cannot be used.';
  return createFileError(
    file,
    `the map is ${map.width} × ${map.height} and its image is ${image.width} × ${image.height}, which is another aspect ratio. ${advice}`,
  );
}

/** A log density may be minus infinity, which is a probability of zero. */
function findRange(file: string, { values, width }: RawMap, isLog: boolean): { minimum: number; maximum: number } {
  let minimum = Infinity;
  let maximum = -Infinity;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (!Number.isFinite(value) && !(isLog && value === -Infinity))
      throw createFileError(
        file,
        `the value at index [${Math.floor(index / width)}, ${index % width}] is ${value}, and every value must be finite.`,
      );
    minimum = Math.min(minimum, value);
    maximum = Math.max(maximum, value);
  }
  if (maximum === -Infinity) throw createFileError(file, 'every value is -Infinity.');
  return { minimum, maximum };
}

async function convertMap(
  file: string,
  image: Size,
  { values: valueKind, stretch, outputDirectory }: MapRequest,
): Promise<EncodedMapFile> {
  const map = await readMapFile(file);
  const isStretched = !hasAspectRatio(map, image);
  if (isStretched && !stretch) throw createAspectRatioError(file, map, image);
  const isLog = valueKind === 'log-density';
  const { minimum, maximum } = findRange(file, map, isLog);
  if (!valueKind && minimum < 0 && maximum <= 0)
    throw createFileError(
      file,
      'no value is positive, as in a log density. Say what the values are with "--values log-density" or "--values saliency" (in the window, “Values”).',
    );
  const offset = Math.min(minimum, 0);
  // Integers are not rescaled, because they compress better.
  const scale = Number.isInteger(maximum) && maximum - offset < 2 ** 16 ? 1 : maximum - offset;
  const values = new Float32Array(
    map.values.map((value) => (isLog ? Math.exp(value - maximum) : (value - offset) / scale)),
  );
  // A small image is scored on a grid that is finer than its pixels.
  const maxSize = Math.min(image.width, image.height) < GRID_SIZE ? getGridSize(image, 'whole') : image;
  const size = { width: Math.min(map.width, maxSize.width), height: Math.min(map.height, maxSize.height) };
  const bytes = encodeMap({ ...size, values: shrinkByArea({ ...map, values }, size) });
  const digest = hashBytes(bytes);
  await writeFile(join(outputDirectory, digest), bytes);
  return {
    file: join(outputDirectory, digest),
    digest,
    isShifted: !isLog && minimum < 0,
    isConstant: minimum === maximum,
    isStretched,
  };
}

/** Returns one result for each of `request.maps`, or throws all failures in one error. One map is in memory at a time. */
export default async function readMaps(
  request: MapRequest,
  _inputs: object,
  onProgress: ProgressCallback,
): Promise<EncodedMapFile[]> {
  await mkdir(request.outputDirectory, { recursive: true });
  const encodedFiles: EncodedMapFile[] = [];
  const failures: { file: string; message: string }[] = [];
  for (const [index, { file, image }] of request.maps.entries()) {
    onProgress({ fraction: index / request.maps.length });
    try {
      encodedFiles.push(await convertMap(file, image, request));
    } catch (error) {
      failures.push({ file, message: describeError(error) });
    }
  }
  // One cause usually affects every file, and is then stated once.
  const failuresByCause = Map.groupBy(failures, ({ file, message }) => message.replace(file, ''));
  const errorMessages = [...failuresByCause.values()].map(([{ message }, ...others]) => {
    const otherNames = others.map(({ file }) => basename(file));
    return others.length > 0 ? `${message} The same applies to ${formatTruncatedList(otherNames, 3)}.` : message;
  });
  if (errorMessages.length > 0) throw combineErrors(errorMessages);
  return encodedFiles;
}
