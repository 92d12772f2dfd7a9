// Every function that a worker can run.
import * as behaviourTasks from '../behaviour/worker-tasks.ts';
import * as engineTasks from '../engine/worker-tasks.ts';
import * as gazeTasks from '../gaze/worker-tasks.ts';
import * as manipulationsTasks from '../manipulations/worker-tasks.ts';
import * as networksTasks from '../networks/worker-tasks.ts';
import * as projectTasks from '../project/worker-tasks.ts';
import * as reportsTasks from '../reports/worker-tasks.ts';
import * as importedMapTasks from '../saliency/imported/worker-tasks.ts';
import * as demoTasks from '../services/demo/worker-tasks.ts';
import * as networkServiceTasks from '../services/networks/worker-tasks.ts';
import * as stimuliTasks from '../stimuli/worker-tasks.ts';
import { STEPS } from '../steps/registry.ts';
import type { WorkerTask } from '../utils/worker-task.ts';

const TASK_MODULES: Record<string, WorkerTask>[] = [
  behaviourTasks,
  engineTasks,
  gazeTasks,
  manipulationsTasks,
  networksTasks,
  projectTasks,
  reportsTasks,
  importedMapTasks,
  demoTasks,
  networkServiceTasks,
  stimuliTasks,
];

export const WORKER_TASKS: Record<string, Omit<WorkerTask, 'name'>> = {
  ...Object.fromEntries(TASK_MODULES.flatMap((module) => Object.values(module).map((task) => [task.name, task]))),
  ...STEPS,
};
