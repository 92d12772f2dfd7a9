import { readdirSync, readFileSync } from 'node:fs';
import sharp from 'sharp';
import { afterAll, expect, test } from 'vitest';
import { loadStoredImages } from '../../src/main/project/repositories/images.ts';
import { buildGazeNotes } from '../../src/main/recipes/shared/gaze-coverage.ts';
import { gazeOptions } from '../../src/main/recipes/shared/gaze-options.ts';
import { openCore } from '../helpers/core.ts';
import { ASC_HEADER, buildAscTrial } from '../helpers/asc.ts';
import { writeFaces } from '../helpers/drawn-faces.ts';
import { EXPERIMENT_MAPPING, simulateSession } from '../helpers/experiment.ts';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { importColouredContinuum, writeColouredImages } from '../helpers/task-images.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());
const SCREEN = ['--screen', '1920x1080', '--width-cm', '51.2', '--distance-cm', '60'];

/**
 * Builds the recording of an experiment that follows the guide. Gaze is at 25% of the image's width and 75% of its
 * height.
 */
function buildTaskRecording(list: Record<string, never>[], getResponse: (row) => string) {
  const trials = list.map((row) => {
    const variables = Object.entries({ ...row, likeness_response: getResponse(row), likeness_response_ms: 640 }).filter(
      ([name]) => name.startsWith('likeness_'),
    );
    return buildAscTrial(row.trial_number, [
      { position: [960, 540], ms: 100 },
      {
        position: [row.image_left + row.image_width / 4, row.image_top + (3 * row.image_height) / 4],
        ms: row.image_ms || 400,
        message: 'image_on',
      },
      { position: [row.image_left + 5, row.image_top + 5], ms: 60, message: 'image_off' },
    ]).replace(
      /^END\t(\d+).*\n/m,
      (end, time) => end + variables.map((pair) => `MSG\t${time} !V TRIAL_VAR ${pair.join(' ')}\n`).join(''),
    );
  });
  return ASC_HEADER + trials.join('');
}

