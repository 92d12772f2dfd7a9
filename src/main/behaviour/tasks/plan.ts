// Plans a participant's trials. A plan depends only on the design, its seed and the participant's number.
import { range } from 'es-toolkit';
import type { Rectangle, Size } from '../../geometry/placement.ts';
import { createSeededRandom } from '../../utils/random.ts';
import type { TaskDesign } from './design.ts';

export interface TaskItem extends Size {
  id: string;
  path: string;
  category: string | null;
  level: number | null;
  /** The boxes that the task's conditions use. */
  boxes: Record<string, Rectangle>;
}

export interface TaskChoice {
  category: string;
  label: string;
  key: string;
  /** An image's id. */
  icon: string | null;
}

/**
 * A task's stimuli. They are fixed by the first session, so that later changes to the project cannot break the
 * counterbalancing.
 */
export interface TaskStimuli {
  set: string;
  continuum: string | null;
  items: TaskItem[];
  practice: TaskItem[];
  /** On a continuum, the response for low levels comes first. */
  choices: TaskChoice[];
}

export interface PlannedTrial {
  practice: boolean;
  /** `item`, `condition` and `block` are indices into the items (or practice items), the conditions and the blocks. */
  item: number;
  condition: number;
  block: number;
  side: 'left' | 'right' | 'centre';
  mask: number;
}

/** @saved sittings.plan */
export interface SessionPlan {
  material: TaskStimuli;
  /** The choices with this participant's key assignment. */
  choices: TaskChoice[];
  trials: PlannedTrial[];
}

export const MASK_COUNT = 24;

type TrialAssignment = Pick<PlannedTrial, 'item' | 'condition' | 'block'> & { parity: number };

/** The result's parity alternates with `index`, and each position in a cycle gets both parities within two cycles. */
const computeParity = (index: number, cycleLength: number): number =>
  index + (cycleLength % 2 === 0 ? Math.floor(index / cycleLength) : 0);

/** Returns shuffled item indices grouped by category, so that round-robin assignment stratifies by category. */
export function getStratifiedOrder(items: Pick<TaskItem, 'category'>[], ...seed: (string | number)[]): number[][] {
  const random = createSeededRandom(...seed);
  return random
    .shuffle([...Map.groupBy(items.keys(), (itemIndex) => items[itemIndex].category).values()])
    .map((categoryItems) => random.shuffle(categoryItems));
}

/** Assigns each image to one block and one condition. The assignment rotates from one participant to the next. */
function assignToBlocks(
  { blocks, conditions, repeats, seed }: TaskDesign,
  items: TaskItem[],
  participantIndex: number,
): TrialAssignment[] {
  return getStratifiedOrder(items, seed, 'shares')
    .flat()
    .flatMap((itemIndex, orderIndex) => {
      const indexInBlock = Math.floor(orderIndex / blocks.length);
      const parity =
        computeParity(indexInBlock, conditions.length) +
        computeParity(participantIndex, blocks.length * conditions.length);
      return range(repeats).map((repeat) => ({
        item: itemIndex,
        block: (orderIndex + participantIndex) % blocks.length,
        condition: (indexInBlock + Math.floor(participantIndex / blocks.length)) % conditions.length,
        parity: parity + repeat,
      }));
    });
}

function assignToAllBlocks(
  { blocks, conditions, repeats }: TaskDesign,
  items: TaskItem[],
  participantIndex: number,
): TrialAssignment[] {
  return range(blocks.length).flatMap((block) =>
    range(conditions.length * items.length * repeats).map((index) => ({
      item: Math.floor(index / repeats) % items.length,
      condition: Math.floor(index / repeats / items.length),
      block,
      parity: index + block + participantIndex,
    })),
  );
}

/**
 * Returns the number of participants after which every image has been in every block and condition, or both key
 * mappings were used.
 */
export function getCounterbalancingPeriod({ paradigm, blocks, conditions }: TaskDesign): number {
  return paradigm === 'categorisation' ? blocks.length * conditions.length : 2;
}

/** `participantNumber` starts at 1. */
export function buildSessionPlan(design: TaskDesign, stimuli: TaskStimuli, participantNumber: number): SessionPlan {
  const { paradigm, blocks, conditions, practiceTrials, eccentricity, seed } = design;
  const participantIndex = participantNumber - 1;
  const random = createSeededRandom(seed, 'order', participantNumber);
  // The block order rotates once per counterbalancing period, so that it is not confounded with the images or the keys.
  const firstBlockIndex = design.rotateBlocks ? Math.floor(participantIndex / getCounterbalancingPeriod(design)) : 0;
  const blockOrder = range(blocks.length).map((index) => (firstBlockIndex + index) % blocks.length);
  const assignments = (paradigm === 'categorisation' ? assignToBlocks : assignToAllBlocks)(
    design,
    stimuli.items,
    participantIndex,
  );
  const [practiceOrder, parities] = [stimuli.practice.length, practiceTrials].map((count) =>
    random.shuffle(range(count)),
  );
  const practice = range(practiceTrials).map((index) => ({
    item: practiceOrder[index % practiceOrder.length],
    condition: index % conditions.length,
    block: blockOrder[Math.floor((index * blocks.length) / practiceTrials)],
    parity: parities[index],
  }));
  const main = blockOrder.flatMap((block) => random.shuffle(assignments.filter((trial) => trial.block === block)));
  const trials = [...practice, ...main].map(({ parity, ...trial }, trialIndex): PlannedTrial => ({
    ...trial,
    practice: trialIndex < practiceTrials,
    side: eccentricity === 0 ? 'centre' : parity % 2 === 0 ? 'left' : 'right',
    mask: random.below(MASK_COUNT),
  }));
  const { choices } = stimuli;
  const isSwapped = paradigm === 'forced-choice' && participantIndex % 2 === 1;
  return {
    material: stimuli,
    choices: isSwapped
      ? choices.toReversed().map((choice, index) => ({ ...choice, key: choices[index].key }))
      : choices,
    trials,
  };
}

export const getTrialItem = (
  { material: stimuli }: SessionPlan,
  { practice, item: itemIndex }: PlannedTrial,
): TaskItem => (practice ? stimuli.practice : stimuli.items)[itemIndex];
