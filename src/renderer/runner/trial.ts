// Runs one trial, from the fixation cross to the response.
import type { TaskScript, TrialOutcome } from '../api.ts';
import type { BitmapCache } from './bitmaps.ts';
import { presentPhase, type FrameClock, type TrialPhase } from './frames.ts';
import { findChoiceAtPoint, type TrialPainter, type Point } from './painter.ts';

export interface TrialContext {
  script: TaskScript;
  painter: TrialPainter;
  bitmaps: BitmapCache;
  icons: (ImageBitmap | null)[];
  waitForFrame: FrameClock;
  refreshMs: number;
}

type TrialResponse = Pick<TrialOutcome, 'response' | 'responseMs'>;

/** Key responses are accepted from the image's onset, and mouse responses from the onset of the response ring. */
function listenForResponse(
  { script }: TrialContext,
  signal: AbortSignal,
): { responseOnset: number; answer: TrialResponse | null; pointer: Point } {
  const { screen, choices, design } = script;
  const state = {
    responseOnset: Infinity,
    answer: null as TrialResponse | null,
    pointer: [screen.width / 2, screen.height / 2] as Point,
  };
  const recordResponse = (choice: { category: string } | undefined, { timeStamp }: Event): void => {
    if (choice && timeStamp >= state.responseOnset)
      state.answer ??= { response: choice.category, responseMs: Number((timeStamp - state.responseOnset).toFixed(1)) };
  };
  const handleKeyDown = (event: KeyboardEvent): void => {
    // A key that is still held down from the previous trial does not count as a response.
    if (!event.repeat)
      recordResponse(
        choices.find(({ key }) => key === event.key.toLowerCase()),
        event,
      );
  };
  const handleMouseMove = ({ movementX, movementY, timeStamp }: MouseEvent): void => {
    const moveCoordinate = (coordinate: number, movement: number, length: number): number =>
      Math.max(0, Math.min(length, coordinate + movement * devicePixelRatio));
    if (timeStamp >= state.responseOnset)
      state.pointer = [
        moveCoordinate(state.pointer[0], movementX, screen.width),
        moveCoordinate(state.pointer[1], movementY, screen.height),
      ];
  };
  if (design.answerBy === 'keys') addEventListener('keydown', handleKeyDown, { signal });
  else {
    addEventListener('mousemove', handleMouseMove, { signal });
    addEventListener('mousedown', (event) => recordResponse(findChoiceAtPoint(script, state.pointer), event), {
      signal,
    });
  }
  return state;
}

/** Starts the trial in the frame at `time`. `outcome` is null if the trial was interrupted before the response. */
export async function runTrial(
  context: TrialContext,
  { image, mask, imageMs, maskMs }: TaskScript['trials'][number],
  time: number,
  interruption: AbortSignal,
): Promise<{ outcome: (TrialResponse & Pick<TrialOutcome, 'timing'>) | null; time: number }> {
  const { script, painter, bitmaps, icons, waitForFrame, refreshMs } = context;
  const { crossMs, answerMs, answerBy } = script.design;
  const listenerController = new AbortController();
  const state = listenForResponse(context, listenerController.signal);
  const isStopped = (): boolean => interruption.aborted;
  const isAnswered = (): boolean => isStopped() || state.answer !== null;
  let drawnPointer: Point | null = null;
  const drawChoices = (): void =>
    painter.drawChoices(icons, (drawnPointer = answerBy === 'mouse' ? state.pointer : null));

  const phases: Record<keyof TrialOutcome['timing'], TrialPhase> = {
    cross: { ms: crossMs, begin: () => painter.drawCross(), isOver: isStopped },
    image: {
      ms: imageMs ?? answerMs,
      begin: (onset) => {
        painter.drawImage(bitmaps.get(image.stimulus), image.bounds, true);
        if (answerBy === 'keys') state.responseOnset = onset;
      },
      isOver: imageMs === null ? isAnswered : isStopped,
    },
    mask: {
      ms: maskMs,
      begin: () => mask && painter.drawImage(bitmaps.get(mask.stimulus), mask.bounds, false),
      isOver: isStopped,
    },
    answer: {
      ms: imageMs === null ? 0 : answerMs,
      begin: (onset) => {
        state.responseOnset = Math.min(state.responseOnset, onset);
        drawChoices();
      },
      isOver: () => {
        if (drawnPointer && drawnPointer !== state.pointer) drawChoices();
        return isAnswered();
      },
    },
  };

  const timing: TrialOutcome['timing'] = {};
  for (const [name, phase] of Object.entries(phases) as [keyof typeof phases, TrialPhase][]) {
    const begin = (onset: number): void => {
      phase.begin(onset);
      document.body.dataset.showing = name;
    };
    const result = await presentPhase({ ...phase, begin }, time, waitForFrame, refreshMs);
    const endsOnResponse = name === 'answer' || (name === 'image' && imageMs === null);
    if (result.timing) timing[name] = endsOnResponse ? { ...result.timing, planned: null } : result.timing;
    time = result.time;
  }
  listenerController.abort();
  const isInterrupted = isStopped() && state.answer === null;
  return { outcome: isInterrupted ? null : { response: null, responseMs: null, ...state.answer, timing }, time };
}