test('recordings of exported lists import without a mapping, regardless of any saved mapping', async () => {
  await writeColouredImages(lab);
  for (const name of ['[print(1)]', '=1+1'])
    lab.write(`colours/${name}/é 1.png`, readFileSync(lab.path('colours/cat/0.png')));
  for (const set of ['first', 'second']) await lab.run('import', 'stimuli', 'p.likeness', 'colours', '--set', set);
  await lab.run(
    'import',
    'gaze',
    'p.likeness',
    lab.write('other.asc', simulateSession()),
    '--mapping',
    lab.write('m.yaml', JSON.stringify(EXPERIMENT_MAPPING)),
  );
  const task = {
    paradigm: 'categorisation',
    name: 'objects',
    set: 'second',
    practiceSet: 'first',
    practiceTrials: 2,
    square: true,
  };
  await lab.run('task', 'save', 'p.likeness', lab.write('task.yaml', JSON.stringify(task)));
  expect(await lab.fail('task', 'export', 'p.likeness', 'objects', 'out')).toContain('Give the screen’s size');
  await lab.run('task', 'export', 'p.likeness', 'objects', 'out', ...SCREEN);

  const lists = ['p01', 'p02'].map((name) => lab.csv(`out/psychopy/lists/${name}.csv`));
  expect(lists.map(({ length }) => length)).toEqual([19, 19]);
  expect(lab.csv('out/experiment-builder/lists/p01.txt')).toEqual(lists[0]);
  expect(readFileSync(lab.path('out/experiment-builder/lists/p01.txt'), 'utf8')).toMatch(
    /^trial_number\trest_before\t/,
  );
  expect(lab.csv('out/psychopy/answers.csv').map(({ answer }) => answer)).toEqual([
    "'=1+1",
    "'[print(1)]",
    'car',
    'cat',
    'dog',
  ]);
  for (const cell of lists.flat().flatMap((row) => Object.values(row))) expect(String(cell)).toMatch(/^(?!null)[^[=]/);
  const imageFiles = readdirSync(lab.path('out/pictures'));
  expect(imageFiles.sort()).toEqual(
    [...new Set(lists.flat().flatMap((row) => [row.image_file, row.mask_file]))].sort(),
  );
  for (const name of imageFiles) {
    expect(name).toMatch(/^\w+\.png$/);
    expect(await sharp(lab.path('out/pictures', name)).metadata()).toMatchObject({ width: 454, height: 454 });
  }
  expect(readFileSync(lab.path('out/guide.md'), 'utf8')).toContain('image_on');

  const files = lists.map((list, index) =>
    lab.write(
      `p0${index + 1}.asc`,
      buildTaskRecording(list, (row) => row.true_category),
    ),
  );
  await lab.run('import', 'gaze', 'p.likeness', ...files);
  await lab.run('export', 'p.likeness', 'maps');
  const trials = lab.csv('maps/trials.csv').filter(({ participant }) => participant === 'p01');
  expect(trials.map(({ block, practice, response }) => [block, Number(practice), response])).toEqual(
    lists[0].map((row) => [row.likeness_block, row.likeness_practice, row.true_category]),
  );
  const map = lab.npy('maps/gaze-maps/dog/3.npy');
  const peak = map.indexOf(Math.max(...map));
  // The map of a 120 x 90 image is 303 x 227, and the square that was shown starts at x = 38.
  expect([((peak % 303) - 38) / 227, peak / 303 / 227]).toEqual([expect.closeTo(0.25, 1.7), expect.closeTo(0.75, 1.7)]);
  await using core = await openCore();
  await core.api.project.open({ path: lab.path('p.likeness'), mode: 'read' });
  const listNotes = (fit) =>
    buildGazeNotes(core.session.openProject, {
      options: { ...gazeOptions.parse({}), fit },
      images: loadStoredImages(core.session.openProject),
    }).join(' ');
  expect(listNotes('whole')).toContain('The task "objects" shows only the central square');
  expect(listNotes('crop')).not.toContain('The task "objects"');
  expect((await lab.run('task', 'list', 'p.likeness')).stdout).toContain('2. p02: recorded');

  // Later images and additional participants change no existing list, because the design is fixed.
  lab.write('colours/dog/late.png', readFileSync(lab.path('colours/dog/1.png')));
  await lab.run('import', 'stimuli', 'p.likeness', 'colours', '--set', 'second');
  await lab.run('exclude', 'p.likeness', 'p02', '--reason', 'asleep');
  await lab.run('task', 'export', 'p.likeness', 'objects', 'out', '--participants', '3');
  expect(['p01', 'p03'].map((name) => lab.csv(`out/psychopy/lists/${name}.csv`))).toEqual(lists);
  const changed = lab.write('task.yaml', JSON.stringify({ ...task, crossMs: 1 }));
  expect(await lab.fail('task', 'save', 'p.likeness', changed)).toContain('has participants, so it cannot be changed');
});

test('a forced choice at the tracker gives curves, with the keys swapped or not', async () => {
  await importColouredContinuum(lab, 'c.likeness');
  await lab.run(
    'task',
    'save',
    'c.likeness',
    lab.write('c.yaml', 'paradigm: forced-choice\nrepeats: 2\nconditions: [grey]'),
  );
  await lab.run('task', 'export', 'c.likeness', 'forced-choice', 'choice', ...SCREEN);
  const lists = ['p01', 'p02'].map((name) => lab.csv(`choice/psychopy/lists/${name}.csv`));
  expect(lists.map(([{ key_f, key_j }]) => [key_f, key_j])).toEqual([
    ['cool', 'warm'],
    ['warm', 'cool'],
  ]);
  const files = lists.map((list, index) => {
    let isFirst = true;
    const getResponse = ({ level, likeness_practice }) =>
      level > 50 || (level === 50 && !likeness_practice && (isFirst = !isFirst)) ? 'warm' : 'cool';
    return lab.write(`choice/p0${index + 1}.asc`, buildTaskRecording(list, getResponse));
  });
  await lab.run('import', 'gaze', 'c.likeness', ...files);
  await lab.run('run', 'c.likeness', 'human-benchmark', ...toOptionArgs({ networks: [], bootstrapDraws: 200 }));
  await lab.run('export', 'c.likeness', 'curves');
  const curves = lab.csv('curves/human-benchmark/psychometric.csv').filter(({ name }) => /^p0/.test(name));
  expect(curves).toMatchObject(
    ['p01', 'p02'].map((name) => ({ name, continuum: 'reds', condition: 'grey', pse: expect.closeTo(50, 0) })),
  );
});

test('participants are shown the same pixels that networks are tested on', async () => {
  const { images, table } = await writeFaces(lab, 0);
  await lab.run('import', 'stimuli', 'f.likeness', images, '--metadata', table);
  await lab.run('faces', 'copy-landmarks', 'f.likeness');
  await lab.run(
    'faces',
    'morph',
    'f.likeness',
    'closed/model.png',
    'open/model.png',
    '--levels',
    '3',
    '--size',
    '140x190',
  );
  const condition = 'grey+cover-eyes+noise-20';
  const task = { paradigm: 'forced-choice', conditions: [condition], imageDegrees: null };
  await lab.run('task', 'save', 'f.likeness', lab.write('f.yaml', JSON.stringify(task)));
  await lab.run('task', 'export', 'f.likeness', 'forced-choice', 'shown', '--participant', 'ann', ...SCREEN);
  await lab.run('faces', 'export', 'f.likeness', 'morph', 'tested', '--condition', condition);
  const [row] = lab.csv('shown/psychopy/lists/ann.csv');
  const readPixels = (...path: string[]) =>
    sharp(lab.path(...path))
      .raw()
      .toBuffer();
  expect(await readPixels('shown/pictures', row.image_file)).toEqual(
    await readPixels('tested', condition, row.source_image),
  );
});
