// Frame timing in display refreshes. This module does not use the DOM, so a simulated display can drive it.
import type { TrialOutcome } from '../../main/api/router.ts';

/** Resolves at the start of the next frame, with its time in ms. Anything drawn immediately appears in that frame. */
export type FrameClock = () => Promise<number>;

const MEASURED_FRAME_COUNT = 90;

/** Returns the refresh interval in ms. Missed refreshes are excluded, so that a busy computer does not look like a slower display. */
export async function measureRefreshInterval(waitForFrame: FrameClock): Promise<number> {
  const times: number[] = [];
  while (times.length <= MEASURED_FRAME_COUNT) times.push(await waitForFrame());
  const intervals = times.slice(1).map((time, index) => time - times[index]);
  const singleRefreshMs = intervals.toSorted((a, b) => a - b)[Math.floor(MEASURED_FRAME_COUNT / 5)];
  const singleRefreshIntervals = intervals.filter((interval) => Math.round(interval / singleRefreshMs) === 1);
  return singleRefreshIntervals.reduce((total, interval) => total + interval) / singleRefreshIntervals.length;
}

/** Rounds `ms` to the nearest number of frames. A non-zero duration gets at least one frame. */
export const computeFrameCount = (ms: number, refreshMs: number): number =>
  ms === 0 ? 0 : Math.max(1, Math.round(ms / refreshMs));

export interface TrialPhase {
  /** The duration, or null for no limit. */
  ms: number | null;
  /** Called in the phase's first frame. */
  begin: (time: number) => void;
  /** Returns whether the phase ends early. Called before the first frame and in every later frame. */
  isOver?: () => boolean;
}

export type PhaseTiming = NonNullable<TrialOutcome['timing']['image']>;

/**
 * Presents `phase` from the frame at `time`, and returns in the first frame after it. Missed refreshes count toward
 * its duration, so that a late frame in the middle of the phase does not lengthen it.
 */
export async function presentPhase(
  phase: TrialPhase,
  time: number,
  waitForFrame: FrameClock,
  refreshMs: number,
): Promise<{ timing: PhaseTiming | null; time: number }> {
  const plannedFrameCount = phase.ms === null ? null : computeFrameCount(phase.ms, refreshMs);
  if (plannedFrameCount === 0 || phase.isOver?.()) return { timing: null, time };
  phase.begin(time);
  let now = time;
  let frameCount = 0;
  let drawnFrameCount = 0;
  do {
    const nextTime = await waitForFrame();
    const refreshCount = Math.round((nextTime - now) / refreshMs);
    // A second callback within one refresh does not present a new frame.
    if (refreshCount === 0) continue;
    now = nextTime;
    frameCount += refreshCount;
    drawnFrameCount += 1;
  } while (frameCount < (plannedFrameCount ?? Infinity) && (frameCount === 0 || !phase.isOver?.()));
  return {
    timing: {
      planned: plannedFrameCount,
      frames: frameCount,
      ms: Number((now - time).toFixed(1)),
      dropped: frameCount - drawnFrameCount,
    },
    time: now,
  };
}
