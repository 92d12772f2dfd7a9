import { createEventColumns } from '../../src/main/gaze/recording.ts';
import { encodeGaze } from '../../src/main/gaze/stored-gaze.ts';
import { IMAGE_PIXELS } from '../../src/main/geometry/placement.ts';
import gazeMaps from '../../src/main/steps/gaze/gaze-maps.ts';
import { IMAGE_SIZE, createTestFixations } from '../reference/oracles/inputs.ts';

export const GAZE_DEFAULTS = { durationMs: 1000, clock: 'on-image', sigma: 20 } as const;

export function createPresentation(participant: string, fixations: object[]) {
  const events = createEventColumns(fixations.map((fixation) => ({ kind: 0, eye: 2, start: NaN, ...fixation })));
  return {
    participant,
    placement: IMAGE_PIXELS,
    onset: 0,
    offset: null,
    ...encodeGaze({ samples: null, sampleInterval: null, events }),
  };
}

export function computeOracleGazeMaps() {
  const images = createTestFixations().map((participants) => ({
    ...IMAGE_SIZE,
    viewings: participants.map((fixations, index) => createPresentation(`v${index}`, fixations)),
  }));
  return gazeMaps(GAZE_DEFAULTS, { images });
}
