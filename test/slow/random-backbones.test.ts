// The default learning rates for heads on random backbones. The images are simulated.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { NETWORK_NAMES } from '../../src/main/networks/architectures/index.ts';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { writeSmallStudy } from '../helpers/small-study.ts';

const lab = new TestWorkspace();
beforeAll(async () => void (await lab.run('import', 'stimuli', 'p.likeness', (await writeSmallStudy(lab, 4)).images)));
afterAll(() => lab.remove());

test.each(NETWORK_NAMES)('a head on a random %s does not diverge under the default settings', async (network) => {
  const study = { network, weights: 'random', conditions: 'STD', runs: 2 };
  expect((await lab.run('run', 'p.likeness', 'guided-focus', ...toOptionArgs(study))).stdout).toContain('Finished');
});
