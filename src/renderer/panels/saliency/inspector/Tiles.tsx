// Lays out the tiles at the largest size that fits, in a flow layout or in a grid with row and column labels.
import { Flex, Group, Stack, Text } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { Fragment, useState, type ReactNode } from 'react';
import { getConditionColour } from '../../../../shared/figures/style.ts';
import type { InspectorCaption } from '../../../api.ts';
import type { OverlayStyle } from '../../../components/overlay/draw-overlay.ts';
import { MapOverlay } from '../../../components/overlay/MapOverlay.tsx';
import type { OverlayPoint, ViewportControls } from '../../../components/overlay/use-viewport.ts';
import { SimilarityGauge } from '../../../components/SimilarityGauge.tsx';
import type { TileSet } from './tile-set.ts';

const GAP_PX = 14;
const GRID_GAP_PX = 4;
const SIDE_CAPTION_WIDTH_PX = 172;
const CAPTION_HEIGHT_PX = 62;
const GAUGE_CAPTION_HEIGHT_PX = 118;
/** The minimum of a tile's longer side. */
const MIN_TILE_SIZE_PX = 170;
const MIN_GRID_TILE_WIDTH_PX = 92;
const MIN_CAPTION_WIDTH_PX = 170;
const ROW_LABEL_WIDTH_PX = 22;
const COLUMN_LABEL_HEIGHT_PX = 34;
const GRID_CAPTION_HEIGHT_PX = 17;

interface Props {
  tileSet: TileSet;
  captions: InspectorCaption[];
  aspect: number;
  overlayStyle: OverlayStyle;
  viewportControls: ViewportControls;
}

/** Tries each number of columns, with the captions beside the tiles and below them. */
function findLargestLayout(
  tileCount: number,
  aspect: number,
  width: number,
  height: number,
  captionHeight: number,
): { tileWidth: number; isBeside: boolean } {
  const layouts = [true, false].flatMap((isBeside) =>
    Array.from({ length: tileCount }, (_, index) => {
      const columnWidth = (width + GAP_PX) / (index + 1) - GAP_PX;
      const rowHeight = (height + GAP_PX) / Math.ceil(tileCount / (index + 1)) - GAP_PX;
      const hasCaptionSpace = isBeside ? rowHeight >= captionHeight : columnWidth >= MIN_CAPTION_WIDTH_PX;
      const tileWidth = isBeside
        ? Math.min(columnWidth - SIDE_CAPTION_WIDTH_PX, rowHeight * aspect)
        : Math.min(columnWidth, (rowHeight - captionHeight) * aspect);
      return { isBeside, tileWidth: hasCaptionSpace ? Math.floor(tileWidth) : 0 };
    }),
  );
  return layouts.reduce((best, layout) => (layout.tileWidth > best.tileWidth ? layout : best), {
    tileWidth: Math.ceil(MIN_TILE_SIZE_PX * Math.min(1, aspect)) - 1,
    isBeside: false,
  });
}

