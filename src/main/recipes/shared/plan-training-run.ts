import type { Condition } from '../../manipulations/index.ts';
import type { TrainedNetwork } from '../../networks/training/fit.ts';
import type { WeightsReference } from '../../networks/weights/load.ts';
import type { StepSource, Step } from '../../pipeline/graph.ts';
import type { GroupPixels } from '../../steps/images/group-pixels.ts';
import type { StepBuilder } from '../../steps/step-builder.ts';
import type { RunSettings } from '../../steps/training/train-network.ts';
import type { BatchLayout } from './batch-layout.ts';
import type { TrainingConfiguration } from './training.ts';

interface TrainingRunRequest {
  configuration: TrainingConfiguration;
  /** The step's other parameters. */
  design: Omit<RunSettings, keyof TrainingConfiguration> & { conditions: Condition[] };
  inputs: Record<'groups' | 'otherGroups', Step<GroupPixels | Float32Array>[]> & {
    weights: StepSource<WeightsReference>;
  };
  layout: BatchLayout;
  label: string;
  /** The project stores the weights of the runs up to this number. A head is small, so it is always stored. */
  persistentRunCount: number;
}

/** Returns the step that trains one run. */
export function planTrainingRun(build: StepBuilder, request: TrainingRunRequest): Step<TrainedNetwork[]> {
  const { configuration, design, inputs, layout, label, persistentRunCount } = request;
  const { canvas, sizes } = layout;
  const step = build.buildStep(
    'train-network',
    { ...configuration, ...design, canvas },
    { ...inputs, ...(sizes && { sizes }) },
  );
  const isPersistent = design.run <= persistentRunCount || configuration.trainable === 'head';
  return { ...step, label, method: { ...step.method, isPersistent } };
}
