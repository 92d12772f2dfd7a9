import { existsSync, readFileSync } from 'node:fs';
import sharp from 'sharp';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { ASC_HEADER, buildAscTrial } from '../helpers/asc.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { findPeak } from '../helpers/numbers.ts';
import { importSmallStudy } from '../helpers/small-study.ts';

let lab: TestWorkspace;
beforeEach(() => void (lab = new TestWorkspace()));
afterEach(() => lab.remove());

const createSolidImage = (width: number, height: number, background = 'grey') =>
  sharp({ create: { width, height, channels: 3, background } })
    .png()
    .toBuffer();
const formatFixationTable = (...rows: string[]) => `participant,image,x,y,duration_ms\n${rows.join('\n')}\n`;

test('the gaze map peaks at the fixated pixel, with the image left or right of centre and at twice the size', async () => {
  // The pixels of a 327 x 227 image are the map's pixels.
  const fixatedPixels = { left: [120, 160], right: [230, 40], corner: [60, 210], natural: [170, 100] };
  const centres = { left: 448, right: 1472, corner: 448, natural: 1472 };
  const trials = [];
  for (const [name, [x, y]] of Object.entries(fixatedPixels)) {
    lab.write(`images/things/${name}.png`, await createSolidImage(327, 227));
    const zoom = name === 'natural' ? 1 : 2;
    const left = centres[name] - (zoom * 327) / 2;
    const top = 540 - (zoom * 227) / 2;
    const form =
      { corner: `TOP_LEFT ${name}.png ${left} ${top} 654 454`, natural: `CENTER ${name}.png 1472 540` }[name] ??
      `CENTER img/${name}.png ${centres[name]} 540 654 454`;
    const distractorPoint = [left + zoom * 200, top + zoom * 200];
    // Only the third fixation counts: the first is before onset, the second is off the image, and the last starts after
    // 1000 ms on the image.
    const fixations = [
      { position: distractorPoint, ms: 1500 },
      { position: [960, 540], ms: 900, message: `!V IMGLOAD ${form}` },
      { position: [left + zoom * (x + 0.5), top + zoom * (y + 0.5)], ms: 1000 },
      { position: distractorPoint, ms: 3000 },
    ];
    trials.push(buildAscTrial(trials.length + 1, fixations));
  }
  await lab.run('import', 'stimuli', 'p.likeness', 'images');
  await lab.run('import', 'gaze', 'p.likeness', lab.write('p1.asc', ASC_HEADER + trials.join('')));
  await lab.run('export', 'p.likeness', 'out');
  for (const [name, [x, y]] of Object.entries(fixatedPixels)) {
    const map = lab.npy('out', 'gaze-maps', 'things', `${name}.npy`);
    expect(findPeak(map, 327)).toEqual({ x, y });
    expect(map[200 * 327 + 200]).toBeLessThan(0.01);
  }
});

test('invalid input is reported with its cause, and the project is unchanged', async () => {
  const { recordings } = await importSmallStudy(lab);
  const before = readFileSync(lab.path('p.likeness'));
  expect(await lab.check('p.likeness')).toMatchObject({
    images: 30,
    participants: 4,
    trials: 120,
    responses: 0,
    regions: 10,
  });

  const photo = await sharp(readFileSync(lab.path('images/cat/cat0.png')))
    .jpeg()
    .toBuffer();
  lab.write('broken/cat/good.jpg', photo);
  lab.write('broken/cat/cut.jpg', photo.subarray(0, photo.length >> 1));
  lab.write('broken/cat/text.png', 'not a picture');
  lab.write('clash/cat/cat0.png', await createSolidImage(9, 9));
  lab.write('masks/face/cat0.png', await createSolidImage(30, 10));
  const validFile = lab.write('good.csv', formatFixationTable('new,cat0.png,5,5,200'));
  const invalidCases: [string[], RegExp][] = [
    [['stimuli', 'broken'], /cut.jpg: the image is corrupt[^]*text.png: the image is corrupt or is not an image/],
    [['stimuli', 'clash'], /cat0.png: the set "stimuli" already has a different image/],
    [['stimuli', 'nowhere'], /nowhere: there is no such file or directory/],
    [
      ['stimuli', 'images', '--metadata', lab.write('meta.csv', 'name,animate\ncat0.png,1\n')],
      /meta.csv, line 1: the column "file" is missing/,
    ],
    [['stimuli', 'images', '--regions', 'masks'], /cat0.png: the mask is 30 x 10, but cat\/cat0.png is 200 x 200/],
    [
      ['gaze', validFile, lab.write('short.csv', 'participant,image,x,duration_ms\np,cat0.png,1,200\n')],
      /short.csv, line 1: the column "y" is missing/,
    ],
    [
      ['gaze', validFile, lab.write('stray.csv', formatFixationTable('p,yak.png,5,5,200'))],
      /stray.csv: no image that it names is in the project: yak.png/,
    ],
    [['gaze', 'images/cat/cat0.png'], /cat0.png: this is not a text table/],
  ];
  for (const [[kind, ...args], message] of invalidCases)
    expect(await lab.fail('import', kind, 'p.likeness', ...args)).toMatch(message);
  expect(
    (await lab.run('import', 'gaze', 'p.likeness', recordings[0], lab.write('copy.asc', readFileSync(recordings[1]))))
      .stdout,
  ).toContain('Imported 0 trials');
  expect(readFileSync(lab.path('p.likeness')).equals(before)).toBe(true);

  await lab.fail('import', 'stimuli', 'new.likeness', 'broken');
  expect(existsSync(lab.path('new.likeness'))).toBe(false);
});

