import type { ReactNode } from 'react';
import { Area, CartesianGrid, ComposedChart, Line, ReferenceLine, XAxis, YAxis } from 'recharts';
import { Markers } from './Markers.tsx';
import { PanelTitle } from './PanelTitle.tsx';
import type { DrillDownHandler } from './Pickable.tsx';
import type { PlotSpec, AxisTick } from './spec.ts';
import {
  AXIS_STYLE,
  createXAxisLabel,
  CHARACTER_WIDTH,
  GRID_LINE_COLOUR,
  TEXT_COLOUR,
  getSeriesStyle,
  MUTED_TEXT_COLOUR,
  truncateLabel,
  createYAxisLabel,
} from './style.ts';

import { computeLinearTicks, formatTicks } from './ticks.ts';

const AXIS_WIDTH = 56;
const LOG_TICKS = [-3, -2, -1, 0, 1, 2, 3].flatMap((power) => [1, 2, 5].map((digit) => Number(`${digit}e${power}`)));

function computeYTicks({ y: { span, isLog }, height }: PlotSpec): number[] {
  if (!isLog) return computeLinearTicks(span, height < 220 ? 5 : 7);
  const validValues = span.filter((value) => Number.isFinite(value) && value > 0);
  const [low, high] = validValues.length > 0 ? [Math.min(...validValues), Math.max(...validValues)] : [1, 1];
  const coveringTicks = LOG_TICKS.filter(
    (_, index) => (LOG_TICKS[index + 1] ?? Infinity) > low && (LOG_TICKS[index - 1] ?? 0) < high,
  );
  return coveringTicks.length > 1 ? coveringTicks : [0.5, 1, 2];
}

function buildTickProps(
  ticks: AxisTick[],
  maxLength?: number,
): { ticks: number[]; interval: 0; tickFormatter: (position: number) => string } {
  const formatTickLabel = (position: number): string =>
    truncateLabel(ticks.find((tick) => tick.position === position)?.text ?? '', maxLength);
  return { ticks: ticks.map(({ position }) => position), interval: 0, tickFormatter: formatTickLabel };
}

interface Props {
  panel: PlotSpec;
  width: number;
  palette?: string[];
  onPick?: DrillDownHandler;
}

export function PlotPanel({ panel, width, palette, onPick }: Props): ReactNode {
  const { kind, series, x, y, height } = panel;
  const yTicks = computeYTicks(panel);

  const maxLabelWidth =
    CHARACTER_WIDTH * Math.max(0, ...x.ticks.map(({ text }) => truncateLabel(text, x.maxTickLength).length));
  const rightMargin = y.rules.some(({ label }) => label) ? 48 : 18;
  const isSlanted = kind !== 'curves' && maxLabelWidth * x.ticks.length > width - AXIS_WIDTH - rightMargin + 20;
  const xAxisProps = {
    ...AXIS_STYLE,
    type: 'number',
    dataKey: 'x',
    domain: x.domain,
    allowDataOverflow: true,
  } as const;
  const curves = kind === 'curves' ? series : [];
  const staticProps = { isAnimationActive: false, activeDot: false, dot: false };
  const smallTextProps = { fill: MUTED_TEXT_COLOUR, fontSize: 10 };
  return (
    <ComposedChart
      width={width}
      height={height}
      data={x.domain.map((position) => ({ x: position }))}
      accessibilityLayer={false}
      margin={{ top: x.participantCountTicks ? 22 : 30, right: rightMargin, bottom: x.label ? 10 : 2, left: 0 }}
    >
      <CartesianGrid stroke={GRID_LINE_COLOUR} vertical={false} />
      <XAxis
        {...xAxisProps}
        {...buildTickProps(x.ticks, x.maxTickLength)}
        {...(isSlanted && { angle: -40, textAnchor: 'end', height: 18 + 0.62 * maxLabelWidth })}
        label={x.label && { ...createXAxisLabel(x.label), offset: -5 }}
      />
      {x.participantCountTicks && (
        <XAxis
          {...xAxisProps}
          {...buildTickProps(x.participantCountTicks)}
          xAxisId="participantCountTicks"
          orientation="top"
          height={22}
          tick={smallTextProps}
          axisLine={false}
          tickLine={false}
          tickSize={7}
        />
      )}
      <YAxis
        {...AXIS_STYLE}
        type="number"
        width={AXIS_WIDTH}
        scale={y.isLog ? 'log' : 'linear'}
        domain={[yTicks[0], yTicks[yTicks.length - 1]]}
        allowDataOverflow
        {...buildTickProps(formatTicks(yTicks, y.isLog))}
        label={createYAxisLabel(y.label)}
      />
      {curves.map(({ name, marks, line = marks }) => {
        const { colour } = getSeriesStyle(name, palette);
        const data = line.map(({ x: position, value, interval }) => ({
          x: position,
          y: Number.isFinite(value) ? value : null,
          band: interval.every(Number.isFinite) ? interval : null,
        }));
        return [
          <Area
            key={`${name} band`}
            {...staticProps}
            data={data}
            dataKey="band"
            stroke="none"
            fill={colour}
            fillOpacity={0.16}
          />,
          <Line key={name} {...staticProps} data={data} dataKey="y" stroke={colour} strokeWidth={1.5} />,
        ];
      })}
      {y.rules
        .filter(({ position }) => Number.isFinite(position))
        .map(({ position, label, isSecondary }) => (
          <ReferenceLine
            key={label}
            y={position}
            stroke={TEXT_COLOUR}
            strokeDasharray={isSecondary ? '1.5 3' : '5 4'}
            label={!isSecondary && { ...smallTextProps, value: label, position: 'right' }}
          />
        ))}
      {yTicks[0] < 0 && <ReferenceLine y={0} stroke={AXIS_STYLE.stroke} />}
      {x.rule && (
        <ReferenceLine
          x={x.rule.position}
          stroke={TEXT_COLOUR}
          strokeDasharray="1.5 3"
          label={{ ...smallTextProps, value: x.rule.label, position: 'insideTopLeft' }}
        />
      )}
      <Markers plot={panel} onPick={onPick} palette={palette} />
      <PanelTitle panel={panel} width={width} />
      {x.participantCountTicks && (
        <text x={AXIS_WIDTH - 4} y={34} textAnchor="end" {...smallTextProps}>
          n
        </text>
      )}
    </ComposedChart>
  );
}
