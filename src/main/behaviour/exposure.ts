// An experiment may have a long-exposure block, to record gaze, and a short-exposure block, to record responses.
import { median } from '../statistics/descriptive.ts';

export interface TrialExposure {
  participant: string;
  block: string | null;
  shownMs: number | null;
}

/** Gaze rarely reaches an image that is shown for less than this. */
const SHORT_EXPOSURE_MS = 300;

export const isShortExposure = (shownMs: number): boolean => shownMs < SHORT_EXPOSURE_MS;

const ORIGINAL_CONDITION = 'colour';
const CONDITION_SUFFIX = /@((?:grey|invert|blur-|noise-|contrast-|cover-|only-)[^@]*)$/;

/** Trials in a manipulated condition form a separate block, such as "brief@blur-4". */
export const formatBlockLabel = (block: string, condition: string): string =>
  condition === ORIGINAL_CONDITION ? block : `${block}@${condition}`;

export const parseBlockCondition = (label: string | null): string =>
  CONDITION_SUFFIX.exec(label ?? '')?.[1] ?? ORIGINAL_CONDITION;

/**
 * Returns the trials of block `blockName` or, if that is null, of the blocks with `requestedExposure` if there are any.
 * A block of manipulated images is no evidence about the originals, so it is selected only by name.
 */
export function selectBlockTrials<Trial extends TrialExposure>(
  allTrials: Trial[],
  blockName: string | null,
  requestedExposure: 'long' | 'brief',
): Trial[] {
  if (blockName !== null) return allTrials.filter(({ block }) => block === blockName);
  const trials = allTrials.filter(({ block }) => parseBlockCondition(block) === ORIGINAL_CONDITION);
  // The order of the blocks may differ between participants.
  const blocks = Map.groupBy(trials, ({ participant, block }) => `${participant}\n${block}`).values();
  const isShortBlock = (blockTrials: Trial[]): boolean =>
    isShortExposure(median(blockTrials.map(({ shownMs }) => shownMs ?? NaN)));
  const matchingTrials = new Set(
    [...blocks].filter((blockTrials) => isShortBlock(blockTrials) === (requestedExposure === 'brief')).flat(),
  );
  return matchingTrials.size > 0 ? trials.filter((trial) => matchingTrials.has(trial)) : trials;
}
