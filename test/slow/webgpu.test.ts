// Compares WebGPU on software Vulkan, and TensorFlow's ops without oneDNN, with the default CPU engine.
import { beforeAll, expect, test } from 'vitest';
import { computeOnDevice, computeRelativeErrors, SMALL_GROUPS } from '../../bench/gpu/compare.ts';
import { SOFTWARE_VULKAN } from '../helpers/vulkan.ts';

let cpuResults;
beforeAll(async () => void (cpuResults = await computeOnDevice('cpu', SMALL_GROUPS)));

function expectSameAsCpu(results) {
  const errors = Object.entries(computeRelativeErrors(results, cpuResults));
  expect(errors.length).toBeGreaterThan(130);
  expect(errors.filter(([, error]) => !(error < 1e-4))).toEqual([]);
}

test('WebGPU matches the CPU for every layer, a small network, and a matrix larger than its buffer limit', async () => {
  const results = await computeOnDevice('webgpu', SMALL_GROUPS, SOFTWARE_VULKAN);
  expect(results.device).toBe('webgpu');
  expect(results.maxTensorElementCount).toBeLessThan(4096 * 9216);
  expectSameAsCpu(results);
});

test('TensorFlow’s ops without oneDNN match the default CPU engine', async () => {
  expectSameAsCpu(await computeOnDevice('cpu', SMALL_GROUPS, { TF_ENABLE_ONEDNN_OPTS: '0' }));
});
