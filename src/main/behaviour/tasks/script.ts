// A participant's plan in the pixels of one screen, which is all that the runner or a tracker's software needs.
import { convertVisualAngleToPixels, convertEccentricityToPixels } from '../../geometry/degrees.ts';
import { getCentralSquare, type Rectangle, type Size } from '../../geometry/placement.ts';
import { UserError } from '../../utils/errors.ts';
import type { TaskBlock, TaskDesign, TaskScreen } from './design.ts';
import { getTrialItem, type TaskChoice, type TaskItem, type SessionPlan } from './plan.ts';

export interface StimulusImageSpec extends Size {
  kind: 'shown';
  image: string;
  condition: string;
  boxes: TaskItem['boxes'];
  seed: number;
  square: boolean;
}

export interface NoiseMaskSpec extends Size {
  kind: 'noise';
  seed: number;
  number: number;
}

export interface PositionedImage<Image> {
  stimulus: Image;
  /** The position on the screen, in pixels. */
  bounds: Rectangle;
}

export interface ScriptedTrial extends Omit<TaskBlock, 'name'> {
  practice: boolean;
  category: string | null;
  image: PositionedImage<StimulusImageSpec>;
  mask: PositionedImage<NoiseMaskSpec> | null;
  /** Whether a break precedes the trial. */
  rest: boolean;
}

export interface TaskScript {
  design: TaskDesign;
  screen: TaskScreen;
  pixelsPerDegree: number;
  choices: (TaskChoice & PositionedImage<StimulusImageSpec | null>)[];
  trials: ScriptedTrial[];
}

const MAX_CHOICE_DEGREES = 4;

function centreRectangle(x: number, y: number, { width, height }: Size): Rectangle {
  return { left: Math.round(x - width / 2), top: Math.round(y - height / 2), width, height };
}

function assertOnScreen(
  { left, top, width, height }: Rectangle,
  screen: TaskScreen,
  subject: string,
  advice: string,
): void {
  if (left < 0 || top < 0 || left + width > screen.width || top + height > screen.height)
    throw new UserError(
      `${subject} would not fit on a screen ${screen.widthCm} cm wide, seen from ${screen.distanceCm} cm. ${advice}`,
    );
}

function computeDisplaySize({ square, imageDegrees }: TaskDesign, item: TaskItem, screen: TaskScreen): Size {
  const sourceSize = square ? getCentralSquare(item) : item;
  const width =
    imageDegrees === null
      ? sourceSize.width
      : Math.max(1, Math.round(convertVisualAngleToPixels(imageDegrees, screen)));
  return { width, height: Math.max(1, Math.round((sourceSize.height * width) / sourceSize.width)) };
}

function createIconSpec(image: string, { width, height }: Size): StimulusImageSpec {
  return { kind: 'shown', image, condition: 'colour', boxes: {}, seed: 0, square: true, width, height };
}

/** Positions `choices` clockwise from the left, so that the first half are on top. Two choices are left and right. */
function layOutChoiceRing(
  { ringDegrees }: TaskDesign,
  choices: TaskChoice[],
  screen: TaskScreen,
): TaskScript['choices'] {
  const radius = convertVisualAngleToPixels(ringDegrees, screen) / 2;
  const angleStep = (2 * Math.PI) / choices.length;
  // Squares of this size cannot overlap, whatever the angle between neighbours.
  const size = Math.round(
    Math.min(convertVisualAngleToPixels(MAX_CHOICE_DEGREES, screen), 1.4 * radius * Math.sin(angleStep / 2)),
  );
  return choices.map((choice, index) => {
    const angle = Math.PI + angleStep * (choices.length === 2 ? index : index + 0.5);
    const x = screen.width / 2 + radius * Math.cos(angle);
    const y = screen.height / 2 + radius * Math.sin(angle);
    const rectangle = centreRectangle(x, y, { width: size, height: size });
    assertOnScreen(rectangle, screen, 'The response ring', 'Make it smaller.');
    return {
      ...choice,
      bounds: rectangle,
      stimulus: choice.icon === null ? null : createIconSpec(choice.icon, rectangle),
    };
  });
}

export function buildTaskScript(design: TaskDesign, plan: SessionPlan, screen: TaskScreen): TaskScript {
  const { seed, square, breakEvery } = design;
  const sizes = plan.trials.map((trial) => computeDisplaySize(design, getTrialItem(plan, trial), screen));
  // One size of mask covers every image.
  const maskSize = sizes.reduce((a, b) => ({
    width: Math.max(a.width, b.width),
    height: Math.max(a.height, b.height),
  }));
  const eccentricityPixels = convertEccentricityToPixels(design.eccentricity, screen);
  let trialCountSinceBreak = 0;
  const trials = plan.trials.map((trial, trialIndex): ScriptedTrial => {
    const { id, path, boxes, category } = getTrialItem(plan, trial);
    const { imageMs, maskMs } = design.blocks[trial.block];
    const x = screen.width / 2 + { left: -eccentricityPixels, centre: 0, right: eccentricityPixels }[trial.side];
    const size = sizes[trialIndex];
    const y = screen.height / 2;
    assertOnScreen(
      centreRectangle(x, y, size),
      screen,
      path,
      'Make the images smaller, or bring them nearer the centre.',
    );
    const previousTrial = plan.trials[Math.max(0, trialIndex - 1)];
    const hasBreak =
      !trial.practice &&
      (previousTrial.practice || previousTrial.block !== trial.block || trialCountSinceBreak === breakEvery);
    trialCountSinceBreak = hasBreak ? 1 : trialCountSinceBreak + 1;
    const condition = design.conditions[trial.condition];
    return {
      practice: trial.practice,
      category,
      imageMs,
      maskMs,
      rest: hasBreak,
      image: {
        stimulus: { kind: 'shown', image: id, condition, boxes, seed, square, ...size },
        bounds: centreRectangle(x, y, size),
      },
      mask:
        maskMs > 0
          ? {
              stimulus: { kind: 'noise', seed, number: trial.mask, ...maskSize },
              bounds: centreRectangle(x, y, maskSize),
            }
          : null,
    };
  });
  const choices = layOutChoiceRing(design, plan.choices, screen);
  return { design, screen, pixelsPerDegree: convertVisualAngleToPixels(1, screen), choices, trials };
}
