import { SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useThrottledValue } from '@mantine/hooks';
import { useDeferredValue, useMemo, type ReactNode } from 'react';
import { LossCurves } from '../../../shared/figures/LossCurves.tsx';
import type { Job } from '../../api.ts';
import { formatCount } from '../../../shared/format.ts';

/** A running study reports progress a dozen times a second, and the charts are slow to render. */
const UPDATE_INTERVAL_MS = 700;

export function LiveCurves({ points }: { points: Job['points'] }): ReactNode {
  const throttledPoints = useDeferredValue(useThrottledValue(points, UPDATE_INTERVAL_MS));
  return useMemo(() => <LearningCurves title="Training now" points={throttledPoints} />, [throttledPoints]);
}

export function LearningCurves({ title, points }: { title: string; points: Job['points'] }): ReactNode {
  if (points.length === 0) return null;
  const conditions = [...Map.groupBy(points, ({ condition }) => condition)];
  const lastEpoch = points.reduce((last, { epoch }) => Math.max(last, epoch), 1);
  const computeMaxLoss = (curvePoints: Job['points']): number =>
    curvePoints.reduce(
      (maxLoss, { trainingLoss, validationLoss }) => Math.max(maxLoss, trainingLoss, validationLoss),
      0,
    );
  // The conditions share a y axis, unless a gaze loss would flatten the other conditions' curves.
  const maxLoss = computeMaxLoss(points);
  const computeAxisMax = (conditionPoints: Job['points']): number =>
    maxLoss > 3 * computeMaxLoss(conditionPoints) ? computeMaxLoss(conditionPoints) : maxLoss;
  return (
    <Stack gap="xs" mt="sm" component="section" aria-label={title}>
      <div>
        <Title order={2} size="h5">
          {title}
        </Title>
        <Text size="xs" c="dimmed">
          A line for each run: validation loss solid, training loss dashed. A run keeps its best epoch’s weights, or
          with a gaze loss its last’s.
        </Text>
      </div>
      <SimpleGrid cols={Math.min(3, conditions.length)} spacing={0} className="paper">
        {conditions.map(([condition, conditionPoints]) => (
          <div key={condition}>
            <Text size="sm" fw={600} ta="center" pl={40}>
              {condition}, {formatCount(new Set(conditionPoints.map(({ run }) => run)).size, 'run')}
            </Text>
            <LossCurves
              points={conditionPoints}
              height={conditions.length > 3 ? 170 : 280}
              highestLoss={computeAxisMax(conditionPoints)}
              condition={condition}
              lastEpoch={lastEpoch}
            />
          </div>
        ))}
      </SimpleGrid>
    </Stack>
  );
}
