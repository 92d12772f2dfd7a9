import { readdirSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { openCore } from '../helpers/core.ts';
import { EXPERIMENT_MAPPING, simulateSession, writeExperimentImages } from '../helpers/experiment.ts';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { findPeak } from '../helpers/numbers.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';

let lab: TestWorkspace;
beforeEach(async () => {
  lab = new TestWorkspace();
  await lab.run('import', 'stimuli', 'lab.likeness', await writeExperimentImages(lab));
});
afterEach(() => lab.remove());

const buildMappingArgs = (changes = {}) => [
  '--mapping',
  lab.write('mapping.yaml', stringify({ ...EXPERIMENT_MAPPING, ...changes })),
];
async function findGazePeaks(project = 'lab.likeness') {
  await lab.run('export', project, 'out');
  return ['cat', 'car'].map((name) => findPeak(lab.npy(`out/gaze-maps/${name}/${name}.npy`)));
}
const createPointPair = (x: number, y: number) => [0, 1].map(() => ({ x, y }));

test('a mapping positions gaze, is saved for the next file, and can be supplied after the import', async () => {
  const first = lab.write('p1.asc', simulateSession());
  expect((await lab.run('import', 'gaze', 'lab.likeness', first)).stderr).toContain(
    'does not say which image was shown',
  );
  await lab.run('import', 'gaze', 'lab.likeness', first, ...buildMappingArgs());
  // Neither practice nor gaze after the offset counts.
  expect(await findGazePeaks()).toEqual(createPointPair(60, 100));
  expect(lab.npy('out/gaze-maps/cat/cat.npy').filter((value, cell) => cell % 227 > 180 && value > 0.01)).toHaveLength(
    0,
  );

  const second = await lab.run(
    'import',
    'gaze',
    'lab.likeness',
    lab.write('p2.asc', simulateSession({ target: [64, 100], validation: 1.7 })),
  );
  expect(second.stderr).toContain('p2: fail. Validation error is 1.70°');
  expect(await findGazePeaks()).toEqual(createPointPair(62, 100));
  expect(await lab.check('lab.likeness')).toMatchObject({ participants: 2, trials: 8, responses: 8 });
  expect(lab.csv('out/trials.csv')[2]).toMatchObject({
    participant: 'p1',
    image: 'car.png',
    block: 'long',
    practice: 0,
    response: 'car',
    response_ms: 502,
    share_on_image: 1,
  });

  await lab.run('exclude', 'lab.likeness', 'p2', '--reason', 'poor calibration');
  expect(await findGazePeaks()).toEqual(createPointPair(60, 100));
  await lab.run('exclude', 'lab.likeness', 'p2', '--undo');
  await lab.run('exclude', 'lab.likeness', 'p1', '--trial', '3', '--reason', 'sneezed');
  expect(await findGazePeaks()).toEqual([
    { x: 62, y: 100 },
    { x: 64, y: 100 },
  ]);
  expect(await lab.fail('exclude', 'lab.likeness', 'p1')).toContain('needs a reason');
  expect(await lab.fail('import', 'gaze', 'lab.likeness', first, ...buildMappingArgs({ onset: 'x' }))).toMatch(
    /mapping.yaml: .*"onset"/,
  );
});

test('a re-segmented file keeps its participant name and its exclusions', async () => {
  const file = lab.write('0412.asc', simulateSession());
  await lab.run('import', 'gaze', 'lab.likeness', file, '--participant', 'Ada');
  await lab.run('exclude', 'lab.likeness', 'Ada', '--trial', '4', '--reason', 'looked away');
  await lab.run('import', 'gaze', 'lab.likeness', file, ...buildMappingArgs());
  await lab.run('export', 'lab.likeness', 'out');
  expect(lab.csv('out/trials.csv').map(({ participant, excluded }) => [participant, excluded])).toEqual(
    [null, null, null, 'looked away'].map((reason) => ['Ada', reason]),
  );
});

test('drift is corrected only on request, and never when it is large', async () => {
  const cross = { x: 960, y: 540 };
  for (const [drift, correctDrift, x] of [
    [30, false, 75],
    [30, true, 60],
    [120, true, 120],
  ] as const) {
    await lab.run(
      'import',
      'gaze',
      'lab.likeness',
      lab.write('p1.asc', simulateSession({ drift })),
      '--replace',
      ...buildMappingArgs({ cross, correctDrift }),
    );
    expect(await findGazePeaks()).toEqual(createPointPair(x, 100));
  }
});

test('gaze round-trips through a BIDS export', async () => {
  const binocular = simulateSession({ target: [90, 30], lostMs: 100 })
    .replaceAll('LEFT\t', 'LEFT\tRIGHT\t')
    .replace(/^(\d+)\t(\d\S*)\t(\S+)\t.*$/gm, (_, time, x, y) => `${time}\t${x}\t${y}\t9\t${Number(x) + 8}\t${y}\t9`)
    .replace(/^\d+\t +\..*$/gm, (line) => `${line.slice(0, -4)}\t.\t.\t0`);
  await lab.run('import', 'gaze', 'lab.likeness', lab.write('p-1.asc', binocular), ...buildMappingArgs());
  expect(await findGazePeaks()).toEqual(createPointPair(92, 30));
  const before = lab.npy('out/gaze-maps/cat/cat.npy');
  await lab.run('export', 'lab.likeness', 'bids', '--bids', '--names');

  const tables = readdirSync(lab.path('bids/sub-p1/beh'))
    .filter((name) => name.endsWith('_physio.tsv.gz'))
    .map((name) => `bids/sub-p1/beh/${name}`);
  expect(JSON.parse((await lab.run('inspect', tables[1], '--json')).stdout)).toMatchObject({
    format: 'BIDS',
    eyes: ['LR'],
    rate_hz: [500],
    screen_px: [1920, 1080],
    trials: 4,
  });
  await lab.run('import', 'stimuli', 'copy.likeness', 'images');
  await lab.run('import', 'gaze', 'copy.likeness', ...tables);
  expect(await lab.check('copy.likeness')).toMatchObject({ participants: 1, trials: 4, responses: 4 });
  await findGazePeaks('copy.likeness');
  expect(lab.npy('out/gaze-maps/cat/cat.npy')).toEqual(before);
});

test('an exclusion makes a study out of date, and undoing it makes the study current', async () => {
  lab.remove();
  lab = new TestWorkspace();
  await importSmallStudy(lab);
  await lab.run('run', 'p.likeness', 'guided-focus', ...toOptionArgs(SMALL_STUDY_OPTIONS));
  await lab.run('exclude', 'p.likeness', 's2', '--reason', 'asleep');
  expect((await lab.run('export', 'p.likeness', 'out')).stderr).toContain('is out of date');
  await lab.run('exclude', 'p.likeness', 's2', '--undo');
  expect((await lab.run('export', 'p.likeness', 'out')).stderr).not.toContain('is out of date');
  expect(
    await lab.fail('run', 'p.likeness', 'guided-focus', ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, gazeBlock: 'long' })),
  ).toContain('There is no block "long"');
});

test('a limit returns only the newest quality summaries, which reflect an exclusion', async () => {
  await importSmallStudy(lab);
  await using core = await openCore(lab.path('p.likeness'));
  const allSummaries = await core.api.recordings.listQuality({});
  expect(allSummaries.map(({ participant }) => participant)).toEqual(['s4', 's3', 's2', 's1']);
  expect(await core.api.recordings.listQuality({ maxCount: 2 })).toEqual(allSummaries.slice(0, 2));
  await core.api.recordings.exclude({ kind: 'participant', subject: 's4', reason: 'asleep' });
  expect(await core.api.recordings.listQuality({ maxCount: 1 })).toEqual([{ ...allSummaries[0], excluded: 'asleep' }]);
});
