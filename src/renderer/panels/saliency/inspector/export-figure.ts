// Exports the view as a figure. The tiles are drawn here as on the screen, and the core lays them out on a page.
import { clamp } from 'es-toolkit';
import { api, bridge } from '../../../api.ts';
import { drawOverlay, type OverlayStyle } from '../../../components/overlay/draw-overlay.ts';
import { buildOverlayQuery } from '../../../components/overlay/load-overlay.ts';
import { queryClient } from '../../../state/query-client.ts';
import type { TileSet } from './tile-set.ts';

/** The width that the tiles occupy in a 180 mm figure, in pixels at 300 dpi and in figure units. */
const TILES_WIDTH_PX = 2040;
const TILES_WIDTH_FIGURE_UNITS = 822;
/** For square tiles. Wider tiles get fewer columns, and narrower ones more. */
const SQUARE_FLOW_COLUMN_COUNT = 4;
const MAX_FLOW_COLUMN_COUNT = 6;
const MAX_GRID_COLUMN_COUNT = 10;

interface FigureRequest {
  study: string;
  title: string;
  fileName: string;
  tileSet: TileSet;
  aspect: number;
  overlayStyle: OverlayStyle;
}

export async function exportInspectorFigure({
  study,
  title,
  fileName,
  tileSet: { tiles, grid, scales },
  aspect,
  overlayStyle,
}: FigureRequest): Promise<void> {
  const path = await bridge.chooseSavePath('figure', fileName);
  if (!path) return;
  const tileLayers = await Promise.all(tiles.map(({ request }) => queryClient.query(buildOverlayQuery(request))));
  const { rows, columns } = grid ?? { rows: [''], columns: tiles.map(({ heading }) => heading) };
  const flowColumnCount = clamp(Math.round(SQUARE_FLOW_COLUMN_COUNT / Math.sqrt(aspect)), 1, MAX_FLOW_COLUMN_COUNT);
  const gridCount = Math.ceil(columns.length / (grid ? MAX_GRID_COLUMN_COUNT : flowColumnCount));
  const columnsPerGrid = Math.ceil(columns.length / gridCount);
  // A tile is at most half as high as the figure is wide.
  const widthFraction = Math.min(1 / columnsPerGrid, aspect / 2);
  const width = Math.ceil(TILES_WIDTH_PX * widthFraction);
  const size = { width, height: Math.ceil(width / aspect) };
  const imageGrids = Array.from({ length: gridCount }, (_, gridIndex) => {
    const gridColumns = columns.slice(gridIndex * columnsPerGrid, (gridIndex + 1) * columnsPerGrid);
    const canvas = Object.assign(document.createElement('canvas'), {
      width: gridColumns.length * width,
      height: rows.length * size.height,
    });
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    const empty: [number, number][] = [];
    for (const row of rows.keys()) {
      for (const column of gridColumns.keys()) {
        const tile = tileLayers[row * columns.length + gridIndex * columnsPerGrid + column];
        context.setTransform(1, 0, 0, 1, column * width, row * size.height);
        drawOverlay(context, size, tile, overlayStyle);
        if (!tile.map) empty.push([row, column]);
      }
    }
    const dataUrl = canvas.toDataURL('image/jpeg', 0.96);
    return {
      title: gridIndex === 0 ? title : '',
      imageUrl: dataUrl,
      names: { rows, columns: gridColumns },
      empty,
      aspect,
      maxTileWidth: TILES_WIDTH_FIGURE_UNITS * widthFraction,
      scales: gridIndex === gridCount - 1 ? scales : [],
    };
  });
  await api.inspector.exportFigure({ study, path, sheets: imageGrids });
}
