// Tests the guided-focus paper's design: gaze comes from a long-exposure block, and responses from a short one.
import { afterAll, expect, test } from 'vitest';
import { ASC_HEADER, buildAscTrial } from '../helpers/asc.ts';
import { EXPERIMENT_MAPPING, writeExperimentImages } from '../helpers/experiment.ts';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

/**
 * Builds a session's recording. In the long-exposure block, gaze is left of centre and every response is correct. In
 * the short-exposure block, gaze is right of centre and `shortResponses` gives the response to each image.
 */
function buildSessionRecording(names: { long: string; brief: string }, shortResponses: Record<string, string>) {
  const trials = Object.entries(shortResponses).flatMap(([image, response]) => [
    { picture: image, answer: image, block: names.long, x: 348, ms: 1500 },
    { picture: image, answer: response, block: names.brief, x: 548, ms: 150 },
  ]);
  const lines = trials.map(({ picture: image, answer: response, block, x, ms }, index) => {
    const variables = Object.entries({
      picture: `${image}.png`,
      side: 'left',
      block,
      rt: 500,
      ...(response && { answer: response }),
    });
    return buildAscTrial(index + 1, [
      { position: [x, 540], ms, message: 'image_on' },
      { position: [960, 540], ms: 100, message: 'image_off' },
    ]).replace(
      /^END\t(\d+).*\n/m,
      (end, time) => end + variables.map((pair) => `MSG\t${time} !V TRIAL_VAR ${pair.join(' ')}\n`).join(''),
    );
  });
  return ASC_HEADER + lines.join('');
}

test('by default each block is used by its exposure, regardless of its name and order', async () => {
  const splits = lab.write('splits.csv', 'file,split\ncat.png,test\ncar.png,test\nflower.png,test\n');
  await lab.run('import', 'stimuli', 'p.likeness', await writeExperimentImages(lab), '--metadata', splits);
  const files = [
    lab.write('ann.asc', buildSessionRecording({ long: '1', brief: '2' }, { cat: 'cat', car: 'cat', flower: '' })),
    lab.write('bo.asc', buildSessionRecording({ long: '2', brief: '1' }, { cat: 'Cat', car: 'car', flower: 'car' })),
  ];
  await lab.run(
    'import',
    'gaze',
    'p.likeness',
    ...files,
    '--mapping',
    lab.write('mapping.yaml', JSON.stringify(EXPERIMENT_MAPPING)),
  );
  const computeAccuracies = async (changes: object) => {
    await lab.run('run', 'p.likeness', 'guided-focus', ...toOptionArgs({ gazeMs: 5000, ...changes }));
    await lab.run('export', 'p.likeness', 'out');
    return lab.csv('out/guided-focus/accuracy.csv').map(({ accuracy }) => 3 * accuracy);
  };
  expect(await computeAccuracies({})).toEqual([1, 2]);
  const map = lab.npy('out/gaze-maps/cat/cat.npy');
  expect([map[113 * 227 + 63], map[113 * 227 + 163]]).toEqual([1, expect.closeTo(0, 3)]);
  expect(await computeAccuracies({ responseBlock: 1 })).toEqual([3, 2]);
});
