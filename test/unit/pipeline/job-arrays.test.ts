import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { planJobArrays } from '../../../src/main/pipeline/slurm/job-arrays.ts';
import { listStepInputs } from '../../../src/main/pipeline/graph.ts';

let stepCount = 0;
const createStep = (engine: boolean, cost: number, from = []) => ({
  key: String(stepCount++),
  task: '',
  method: { engine, cost },
  inputs: { from },
});

test('every step is in one task, after its inputs, with steps of the same worker type, and within the cluster’s limit', () => {
  const nodeArbitrary = fc.record({
    engine: fc.boolean(),
    cost: fc.constantFrom(0.2, 4, 200),
    from: fc.array(fc.nat(), { maxLength: 3 }),
  });
  const limitsArbitrary = fc.record({
    tasks: fc.option(fc.integer({ min: 1, max: 9 }), { nil: undefined }),
    maxTaskCount: fc.integer({ min: 1, max: 5 }),
  });
  fc.assert(
    fc.property(fc.array(nodeArbitrary, { maxLength: 60, size: 'max' }), limitsArbitrary, (nodes, limits) => {
      const steps = [];
      for (const { engine, cost, from } of nodes)
        steps.push(createStep(engine, cost, steps.length > 0 ? from.map((index) => steps[index % steps.length]) : []));
      const scheduledSteps = [];
      for (const { engine, tasks } of planJobArrays(steps, limits)) {
        expect(tasks.length).toBeLessThanOrEqual(limits.maxTaskCount);
        for (const task of tasks)
          for (const [index, step] of task.entries()) {
            expect(step.method.engine).toBe(engine);
            expect(
              listStepInputs(step).filter((input) => ![...scheduledSteps, ...task.slice(0, index)].includes(input)),
            ).toEqual([]);
          }
        scheduledSteps.push(...tasks.flat());
      }
      expect(scheduledSteps.map(({ key }) => key).sort()).toEqual(steps.map(({ key }) => key).sort());
    }),
  );
});

test('cheap steps share a task, and each trained network has a separate task that includes its saliency step', () => {
  const pixels = range(30).map(() => createStep(false, 2));
  const features = pixels.map((input) => createStep(true, 4, [input]));
  const networks = range(20).map(() => createStep(true, 200, features));
  const maps = networks.map((input) => createStep(true, 4, [input]));
  const steps = [...pixels, ...features, ...networks, ...maps, createStep(false, 4, maps)];
  expect(planJobArrays(steps, { maxTaskCount: 1001 }).map(({ tasks }) => tasks.map(({ length }) => length))).toEqual([
    [30],
    [30],
    range(20).map(() => 2),
    [1],
  ]);
});
