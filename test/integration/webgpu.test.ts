// WebGPU on software Vulkan. slow/webgpu.test.ts compares every layer with the CPU.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { computeOnDevice, computeRelativeErrors } from '../../bench/gpu/compare.ts';
import { root } from '../helpers/workspace.ts';
import { SOFTWARE_VULKAN } from '../helpers/vulkan.ts';

test('WebGPU matches the CPU for a small network', async () => {
  const results = await computeOnDevice('webgpu', ['small'], SOFTWARE_VULKAN);
  expect(results.device).toBe('webgpu');
  const errors = Object.entries(computeRelativeErrors(results, await computeOnDevice('cpu', ['small'])));
  expect(errors.length).toBeGreaterThan(15);
  expect(errors.filter(([, error]) => !(error < 1e-4))).toEqual([]);
});

test.each([
  [
    'a layer past the buffer limit',
    'kernels.convolve(tf.ones([1, 1024, 1024, 1]), tf.ones([1, 1, 1, 64]), window)',
    /needs 256 MiB in one buffer, and this GPU allows 128/,
  ],
  ['a shader that does not compile', 'runElementwise([4], {}, "return nonsense;").add(1)', /WebGPU failed/],
])('%s throws an error instead of returning zeros', (_, expression, message) => {
  const buildImportExpression = (path: string) =>
    `await import(${JSON.stringify(join(root, 'src/main/engine', path))})`;
  const script = `
    const { kernels } = ${buildImportExpression('device.ts')}, { tf, computeTensorValues } = ${buildImportExpression('tensorflow.ts')}, { runElementwise } = ${buildImportExpression('webgpu/shaders.ts')};
    const window = { size: 1, stride: 1, pad: [[0, 0], [0, 0]], depthwise: false };
    console.log(await computeTensorValues(() => ${expression}).catch((error) => error.message));
    process.exit();`;
  const env = { ...process.env, ...SOFTWARE_VULKAN, LIKENESS_ENGINE: 'webgpu' };
  expect(
    execFileSync(process.execPath, ['--input-type=module', '-e', script], { env, encoding: 'utf8', stdio: 'pipe' }),
  ).toMatch(message);
});
