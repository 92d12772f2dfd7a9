import { interpolateBlues } from 'd3-scale-chromatic';
import type { ReactNode } from 'react';
import { PanelTitle } from './PanelTitle.tsx';
import { Pickable, type DrillDownHandler } from './Pickable.tsx';
import type { HeatmapSpec } from './spec.ts';
import { AXIS_STYLE, CHARACTER_WIDTH, TEXT_COLOUR, truncateLabel } from './style.ts';

const TOP_MARGIN = 30;
const COLOUR_BAR_SPACE = 56;
const COLOUR_BAR_STEP_COUNT = 24;

/** Draws a confusion matrix, or a heat map if `panel.names` is absent. */
export function GridPanel({
  panel,
  width,
  onPick,
}: {
  panel: HeatmapSpec;
  width: number;
  onPick?: DrillDownHandler;
}): ReactNode {
  const { cells, top: maxValue, names, drillDown, height } = panel;
  const rowCount = cells.length;
  const columnCount = cells[0].length;
  const margin = names
    ? 24 + CHARACTER_WIDTH * Math.max(...names.columns.map((name) => truncateLabel(name).length))
    : 22;
  const cellSize = Math.min(
    (width - margin - COLOUR_BAR_SPACE) / columnCount,
    (height - TOP_MARGIN - (names ? 0.8 * margin + 6 : 12)) / rowCount,
  );
  const gridWidth = columnCount * cellSize;
  const gridHeight = rowCount * cellSize;
  const fontSize = Math.min(11, cellSize);
  return (
    <svg width={width} height={height} fill={TEXT_COLOUR} fontSize={11}>
      <PanelTitle panel={panel} width={width} />
      <g transform={`translate(${margin} ${TOP_MARGIN})`}>
        {cells.flatMap((values, row) =>
          values.map((value, column) =>
            value > 0 ? (
              <Pickable
                key={`${row} ${column}`}
                value={value}
                onPick={onPick}
                isTabStop={false}
                drillDown={
                  drillDown &&
                  names && {
                    ...drillDown,
                    title: `${drillDown.title}: ${names.rows[row]} as ${names.columns[column]}`,
                    confusion: [row, column],
                  }
                }
              >
                <rect
                  x={column * cellSize}
                  y={row * cellSize}
                  width={cellSize}
                  height={cellSize}
                  fill={interpolateBlues(value / maxValue)}
                  shapeRendering="crispEdges"
                />
                {names && cellSize >= 20 && value >= 0.005 && (
                  <text
                    x={(column + 0.5) * cellSize}
                    y={(row + 0.5) * cellSize + 3.5}
                    fontSize={10}
                    textAnchor="middle"
                    fill={value > maxValue / 2 ? 'white' : TEXT_COLOUR}
                  >
                    {Math.round(100 * value)}
                  </text>
                )}
              </Pickable>
            ) : null,
          ),
        )}
        <rect width={gridWidth} height={gridHeight} fill="none" stroke={AXIS_STYLE.stroke} />
        {names && (
          <g textAnchor="end" fontSize={fontSize}>
            {names.rows.map((name, row) => (
              <text key={`row ${row}`} x={-5} y={(row + 0.5) * cellSize + fontSize / 3}>
                {truncateLabel(name)}
              </text>
            ))}
            {names.columns.map((name, column) => (
              <text
                key={column}
                transform={`translate(${(column + 0.5) * cellSize + 3} ${gridHeight + 10}) rotate(-45)`}
              >
                {truncateLabel(name)}
              </text>
            ))}
            <text
              transform={`translate(${12 - margin} ${gridHeight / 2}) rotate(-90)`}
              textAnchor="middle"
              fontSize={12}
            >
              {names.rowAxisLabel}
            </text>
            <text x={gridWidth / 2} y={gridHeight + 0.8 * margin} textAnchor="middle" fontSize={12}>
              {names.columnAxisLabel}
            </text>
          </g>
        )}
        <g transform={`translate(${gridWidth + 8} 0)`}>
          {Array.from({ length: COLOUR_BAR_STEP_COUNT }, (_, step) => (
            <rect
              key={step}
              y={(step * gridHeight) / COLOUR_BAR_STEP_COUNT}
              width={8}
              height={gridHeight / COLOUR_BAR_STEP_COUNT}
              fill={interpolateBlues(1 - step / (COLOUR_BAR_STEP_COUNT - 1))}
              shapeRendering="crispEdges"
            />
          ))}
          <text x={12} y={9}>{`${Math.round(100 * maxValue)}%`}</text>
          <text x={12} y={gridHeight}>
            0
          </text>
        </g>
      </g>
    </svg>
  );
}
