import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { getEngineEnvironment } from '../../src/main/engine/environment.ts';
import { SOFTWARE_VULKAN } from '../helpers/vulkan.ts';
import { root, TestWorkspace } from '../helpers/workspace.ts';
import { XLA_ON_CPU } from '../helpers/xla.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

function trainOnDevice(device: string, environment = {}) {
  const env = {
    ...process.env,
    ...getEngineEnvironment(device, 'float32'),
    ...environment,
    LIKENESS_HOME: workspace.home,
  };
  const args = ['--expose-gc', join(root, 'test/helpers/train-padded-batches.ts')];
  return JSON.parse(execFileSync(process.execPath, args, { env, encoding: 'utf8', stdio: 'pipe' }));
}

test('WebGPU and XLA train on padded batches as the CPU does', () => {
  const { values } = trainOnDevice('cpu');
  expect(values.filter(Number.isFinite)).toHaveLength(7);
  for (const [device, environment] of Object.entries({ webgpu: SOFTWARE_VULKAN, cuda: XLA_ON_CPU }))
    expect(trainOnDevice(device, environment)).toEqual({
      device,
      values: values.map((value) => expect.closeTo(value, 3)),
    });
});
