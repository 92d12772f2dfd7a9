import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { loadModel } from '../../src/main/networks/weights/load.ts';
import expected from '../reference/oracles/expected.json';
import { TestWorkspace } from '../helpers/workspace.ts';
import { ensureWeights } from '../helpers/models.ts';
import { expectSameSimilarity } from '../helpers/networks.ts';
import { describePretrainedNetworks, QUICK_REAL_CASES } from '../helpers/pretrained-networks.ts';

const lab = new TestWorkspace();
beforeAll(() => void vi.stubEnv('LIKENESS_HOME', lab.home));
afterAll(() => lab.remove());

describePretrainedNetworks(QUICK_REAL_CASES);

test('ResNet-18’s similarity to gaze matches PyTorch’s', async () =>
  expectSameSimilarity(
    await loadModel(await ensureWeights('timm/resnet18.a1_in1k')),
    expected.networks['resnet18-imagenet'],
  ));

test('a local copy of a published file is identified by its checksum, regardless of its name', async () => {
  const name = 'timm/mobilenetv3_small_100.lamb_in1k';
  lab.write('stick/download (1)', readFileSync(await ensureWeights(name)));
  await lab.run('weights', 'remove', name);
  expect((await lab.run('weights', 'add', 'stick/download (1)')).stdout).toContain(`Installed as ${name}`);
});
