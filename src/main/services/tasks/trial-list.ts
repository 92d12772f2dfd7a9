// A participant's trials as a table for Experiment Builder and PsychoPy.
import { getTrialItem, type TaskItem } from '../../behaviour/tasks/plan.ts';
import type { TaskScript, StimulusImageSpec, NoiseMaskSpec } from '../../behaviour/tasks/script.ts';
import { LIST_VARIABLES, formatPlacementVariable, formatScreenVariable } from '../../gaze/trials/list-conventions.ts';
import { getCentralSquare, type Rectangle } from '../../geometry/placement.ts';
import { formatBlockLabel } from '../../behaviour/exposure.ts';
import type { TaskSession } from '../../project/repositories/task-sessions.ts';
import { ID_PREFIX } from '../../stimuli/image-names.ts';
import type { CsvCell } from '../../io/tables/write-csv.ts';

export type ListRow = Record<string, CsvCell>;
export type FileNamer = (stimulus: StimulusImageSpec | NoiseMaskSpec) => string;

/** Escapes a leading bracket, because PsychoPy evaluates a cell in square brackets as Python. */
const escapeCell = (cell: string): string => (cell.startsWith('[') ? `'${cell}` : cell);

/** Returns the screen rectangle of the full image. If `isCropped`, `bounds` is the rectangle of its central square. */
function computeFullImageBounds(bounds: Rectangle, item: TaskItem, isCropped: boolean): Rectangle {
  if (!isCropped) return bounds;
  const square = getCentralSquare(item);
  const scaleLength = (length: number): number => Number(((length * bounds.width) / square.width).toFixed(2));
  const shiftEdge = (edge: number, length: number): number => Number((edge - scaleLength(length)).toFixed(2));
  return {
    left: shiftEdge(bounds.left, square.left),
    top: shiftEdge(bounds.top, square.top),
    width: scaleLength(item.width),
    height: scaleLength(item.height),
  };
}

/**
 * Returns the position columns, in pixels. `left` and `top` are for Experiment Builder, measured from the screen's top
 * left corner. `x` and `y` are for PsychoPy: the centre, measured from the screen's centre with y pointing up.
 */
function buildPositionColumns(
  prefix: string,
  { left, top, width, height }: Rectangle,
  { screen }: TaskScript,
): ListRow {
  const x = left + (width - screen.width) / 2;
  const y = (screen.height - height) / 2 - top;
  return Object.fromEntries(
    Object.entries({ left, top, width, height, x, y }).map(([name, value]) => [`${prefix}_${name}`, value]),
  );
}

/** Returns one row per trial. No cell is empty, because Experiment Builder types each column. A time of 0 means no limit. */
export function buildTrialList({ design, plan }: TaskSession, script: TaskScript, getFileName: FileNamer): ListRow[] {
  const anyMask = script.trials.find(({ mask }) => mask)?.mask;
  const keyColumns =
    design.answerBy === 'keys'
      ? script.choices.map(({ key, category }) => [`key_${key}`, escapeCell(category)] as const)
      : [];
  return script.trials.map(({ image, mask, imageMs, maskMs, practice, rest }, position) => {
    const trial = plan.trials[position];
    const item = getTrialItem(plan, trial);
    const trialMask = mask ?? anyMask;
    return {
      trial_number: position + 1,
      rest_before: Number(rest),
      cross_ms: design.crossMs,
      image_file: getFileName(image.stimulus),
      ...buildPositionColumns('image', image.bounds, script),
      image_ms: imageMs ?? 0,
      ...(trialMask && {
        mask_file: getFileName(trialMask.stimulus),
        ...buildPositionColumns('mask', trialMask.bounds, script),
        mask_ms: maskMs,
      }),
      answer_ms: design.answerMs ?? 0,
      blank_ms: design.blankMs,
      ...Object.fromEntries(keyColumns),
      source_image: escapeCell(item.path),
      ...(item.level === null ? { true_category: escapeCell(item.category ?? '') } : { level: item.level }),
      [LIST_VARIABLES.image]: ID_PREFIX + item.id,
      [LIST_VARIABLES.placement]: formatPlacementVariable(computeFullImageBounds(image.bounds, item, design.square)),
      [LIST_VARIABLES.screen]: formatScreenVariable(script.screen),
      [LIST_VARIABLES.block]: escapeCell(formatBlockLabel(design.blocks[trial.block].name, image.stimulus.condition)),
      [LIST_VARIABLES.practice]: Number(practice),
    };
  });
}

export function buildResponseList(script: TaskScript, getFileName: FileNamer): ListRow[] {
  return script.choices.map(({ category, label, stimulus, bounds }) => ({
    answer: escapeCell(category),
    answer_label: escapeCell(label),
    ...(stimulus && { answer_file: getFileName(stimulus) }),
    ...buildPositionColumns('answer', bounds, script),
  }));
}
