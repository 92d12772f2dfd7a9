// Converts the user's selection into the visible tiles and their requests.
import { PER_MAP_SCALE, type ColourScale } from '../../../../shared/figures/colour-maps.ts';
import type { InspectorInfo, ImageRequest } from '../../../api.ts';
import { getTimeWindowMs } from '../../../components/TimeSlider.tsx';
import type { OverlayRequest } from '../../../components/overlay/load-overlay.ts';

export type InspectorView = InspectorInfo['views'][number];
type Tile = InspectorView['tiles'][number];

export interface InspectorSelection {
  view: InspectorView;
  /** The names of the visible rows, or of the visible tiles if the view has no grid. */
  names: string[];
  /** The column (or, without a grid, the tile) that is subtracted from the others. */
  reference: string | null;
  run?: number;
  /** The 1-based number of the time window, or 0 for the full duration. */
  step: number;
  isPixelated: boolean;
  /** Whether to request the images at high resolution. */
  isHighResolution: boolean;
}

export interface TileSet {
  tiles: (Tile & { heading: string; request: OverlayRequest })[];
  grid: InspectorView['grid'];
  scales: ColourScale[];
}

export const getReferenceNames = ({ grid, tiles }: InspectorView): string[] =>
  grid?.columns ?? tiles.map(({ title }) => title);

export function buildTileSet(
  study: string,
  { gaze, fit }: InspectorInfo,
  image: string,
  selection: InspectorSelection,
): TileSet {
  const { view, names, reference, run, step, isPixelated, isHighResolution: isSharp } = selection;
  const referenceIndex = getReferenceNames(view).indexOf(reference ?? '');
  const columnCount = view.grid?.columns.length ?? view.tiles.length;
  // A difference requires both maps at the same resolution.
  const enlarge = !isPixelated || referenceIndex >= 0;
  const buildMapRequest = ({ address }: Tile): ImageRequest =>
    address
      ? { kind: 'saliency-map', study, image, ...address, run, enlarge }
      : { kind: 'gaze-map', image, fit, ...gaze, window: gaze ? getTimeWindowMs(step, gaze) : undefined };
  const tiles = view.tiles.flatMap((tile, tileIndex) => {
    const row = Math.floor(tileIndex / columnCount);
    if (!names.includes(view.grid?.rows[row] ?? tile.title)) return [];
    const condition = tile.address?.condition;
    const background: OverlayRequest['background'] =
      condition === undefined
        ? { kind: 'analysed', image, fit, size: isSharp ? 2400 : 600 }
        : { kind: 'tested', study, image, condition };
    const subtrahend =
      referenceIndex >= 0 && tileIndex % columnCount !== referenceIndex
        ? buildMapRequest(view.tiles[row * columnCount + referenceIndex])
        : undefined;
    return {
      ...tile,
      heading: subtrahend ? `${tile.title} − ${reference}` : tile.title,
      request: { background, map: buildMapRequest(tile), subtrahend },
    };
  });
  const difference: ColourScale = { kind: 'difference', label: `minus ${reference}` };
  return {
    tiles,
    grid: view.grid && { ...view.grid, rows: view.grid.rows.filter((row) => names.includes(row)) },
    scales: [
      ...(tiles.some(({ request }) => !request.subtrahend) ? [PER_MAP_SCALE] : []),
      ...(tiles.some(({ request }) => request.subtrahend) ? [difference] : []),
    ],
  };
}
