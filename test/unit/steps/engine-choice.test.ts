import { expect, test } from 'vitest';
import { chooseDevice } from '../../../src/main/jobs/devices.ts';
import { getEngineKey } from '../../../src/main/steps/engine-choice.ts';
import { parseStudy, RECIPE_NAMES } from '../../../src/main/recipes/registry.ts';

test.for(RECIPE_NAMES)('a reduced precision selects CUDA, and is rejected on other devices: %s', (recipe) => {
  expect(parseStudy({ recipe })).toMatchObject({ device: 'auto', precision: null });
  expect(parseStudy({ recipe, precision: 'float32' }).device).toBe('auto');
  expect(parseStudy({ recipe, precision: 'bfloat16' }).device).toBe('cuda');
  expect(() => parseStudy({ recipe, precision: 'tf32', device: 'cpu' })).toThrow('"tf32" needs the device "cuda"');
});

test('two precisions never share a step’s key, and the default precision does not change the key', () => {
  const keys = ['float32', 'tf32', 'bfloat16'].map((precision) => getEngineKey({ device: 'cuda', precision }));
  expect(keys).toEqual(['cuda float32', 'cuda', 'cuda bfloat16']);
  expect(getEngineKey({ device: 'cpu', precision: 'float32' })).toBe('cpu');
  expect(getEngineKey({ device: 'auto', precision: null })).toBe('auto');
  expect(getEngineKey({ device: 'auto', precision: 'float32' })).toBe('auto float32');
});

test('auto leaves a job on the CPU if compiling would take longer', () => {
  const chooseForWorkload = (referenceSeconds, kindCount, cpu = {}) =>
    chooseDevice(
      { chosen: 'cuda', devices: [{ device: 'cpu', selfTest: 'passed', gigaflops: 150, ...cpu }] },
      { referenceSeconds, kindCount },
    );
  expect(chooseForWorkload(5, 3)).toBe('cpu');
  expect(chooseForWorkload(300, 3)).toBe('cuda');
  expect(chooseForWorkload(300, 40)).toBe('cpu');
  expect(chooseForWorkload(300, 3, { gigaflops: 3000 })).toBe('cpu');
  expect(chooseForWorkload(5, 3, { selfTest: null, gigaflops: null })).toBe('cuda');
});
