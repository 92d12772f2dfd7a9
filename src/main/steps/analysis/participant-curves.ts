import { fitParticipantCurve, type PsychometricCurve } from '../../behaviour/curves.ts';
import type { LevelCounts, PsychometricModel } from '../../statistics/psychometric.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { createSeededRandom } from '../../utils/random.ts';

/** One participant's responses to one continuum in one condition. `continuum` and `condition` are empty if the responses do not name them. */
export interface ParticipantResponses {
  name: string;
  continuum: string;
  condition: string;
  levels: LevelCounts[];
}

export type ParticipantCurve = ParticipantResponses & PsychometricCurve;

/** Each curve has its own random stream, so a participant's intervals do not depend on who else took part. */
export default function fitParticipantCurves(
  { model, draws: resampleCount, seed }: { model: PsychometricModel; draws: number; seed: number },
  { observers: participants }: { observers: ParticipantResponses[] },
  onProgress: ProgressCallback,
): ParticipantCurve[] {
  return participants.map((participant, index) => {
    onProgress({ fraction: index / participants.length });
    const random = createSeededRandom(seed, 'curve', participant.name, participant.continuum, participant.condition);
    return { ...participant, ...fitParticipantCurve(participant.levels, model, resampleCount, random) };
  });
}
