import { afterAll, vi } from 'vitest';
import { REAL_CASES } from '../../reference/oracles/inputs.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';
import { describePretrainedNetworks, QUICK_REAL_CASES } from '../../helpers/pretrained-networks.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
afterAll(() => lab.remove());

describePretrainedNetworks(REAL_CASES.filter((realCase) => !QUICK_REAL_CASES.includes(realCase)));
