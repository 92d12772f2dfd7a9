// Runs a session from its current trial to its end: instructions, trials, breaks and interruptions.
import { api, bridge, type TaskScript, type TrialOutcome } from '../api.ts';
import { formatPercent } from '../format.ts';
import { BitmapCache, loadChoiceIcons } from './bitmaps.ts';
import { measureRefreshInterval, presentPhase } from './frames.ts';
import { hideMessage, waitForKey, showMessage, type RunnerMessage } from './messages.ts';
import { formatKeyLabel, TrialPainter } from './painter.ts';
import { runTrial, type TrialContext } from './trial.ts';

const FEEDBACK_MS = 700;
/** The delay from the space bar to the first fixation cross, which lets the participant's hand return. */
const READY_MS = 500;

const waitForFrame = (): Promise<number> => new Promise(requestAnimationFrame);

function buildBreakMessage(
  { design, trials, choices }: TaskScript,
  trialIndex: number,
  isFirst: boolean,
): RunnerMessage {
  const keys =
    design.answerBy === 'keys'
      ? choices.map(({ key, label }) => `${formatKeyLabel(key)}: ${label}`).join('        ')
      : '';
  const mainTrialCount = trials.filter(({ practice }) => !practice).length;
  const completedCount = trialIndex - (trials.length - mainTrialCount);
  if (isFirst)
    return {
      text: design.instructions + (trials[trialIndex].practice ? '\n\nThe first trials are for practice.' : ''),
      keys,
    };
  if (completedCount === 0) return { text: 'That was the practice. Do you have any questions?', keys };
  return {
    text:
      completedCount > 0
        ? `${design.breakText}\n\n${completedCount} of ${mainTrialCount} trials are done.`
        : design.breakText,
    keys,
  };
}

/** Returns a signal that aborts on Escape, or when the window loses the keyboard focus or the pointer lock. */
function createInterruptionSignal(signal: AbortSignal): AbortSignal {
  const interruption = new AbortController();
  addEventListener('keydown', ({ key }) => key === 'Escape' && interruption.abort(), { signal });
  addEventListener('blur', () => interruption.abort(), { signal });
  document.addEventListener('pointerlockchange', () => document.pointerLockElement ?? interruption.abort(), { signal });
  return interruption.signal;
}

/** Offers to retry after an error, so that a response is not lost because the disk was briefly full. */
async function saveTrialWithRetry(sessionId: string, trialIndex: number, outcome: TrialOutcome): Promise<void> {
  for (;;) {
    try {
      return await api.taskSessions.saveTrial({ id: sessionId, position: trialIndex, outcome });
    } catch (error) {
      showMessage({
        text: `This trial could not be saved. Please fetch the experimenter.\n\n${(error as Error).message}`,
        hint: 'R tries again. Q stops.',
      });
      if ((await waitForKey('r', 'q')) === 'q') throw error;
      hideMessage();
    }
  }
}

interface SessionState {
  id: string | null;
  /** The index of the next trial. */
  position: number;
  isResumed: boolean;
}

/** Runs consecutive trials up to the next break. Returns whether they were interrupted. */
async function runTrialsUntilBreak(context: TrialContext, state: SessionState): Promise<boolean> {
  const { script, painter, bitmaps, refreshMs } = context;
  const { design, screen, trials } = script;
  const { synchronised } = await bridge.listDisplays();
  const listenerController = new AbortController();
  const interruption = createInterruptionSignal(listenerController.signal);
  let time = await waitForFrame();
  const presentScreen = async (ms: number, draw: () => void): Promise<void> => {
    draw();
    document.body.dataset.showing = 'blank';
    ({ time } = await presentPhase({ ms, begin: () => undefined }, time, waitForFrame, refreshMs));
  };
  await presentScreen(READY_MS, () => painter.drawBlank());
  do {
    const trial = trials[state.position];
    const result = await runTrial(context, trial, time, interruption);
    time = result.time;
    if (!result.outcome) break;
    const outcome = {
      ...result.outcome,
      hz: Number((1000 / refreshMs).toFixed(2)),
      screen,
      synchronised,
      resumed: state.isResumed,
    };
    const saving = { isOver: state.id === null };
    const saved =
      state.id === null
        ? null
        : saveTrialWithRetry(state.id, state.position, outcome).finally(() => (saving.isOver = true));
    if (trial.practice && design.feedback && design.paradigm === 'categorisation') {
      const correctLabel = script.choices.find(({ category }) => category === trial.category)?.label ?? '';
      await presentScreen(FEEDBACK_MS, () =>
        painter.drawFeedback(outcome.response === trial.category ? `✓ ${correctLabel}` : `✗ ${correctLabel}`),
      );
    }
    await presentScreen(design.blankMs, () => painter.drawBlank());
    // The next trial waits, for an integer number of frames, until this one has been saved.
    while (!saving.isOver) time = await waitForFrame();
    await saved;
    state.position += 1;
    state.isResumed = false;
  } while (!interruption.aborted && trials.at(state.position)?.rest === false && bitmaps.has(trials[state.position]));
  listenerController.abort();
  painter.drawBlank();
  return interruption.aborted;
}

export async function runTaskSession(
  canvas: HTMLCanvasElement,
  script: TaskScript,
  sessionId: string | null,
  completedCount: number,
): Promise<void> {
  const { design, trials } = script;
  const painter = new TrialPainter(canvas.getContext('2d', { alpha: false }) as CanvasRenderingContext2D, script);
  const bitmaps = new BitmapCache();
  const icons = await loadChoiceIcons(script);
  const state: SessionState = { id: sessionId, position: completedCount, isResumed: completedCount > 0 };
  painter.drawBlank();
  let refreshMs: number | undefined;
  let isInterrupted = false;
  while (state.position < trials.length) {
    const message = {
      ...buildBreakMessage(script, state.position, refreshMs === undefined),
      ...(isInterrupted && { text: 'Paused.' }),
    };
    const showProgress = (fraction: number): void =>
      showMessage({ ...message, hint: `Getting ready… ${formatPercent(fraction)}` }, 'loading');
    showProgress(0);
    await bitmaps.load(trials.slice(state.position), showProgress);
    refreshMs ??= await measureRefreshInterval(waitForFrame);
    const stopHint = isInterrupted ? ' Q stops: the session can be continued later.' : '';
    showMessage({ ...message, hint: `Press the space bar to go on.${stopHint}` });
    const key: string = await waitForKey(' ', isInterrupted ? 'q' : 'escape');
    if (key === 'q') return;
    isInterrupted = key === 'escape';
    if (isInterrupted) continue;
    hideMessage();
    if (design.answerBy === 'mouse' && !document.pointerLockElement) await canvas.requestPointerLock();
    isInterrupted = await runTrialsUntilBreak({ script, painter, bitmaps, icons, waitForFrame, refreshMs }, state);
    state.isResumed = isInterrupted;
  }
  showMessage({ text: design.endText, hint: 'The space bar closes this window.' }, 'end');
  await waitForKey(' ', 'escape');
}
