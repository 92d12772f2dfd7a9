// The recipe-independent model of a finished study that the inspector displays.
import type { ImageFit, SizedMap } from '../geometry/fit.ts';
import type { Size } from '../geometry/placement.ts';
import type { GazeOptions } from './shared/gaze-options.ts';

/** Identifies a network's maps. For a continuum, `condition` and `layer` are indices into the study's lists. */
export interface MapKey {
  variant: string;
  condition?: number;
  layer?: number;
}

export interface InspectorTile {
  title: string;
  /** Null for the human gaze map. */
  address: MapKey | null;
}

/** If `grid` is present, `tiles` is in row-major order. */
export interface InspectorView {
  group: string;
  title: string;
  tiles: InspectorTile[];
  grid?: { rows: string[]; columns: string[] };
  /** The rows that are initially visible, or without `grid` the titles of those tiles. */
  visibleTitles: string[];
}

export interface MapSelection {
  /** An index into the model's `images`. */
  image: number;
  /** The 1-based run number. If absent, the mean over all runs is used. */
  run?: number;
  /** The 0-based index of a time window. */
  window?: number;
}

export interface TileCaption {
  /** The similarity `r`, between the centre-bias baseline and the noise ceiling. */
  gauge?: { r: number; centreBiasBaseline: number; ceiling: number };
  lines: string[];
}

export interface InspectorScore {
  group: string;
  title: string;
  isLowerBetter?: boolean;
  /** Returns one value for each image, with NaN for a missing value. */
  values(): number[];
}

export interface InspectorModel {
  images: { id: string; path: string; caption: string }[];
  views: InspectorView[];
  scores: InspectorScore[];
  /** The group of the score by which the image list is initially sorted. */
  sortedBy?: string;
  /** The part of each stored image that its maps cover. */
  fit: ImageFit;
  /** The size of the images that `getImage` returns. It is absent without `getImage`. */
  imageSize?: Size;
  runs: number;
  gaze: (GazeOptions & { windows: number }) | null;
  explanation: string;
  /** Returns the map at its native resolution, without normalisation. */
  getMap(key: MapKey, selection: MapSelection): SizedMap;
  getCaption(key: MapKey | null, selection: MapSelection): TileCaption;
  /** Returns the encoded image under the maps. If it is absent, the stored image is shown. */
  getImage?(conditionIndex: number, imageIndex: number): Uint8Array;
}
