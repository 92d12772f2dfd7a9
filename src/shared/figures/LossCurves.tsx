import type { ReactNode } from 'react';
import { CartesianGrid, Line, LineChart, XAxis, YAxis } from 'recharts';
import {
  AXIS_STYLE,
  createXAxisLabel,
  getConditionColour,
  GRID_LINE_COLOUR,
  CHART_MARGIN,
  createYAxisLabel,
} from './style.ts';

interface Props {
  condition: string;
  points: { run: number; epoch: number; trainingLoss: number; validationLoss: number }[];
  /** `lastEpoch` and `highestLoss` are the axis limits, which adjacent charts share. */
  lastEpoch: number;
  highestLoss: number;
  height: number;
}

/** Validation loss in the condition's colour and training loss in grey, a line for each run. */
export function LossCurves({ condition, points, lastEpoch, highestLoss, height }: Props): ReactNode {
  // One path with gaps draws far faster than a line for each run.
  const data = [...Map.groupBy(points, ({ run }) => run).values()].flatMap((curve) => [
    ...curve,
    { epoch: 1, trainingLoss: null, validationLoss: null },
  ]);
  const lineProps = { dot: lastEpoch === 1, activeDot: false, isAnimationActive: false };
  return (
    <LineChart
      responsive
      width="100%"
      height={height}
      data={data}
      margin={CHART_MARGIN}
      title={`Loss by epoch for ${condition}`}
    >
      <CartesianGrid stroke={GRID_LINE_COLOUR} vertical={false} />
      <XAxis
        {...AXIS_STYLE}
        type="number"
        dataKey="epoch"
        domain={[0, lastEpoch]}
        allowDecimals={false}
        label={createXAxisLabel('Epoch')}
      />
      <YAxis
        {...AXIS_STYLE}
        width={50}
        domain={[0, Math.ceil(highestLoss * 2.5) / 2.5]}
        tickFormatter={(loss: number) => String(Number(loss.toPrecision(3)))}
        label={createYAxisLabel('Loss')}
      />
      <Line {...lineProps} dataKey="trainingLoss" stroke="#b8bfc6" strokeDasharray="4 3" />
      <Line {...lineProps} dataKey="validationLoss" stroke={getConditionColour(condition)} strokeOpacity={0.8} />
    </LineChart>
  );
}
