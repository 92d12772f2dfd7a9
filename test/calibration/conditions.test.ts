import { afterAll, test } from 'vitest';
import { simulationWorkspace } from '../helpers/simulated-study.ts';
import { checkDesigns } from './check-design.ts';
import { simulateConditions } from './conditions.ts';
import { GAZE_DESIGNS, MAP_DESIGNS } from './designs.ts';

afterAll(() => simulationWorkspace.remove());

const simulate = (seed: number, settings: object) =>
  MAP_DESIGNS.map((design) => simulateConditions(seed, { ...settings, ...design.settings }));

for (const design of GAZE_DESIGNS) test(design.title, () => checkDesigns('conditions', simulate, design));
