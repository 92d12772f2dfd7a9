// Divides steps into job arrays. Each array waits in the queue and each task starts the engine, so both counts are kept low.
import { sum } from '../../statistics/descriptive.ts';
import { computeStepDepths, listStepInputs, type Step } from '../graph.ts';

/** An array's tasks are independent of each other, and depend only on earlier arrays. */
export interface JobArray {
  engine: boolean;
  tasks: Step[][];
}

export interface JobArrayOptions {
  /** The number of tasks in each array. By default it follows from the steps' total cost. */
  tasks?: number;
  /** The cluster's limit for one array. */
  maxTaskCount: number;
}

/** The cost of training one full network. */
const TARGET_TASK_COST = 200;
/** Clusters also limit how many jobs one user may queue. */
const DEFAULT_MAX_TASK_COUNT = 250;
/** A task's cost may grow by this factor to save one array. */
const MAX_TASK_GROWTH = 1.5;

const sumCosts = (steps: Step[]): number => sum(steps.map(({ method }) => method.cost));

function groupByRank<Item>(items: Item[], getRank: (item: Item) => number): Item[][] {
  return [...Map.groupBy(items, getRank)].sort(([a], [b]) => a - b).map(([, group]) => group);
}

/** Alternates phases of steps without and with the engine, each step as early as possible, so that only the latter hold a GPU. */
function splitIntoPhases(steps: Step[]): Step[][] {
  const phaseByKey = new Map<string, number>();
  for (const step of steps) {
    const earliest = Math.max(0, ...listStepInputs(step).map(({ key }) => phaseByKey.get(key) ?? 0));
    phaseByKey.set(step.key, earliest + ((earliest + Number(step.method.engine)) % 2));
  }
  return groupByRank(steps, ({ key }) => phaseByKey.get(key) ?? 0);
}

/** Returns the sets of steps that must share a task, because one reads another's output. Each set keeps the order of `steps`. */
function findConnectedComponents(steps: Step[]): Step[][] {
  const components = new Map(steps.map(({ key }) => [key, [key]]));
  for (const step of steps) {
    for (const input of listStepInputs(step)) {
      const component = components.get(step.key);
      const inputComponent = components.get(input.key);
      if (!component || !inputComponent || component === inputComponent) continue;
      const [smaller, larger] =
        component.length < inputComponent.length ? [component, inputComponent] : [inputComponent, component];
      for (const key of smaller) components.set(key, larger).get(key)?.push(key);
    }
  }
  return [...Map.groupBy(steps, ({ key }) => components.get(key)).values()];
}

/** Starts a new array where the next level of steps would connect many steps that could run in parallel. */
function splitIntoArrays(phase: Step[], taskCost: number): Step[][] {
  const depths = computeStepDepths(phase);
  const computeMaxComponentCost = (steps: Step[]): number =>
    findConnectedComponents(steps).reduce((maxCost, members) => Math.max(maxCost, sumCosts(members)), 0);
  const arrays: Step[][] = [];
  for (const level of groupByRank(phase, ({ key }) => depths.get(key) ?? 0)) {
    const last = arrays.at(-1);
    const joined = last?.concat(level);
    if (
      last &&
      joined &&
      computeMaxComponentCost(joined) <=
        MAX_TASK_GROWTH * Math.max(taskCost, computeMaxComponentCost(last), computeMaxComponentCost(level))
    )
      arrays[arrays.length - 1] = joined;
    else arrays.push(level);
  }
  return arrays;
}

/** Adjacent steps stay in one task, because they mostly use the same network. */
function partitionIntoTasks(steps: Step[], taskCount: number): Step[][] {
  const total = sumCosts(steps);
  let precedingCost = 0;
  return groupByRank(findConnectedComponents(steps), (members) => {
    const middle = precedingCost + sumCosts(members) / 2;
    precedingCost += sumCosts(members);
    return Math.floor((taskCount * middle) / total);
  }).map((components) => components.flat());
}

/** `steps` must be in topological order, and so is the result. */
export function planJobArrays(steps: Step[], { tasks: taskCount, maxTaskCount }: JobArrayOptions): JobArray[] {
  return splitIntoPhases(steps)
    .flatMap((phase) => splitIntoArrays(phase, taskCount ? sumCosts(phase) / taskCount : TARGET_TASK_COST))
    .map((members) => {
      const requestedCount =
        taskCount ?? Math.min(DEFAULT_MAX_TASK_COUNT, Math.ceil(sumCosts(members) / TARGET_TASK_COST));
      return {
        engine: members[0].method.engine,
        tasks: partitionIntoTasks(members, Math.min(requestedCount, maxTaskCount)),
      };
    });
}