export function Tiles({
  tileSet: { tiles, grid },
  captions,
  aspect,
  overlayStyle,
  viewportControls,
}: Props): ReactNode {
  const { ref, width, height } = useElementSize();
  const [cursor, setCursor] = useState<OverlayPoint | null>(null);
  const gauges = captions.flatMap(({ gauge }) => gauge ?? []);
  const flowLayout = findLargestLayout(
    tiles.length,
    aspect,
    width,
    height,
    gauges.length > 0 ? GAUGE_CAPTION_HEIGHT_PX : CAPTION_HEIGHT_PX,
  );
  const fittingWidth = grid
    ? Math.min(
        (width - ROW_LABEL_WIDTH_PX) / grid.columns.length - GRID_GAP_PX,
        ((height - COLUMN_LABEL_HEIGHT_PX) / grid.rows.length - GRID_CAPTION_HEIGHT_PX - GRID_GAP_PX) * aspect,
      )
    : flowLayout.tileWidth;
  const minWidth = grid ? MIN_GRID_TILE_WIDTH_PX : Math.ceil(MIN_TILE_SIZE_PX * Math.min(1, aspect));
  const tileWidth = Math.floor(Math.max(fittingWidth, minWidth));
  const isScrollable = tileWidth > fittingWidth;
  const renderTile = (tileIndex: number): ReactNode => (
    <MapOverlay
      request={tiles[tileIndex].request}
      label={tiles[tileIndex].address ? `Saliency map of the ${tiles[tileIndex].title}` : 'Human gaze map'}
      emptyMessage={tiles[tileIndex].address ? undefined : 'No gaze'}
      aspect={aspect}
      width={tileWidth}
      overlayStyle={overlayStyle}
      interaction={{ ...viewportControls, cursor, setCursor, isScrollable }}
    />
  );
  const scaleMinimum = Math.min(
    0,
    ...gauges.flatMap(({ r, centreBiasBaseline }) => [r, centreBiasBaseline]).filter((value) => value < 0),
  );

  return (
    <div
      ref={ref}
      className="fill mantine-focus-auto"
      style={{ overflow: isScrollable ? 'auto' : 'hidden' }}
      role="group"
      aria-label="Maps"
      tabIndex={0}
    >
      {width === 0 ? null : grid ? (
        <div
          style={{
            display: 'grid',
            gap: GRID_GAP_PX,
            gridTemplateColumns: `${ROW_LABEL_WIDTH_PX - GRID_GAP_PX}px repeat(${grid.columns.length}, ${tileWidth}px)`,
          }}
        >
          <div />
          {grid.columns.map((name) => (
            <Text
              key={name}
              size="xs"
              fw={600}
              ta="center"
              lh={1.2}
              lineClamp={2}
              title={name}
              style={{ alignSelf: 'end' }}
            >
              {name}
            </Text>
          ))}
          {grid.rows.map((name, row) => (
            <Fragment key={name}>
              <Text
                size="xs"
                fw={600}
                ta="center"
                truncate
                h={tileWidth / aspect}
                title={name}
                style={{ writingMode: 'sideways-lr' }}
              >
                {name}
              </Text>
              {grid.columns.map((_, column) => (
                <div key={column}>
                  {renderTile(row * grid.columns.length + column)}
                  <Text size="xs" c="dimmed" ta="center" truncate h={GRID_CAPTION_HEIGHT_PX} className="figures">
                    {captions.at(row * grid.columns.length + column)?.lines[0]}
                  </Text>
                </div>
              ))}
            </Fragment>
          ))}
        </div>
      ) : (
        <Group gap={GAP_PX} align="start">
          {tiles.map(({ title, address, heading }, tileIndex) => {
            const { gauge, lines = [] } = captions.at(tileIndex) ?? {};
            return (
              <Flex
                key={title}
                component="figure"
                m={0}
                direction={flowLayout.isBeside ? 'row' : 'column'}
                aria-label={title}
              >
                {renderTile(tileIndex)}
                <Stack
                  component="figcaption"
                  gap={flowLayout.isBeside ? 6 : 0}
                  {...(flowLayout.isBeside
                    ? { w: SIDE_CAPTION_WIDTH_PX, pl: 'sm' }
                    : { w: Math.max(tileWidth, MIN_CAPTION_WIDTH_PX), pt: 4 })}
                >
                  <Text fw={600} size="sm" lineClamp={flowLayout.isBeside ? 3 : 1} title={heading}>
                    {heading}
                  </Text>
                  {gauge && (
                    <SimilarityGauge
                      {...gauge}
                      colour={getConditionColour(address?.variant ?? '')}
                      lowest={scaleMinimum}
                    />
                  )}
                  <Text size="xs" c="dimmed" className="message figures">
                    {lines.join('\n')}
                  </Text>
                </Stack>
              </Flex>
            );
          })}
        </Group>
      )}
    </div>
  );
}
