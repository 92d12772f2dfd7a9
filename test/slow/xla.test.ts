// A network of each family on XLA's CPU plugin, against the CPU engine.
import { afterAll, expect, test } from 'vitest';
import { findDisagreements } from '../../bench/gpu/agreement.ts';
import { computeOnDevice } from '../../bench/gpu/compare.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { XLA_ON_CPU } from '../helpers/xla.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

test.for(['alexnet', 'vgg11', 'resnet18', 'densenet201', 'mobilenetv3-small', 'efficientnetv2-s', 'vit-b16'])(
  'logits, Grad-CAM and three training steps agree: %s',
  async (network) => {
    const expected = await computeOnDevice('cpu', [network]);
    const actual = await computeOnDevice('cuda', [network], { ...XLA_ON_CPU, LIKENESS_HOME: lab.home });
    expect(actual.values[`${network}: losses`]).toHaveLength(3);
    expect(findDisagreements(network, actual, expected)).toEqual([]);
  },
);
