// A study is out of date if planning it again gives different step keys. To distinguish changed data from a changed
// method, a saved study is first planned with the method revision that it was saved with.
import { METRICS } from '../metrics/registry.ts';
import { STEPS, type StepName } from './registry.ts';

/** Set it to `METHOD_REVISION` + 1 in a release that changes a step's version, or a planner's output. */
const STEP_REVISION = 3;

/** Adding a metric also starts a revision. */
export const METHOD_REVISION = Math.max(
  STEP_REVISION,
  ...Object.values(METRICS).map(({ firstRevision = 1 }) => firstRevision),
);

/** Passed to a planner with a study's options. `methodRevision` defaults to the current revision. */
export interface WithMethodRevision {
  methodRevision?: number;
}

/** By revision, the versions of the steps that have changed since. */
const EARLIER_VERSIONS: Partial<Record<number, Partial<Record<StepName, number>>>> = {
  1: {
    compare: 2,
    'similarity-splits': 1,
    behaviour: 1,
    'trade-off': 1,
    'time-course': 1,
    'region-indices': 1,
    'gaze-sums': 1,
    'metric-scores': 1,
    'metric-summary': 1,
    consistency: 1,
  },
  2: { consistency: 2 },
};

/** The steps that only earlier revisions plan. Their Slurm submissions name these, and can still be collected. */
export const REMOVED_STEP_NAMES = ['near-copies'];

export function getStepVersion(task: StepName, methodRevision: number): number {
  return EARLIER_VERSIONS[methodRevision]?.[task] ?? STEPS[task].version;
}

/** A manifest without `methodRevision` is of revision 1. */
export function getSavedRevision({ methodRevision = 1 }: WithMethodRevision): number {
  return methodRevision;
}
