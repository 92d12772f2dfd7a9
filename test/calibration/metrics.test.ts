import { afterAll, test } from 'vitest';
import { simulationWorkspace } from '../helpers/simulated-study.ts';
import { checkDesigns } from './check-design.ts';
import { analyseStudy, scoreStudy } from './metrics.ts';
import { GAZE_DESIGNS } from './designs.ts';

afterAll(() => simulationWorkspace.remove());

const simulate = (seed: number, settings: object) => analyseStudy(scoreStudy(seed, settings));

for (const design of GAZE_DESIGNS) test(design.title, () => checkDesigns('metrics', simulate, design));
