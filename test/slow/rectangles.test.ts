// integration/rectangles.test.ts has the quick cases.
import { afterAll, test } from 'vitest';
import { RECTANGLE_NETWORKS } from '../../bench/gpu/rectangle-cases.ts';
import { expectPlantedFeatureIsFound } from '../helpers/planted-feature.ts';
import { expectRectanglesToMatchPyTorch } from '../helpers/rectangles.ts';
import { SOFTWARE_VULKAN } from '../helpers/vulkan.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { XLA_ON_CPU } from '../helpers/xla.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

test.for(Object.keys(RECTANGLE_NETWORKS))('%s equals PyTorch on rectangles, on the CPU', (network) =>
  expectRectanglesToMatchPyTorch('cpu', [network]),
);

test.for(['demo-net', 'resnet18'])('%s equals PyTorch on rectangles, on WebGPU', (network) =>
  expectRectanglesToMatchPyTorch('webgpu', [network], SOFTWARE_VULKAN),
);

test('demo-net equals PyTorch on rectangles, on XLA', () =>
  expectRectanglesToMatchPyTorch('cuda', ['demo-net'], { ...XLA_ON_CPU, LIKENESS_HOME: workspace.home }));

test.for(['alexnet', 'vit-b16'])('Grad-CAM of %s finds a feature in every corner of a padded image', (network) =>
  expectPlantedFeatureIsFound(network),
);
