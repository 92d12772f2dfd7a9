// The small simulated study with three participants' responses, for gaze supervision, the metrics and the leaderboard.
import { expect } from 'vitest';
import { computeMean, type TestWorkspace } from './workspace.ts';
import { importSmallStudy } from './small-study.ts';

/** Participant k is incorrect on every image whose number is k, 7 or 8. */
export const isResponseCorrect = (participantNumber: number, path: string) =>
  ![participantNumber, 7, 8].includes(Number(/\d/.exec(path)[0]));

/** Creates gaze.likeness, answers.csv, and p.likeness, which contains the data of both. */
export async function importStudyWithResponses(workspace: TestWorkspace) {
  const study = await importSmallStudy(workspace, 'gaze.likeness');
  const rows = [1, 2, 3].flatMap((participantNumber) =>
    study.stimuli.map(
      ({ path }) =>
        `r${participantNumber},${path},${isResponseCorrect(participantNumber, path) ? path.split('/')[0] : ''}\n`,
    ),
  );
  workspace.write('answers.csv', `participant,image,response\n${rows.join('')}`);
  await workspace.run(
    'import',
    'responses',
    workspace.copy('gaze.likeness', 'p.likeness'),
    'answers.csv',
    '--simulated',
  );
  return study;
}

/** `loadRows` returns the rows of one of the study's tables. */
export function expectMetricsToMatchSimilarity(loadRows: (file: string) => Record<string, never>[]) {
  const rows = loadRows('details/metrics.csv');
  for (const { condition, image, pearson_r, ceiling_r, centre_bias_r } of loadRows('similarity.csv')) {
    const [network, ceiling, centreBias] = [condition, 'Ceiling', 'Centre bias'].map((name) =>
      rows.filter((row) => row.name === name && row.image === image && row.cc !== null).map(({ cc }) => Math.atanh(cc)),
    );
    expect([network, ceiling, centreBias].map((z) => Math.tanh(computeMean(z)))).toEqual(
      [pearson_r ?? NaN, ceiling_r, centre_bias_r].map((r) => (Number.isNaN(r) ? NaN : expect.closeTo(r, 4))),
    );
  }
}
