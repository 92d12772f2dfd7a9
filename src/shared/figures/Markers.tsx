import type { ReactNode } from 'react';
import { usePlotArea, useXAxisScale, useYAxisScale, ZIndexLayer } from 'recharts';
import { Pickable, type DrillDownHandler } from './Pickable.tsx';
import type { PlotMarker, PlotSpec } from './spec.ts';
import { TEXT_COLOUR, getSeriesStyle } from './style.ts';

const MARKER_Z_INDEX = 1500;
const MAX_BAR_WIDTH = 26;

/** Draws a plot's points or bars with their intervals. Clicking one calls `onPick` with its drill-down query. */
export function Markers({
  plot: { kind, series },
  onPick,
  palette,
}: {
  plot: PlotSpec;
  onPick?: DrillDownHandler;
  palette?: string[];
}): ReactNode {
  const xScale = useXAxisScale();
  const yScale = useYAxisScale();
  const area = usePlotArea();
  if (!xScale || !yScale || !area) return null;
  const scaleX = (value: number): number => xScale(value) ?? NaN;
  const scaleY = (value: number): number => Math.max(area.y, Math.min(area.y + area.height, yScale(value) ?? Infinity));
  const slotWidth = scaleX(1) - scaleX(0);
  const barWidth = Math.min(MAX_BAR_WIDTH, (0.8 * slotWidth) / series.length);

  const drawMarker = (
    { x, value, interval: [low, high], members = [], drillDown }: PlotMarker,
    name: string,
    seriesIndex: number,
  ): ReactNode => {
    const centre =
      scaleX(x) + (kind === 'bars' || kind === 'groups' ? (seriesIndex - (series.length - 1) / 2) * barWidth : 0);
    const { colour, symbol } = getSeriesStyle(name, palette);
    const y = scaleY(value);
    const capHalfWidth = Math.min(4, barWidth / 4);
    const size = { points: 4.5, groups: Math.min(4, barWidth / 2.4), curves: Math.min(2.8, area.width / 110), bars: 0 }[
      kind
    ];
    return (
      <Pickable key={x} drillDown={drillDown} onPick={onPick} value={value} isTabStop={kind !== 'curves'}>
        {members.map((member, index) =>
          Number.isNaN(member) ? null : (
            <circle
              key={index}
              cx={centre + (kind === 'points' ? slotWidth * (0.12 + (0.24 * index) / members.length) : 0)}
              cy={scaleY(member)}
              r={1.8}
              fill={colour}
              opacity={0.5}
            />
          ),
        )}
        {kind === 'bars' ? (
          <rect
            x={centre - barWidth / 2}
            width={0.92 * barWidth}
            y={Math.min(y, scaleY(0))}
            height={Math.max(0.5, Math.abs(y - scaleY(0)))}
            fillOpacity={0.7}
            fill={colour}
          />
        ) : (
          <path d={symbol} transform={`translate(${centre} ${y}) scale(${size})`} fill={colour} />
        )}
        {kind !== 'curves' && !Number.isNaN(low) && (
          <path
            d={`M${centre} ${scaleY(low)}V${scaleY(high)}m${-capHalfWidth} 0h${2 * capHalfWidth}M${centre - capHalfWidth} ${scaleY(low)}h${2 * capHalfWidth}`}
            stroke={kind === 'bars' ? TEXT_COLOUR : colour}
            strokeWidth={kind === 'bars' ? 0.8 : 1.5}
            fill="none"
          />
        )}
        {onPick && kind === 'bars' && (
          <rect x={centre - barWidth / 2} y={area.y} width={barWidth} height={area.height} fill="transparent" />
        )}
        {onPick && kind !== 'bars' && <circle cx={centre} cy={y} r={kind === 'points' ? 12 : 5} fill="transparent" />}
      </Pickable>
    );
  };
  return (
    <ZIndexLayer zIndex={MARKER_Z_INDEX}>
      {series.map(({ name, marks }, seriesIndex) => (
        <g key={name}>
          {marks.filter(({ value }) => Number.isFinite(value)).map((marker) => drawMarker(marker, name, seriesIndex))}
        </g>
      ))}
    </ZIndexLayer>
  );
}
