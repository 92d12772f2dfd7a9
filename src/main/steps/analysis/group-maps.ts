// Reads only the part of each run's saliency maps that belongs to one group of test images.
import { sumBy } from 'es-toolkit';
import type { FitParameter, SizedMap } from '../../geometry/fit.ts';
import { readByteRange, createTypedView } from '../../io/safetensors.ts';
import { openSerializedFile, readFloat32Array, type Lazy, type SerializedFile } from '../../io/serialization.ts';
import type { Step, StepSource } from '../../pipeline/graph.ts';
import { blurOnGrid } from '../../metrics/blur.ts';
import { listMapBlurFactors, type BlurFit } from './blur-fit.ts';
import { locateMaps, type MapLocation } from '../saliency/map-sizes.ts';
import type { RunExplanation } from '../saliency/explain.ts';
import { decodeImportedMap, type EncodedMap } from '../saliency/imported-maps.ts';
import type { GazeMapSettings } from '../../gaze/maps.ts';
import type { ImagePresentations } from '../../gaze/stored-gaze.ts';

export interface ImageGroupSettings extends GazeMapSettings {
  /** The number of time windows. */
  windows: number;
  /** The edge length of the saliency maps in pixels, for runs that have no `mapSizes`. */
  side: number;
  /** The index of the group's first image among the test images. */
  first: number;
}

export interface ImageGroupInputs {
  images: ImagePresentations[];
  maps: SerializedFile<RunExplanation[]>[];
  /** [model, image in the group]. These models precede the runs in `maps`. */
  imported?: EncodedMap[][];
  /** If present, each map is blurred as was fitted for its observer and image. */
  blur?: BlurFit;
}

/** The layout of a run without `mapSizes`: the edge length of its square maps, or the number of images. */
export type SquareLayout = { side: number } | { total: number };

/** The steps and sources that supply a group's maps. */
export interface GroupMapSteps {
  maps: Step<RunExplanation[]>[];
  imported?: StepSource<EncodedMap[][]>;
  blur?: Step<BlurFit>;
}

const BYTES_PER_VALUE = Float32Array.BYTES_PER_ELEMENT;

function readRunLocations(path: string, { maps, mapSizes }: Lazy<RunExplanation>, layout: SquareLayout): MapLocation[] {
  const valueCount = maps.length / BYTES_PER_VALUE;
  if (!mapSizes) return locateMaps(valueCount, 'side' in layout ? valueCount / layout.side ** 2 : layout.total);
  const sizes = createTypedView(readByteRange(path, mapSizes), Int32Array);
  return locateMaps(valueCount, sizes.length / 2, sizes);
}

/** Returns the location and size of every map in `file` as [run, image], without reading the maps. */
export function readMapLocations(file: SerializedFile<RunExplanation[]>, layout: SquareLayout): MapLocation[][] {
  return openSerializedFile(file).map((run) => readRunLocations(file.path, run, layout));
}

/**
 * Returns the maps of `images`, which start at the index `first`, as [image, run]. Runs are in the order of the files.
 * An image's maps can be iterated once, which decodes the imported ones one at a time.
 */
export function loadGroupMaps(
  settings: { first: number } & FitParameter & SquareLayout,
  { images, maps: files, imported = [], blur }: Omit<ImageGroupInputs, 'images'> & { images: readonly unknown[] },
): IteratorObject<SizedMap, void>[] {
  const runs = files.flatMap((file) =>
    openSerializedFile(file).map((run) => {
      const locations = readRunLocations(file.path, run, settings).slice(
        settings.first,
        settings.first + images.length,
      );
      const firstOffset = locations.at(0)?.offset ?? 0;
      const values = readFloat32Array(file, {
        ...run.maps,
        start: run.maps.start + firstOffset * BYTES_PER_VALUE,
        length: sumBy(locations, ({ width, height }) => width * height) * BYTES_PER_VALUE,
      });
      return locations.map(({ offset, width, height }) => ({
        values: values.subarray(offset - firstOffset, offset - firstOffset + width * height),
        width,
        height,
      }));
    }),
  );
  function* generateMaps(indexInGroup: number): Generator<SizedMap, void> {
    for (const maps of imported) yield decodeImportedMap(maps[indexInGroup], { fit: settings.fit });
    for (const maps of runs) yield maps[indexInGroup];
  }
  return Array.from(images.keys(), (indexInGroup) => {
    const maps = generateMaps(indexInGroup);
    if (!blur) return maps;
    const imageIndex = settings.first + indexInGroup;
    const factors = listMapBlurFactors(blur, imageIndex);
    return maps.map((map, mapIndex) => blurOnGrid(map, blur.grids[imageIndex], factors[mapIndex]));
  });
}