test('gaze for an unknown image is reported, stored, and used once the image is imported', async () => {
  lab.write('first/a/known.png', await createSolidImage(227, 227));
  lab.write('second/a/later.png', await createSolidImage(227, 227));
  await lab.run('import', 'stimuli', 'p.likeness', 'first');
  const rows = ['p,known.png,10,20,300', 'p,later.png,100,50,300'];
  const { stderr } = await lab.run('import', 'gaze', 'p.likeness', lab.write('gaze.csv', formatFixationTable(...rows)));
  expect(stderr).toMatch(/gaze.csv has gaze for 1 unknown image, not in the project: later.png/);
  await lab.run('import', 'stimuli', 'p.likeness', 'second');
  await lab.run('export', 'p.likeness', 'out');
  expect(findPeak(lab.npy('out/gaze-maps/a/later.npy'))).toEqual({ x: 100, y: 50 });

  // The table has one more row and a different format. Only its new trial is added.
  await lab.run(
    'import',
    'gaze',
    'p.likeness',
    lab.write('gaze.csv', formatFixationTable(...rows, 'q,known.png,1,2,300').replaceAll(',', ';')),
  );
  expect(await lab.check('p.likeness')).toMatchObject({ participants: 2, trials: 3 });

  // A correction is never averaged with the data that it replaces.
  lab.write('gaze.csv', formatFixationTable('P,later.png,30,40,300'));
  expect(await lab.fail('import', 'gaze', 'p.likeness', 'gaze.csv')).toContain(
    'differs from the gaze.csv in the project in 1 viewing',
  );
  await lab.run('import', 'gaze', 'p.likeness', 'gaze.csv', '--replace');
  await lab.run('export', 'p.likeness', 'out');
  expect(findPeak(lab.npy('out/gaze-maps/a/later.npy'))).toEqual({ x: 30, y: 40 });
  // The correction does not contain participant q, whose trial remains.
  expect(await lab.check('p.likeness')).toMatchObject({ participants: 2, trials: 2 });
});

test('images with the same name in two sets are never confused', async () => {
  for (const [set, colour] of [
    ['one', 'red'],
    ['two', 'blue'],
  ]) {
    lab.write(`${set}/a/same.png`, await createSolidImage(227, 227, colour));
    await lab.run('import', 'stimuli', 'p.likeness', set, '--set', set);
  }
  const file = lab.write('one.csv', formatFixationTable('p,same.png,10,20,300'));
  expect(await lab.fail('import', 'gaze', 'p.likeness', file)).toContain(
    'could be a/same.png in "one", a/same.png in "two"',
  );
  await lab.run('import', 'gaze', 'p.likeness', file, '--set', 'one');
  await lab.run(
    'import',
    'gaze',
    'p.likeness',
    lab.write('two.csv', formatFixationTable('p,same.png,90,80,300')),
    '--set',
    'two',
  );
  await lab.run('export', 'p.likeness', 'out');
  expect(['one', 'two'].map((set) => findPeak(lab.npy(`out/gaze-maps/${set}/a/same.png.npy`)))).toEqual([
    { x: 10, y: 20 },
    { x: 90, y: 80 },
  ]);
});
