// Tests the guided-focus recipe's analyses, figures and report, and the responses and masks that they depend on.
import { cpSync, readdirSync } from 'node:fs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { computeMean } from '../helpers/workspace.ts';
import { StudyWorkspace } from '../helpers/study-workspace.ts';

const lab = new StudyWorkspace();

const filterHumanRows = (rows) => rows.filter(({ observer }) => observer === 'human');

/** Ann is always correct. Bo responds "car" to every cat, and gives no response to flowers 0 to 4. */
function buildResponseRows() {
  return lab.files.stimuli.flatMap(({ path }) => {
    const category = path.split('/')[0];
    return [
      `Ann,${path},${category}`,
      `Bo,${path},${category === 'cat' ? 'car' : /flower[0-4]/.test(path) ? '' : category}`,
    ];
  });
}
const writeResponseTable = (name: string, rows = buildResponseRows(), header = 'participant,image,response') =>
  lab.write(name, [header, ...rows, ''].join('\n'));

test('the complete recipe gives the paper’s figures, a report, and tables that agree with each other', async () => {
  const project = lab.copyProject('whole');
  expect((await lab.run('import', 'responses', project, writeResponseTable('answers.csv'))).stdout).toContain(
    '60 responses of 2 participants; accuracy 0.75.',
  );
  const { csv, text, path } = await lab.runAndExport(project, {
    ratios: [0, 0.5, 1],
    ratioRuns: 2,
    windows: 10,
    epochs: 12,
  });

  const figures = [
    'confusions',
    'error-consistency',
    'figure-2-accuracy',
    'figure-3-similarity',
    'figure-4-face-index',
    'figure-5-similarity-over-time',
    'figure-6-trade-off',
  ];
  expect(readdirSync(path('figures'))).toEqual(figures.flatMap((name) => [`${name}.png`, `${name}.svg`]));
  for (const name of figures) {
    const png = sharp(path(`figures/${name}.png`));
    expect(await png.metadata()).toMatchObject({ width: 2126, density: 300 });
    expect((await png.stats()).channels[0].stdev).toBeGreaterThan(10);
    expect(text(`figures/${name}.svg`)).not.toMatch(/NaN|undefined/);
  }
  for (const expectedText of ['Time on image (ms)', '150 ms', '>n<', 'inanimate'])
    expect(text('figures/figure-5-similarity-over-time.svg')).toContain(expectedText);
  const report = text('report.html');
  expect(report.match(/src="data:image\/svg\+xml/g)).toHaveLength(figures.length);
  // The report says that a test is undefined in these ways only. Any other occurrence is an unformatted value.
  expect(report).toContain('The test of HS against STD in accuracy is undefined.');
  expect(report.replaceAll(/is undefined(?=\.| if )|>undefined(?=<\/td>)/g, '')).not.toMatch(
    /(src|href)="(?!data:)|<script|NaN|undefined/,
  );
  for (const expectedText of [
    'at most 12 epochs',
    '3 runs for each of STD, HS, and AS',
    'in 10 equal windows',
    '4 participants per image',
    '60 trials of 2 participants',
    'random weights',
  ])
    expect(report).toContain(expectedText);

  expect(
    filterHumanRows(csv('accuracy.csv')).map(({ name, accuracy_all_images, trials }) => [
      name,
      accuracy_all_images,
      trials,
    ]),
  ).toEqual([
    ['Ann', 1, 15],
    ['Bo', 0.5, 15],
  ]);
  const testResponses = csv('details/responses.csv').filter(
    ({ is_test, participant }) => is_test && participant === 'Bo',
  );
  expect(filterHumanRows(csv('accuracy.csv'))[1].accuracy).toBeCloseTo(
    computeMean(testResponses.map(({ correct }) => correct)),
    12,
  );
  expect(csv('confusions.csv')).toContainEqual({ condition: 'People', category: 'cat', answer: 'car', count: 5 });

  const findEstimate = (criteria: object) =>
    csv('estimates.csv').find((row) =>
      Object.entries({ split: null, from_ms: null, ...criteria }).every(([key, value]) => row[key] === value),
    );
  const inWindow = csv('details/windows.csv').filter(({ from_ms, fisher_z }) => from_ms === 300 && fisher_z !== null);
  const byImage = [...Map.groupBy(inWindow, ({ image }) => image).values()].filter(
    (rows) => new Set(rows.map(({ condition }) => condition)).size === 3,
  );
  const meanZ = computeMean(
    byImage.map((rows) =>
      computeMean(rows.filter(({ condition }) => condition === 'HS').map(({ fisher_z }) => fisher_z)),
    ),
  );
  expect(findEstimate({ measure: 'similarity', condition: 'HS', from_ms: 300 }).estimate).toBeCloseTo(
    Math.tanh(meanZ),
    5,
  );
  // The simulated observers prefer faces.
  expect(findEstimate({ measure: 'face index', condition: 'People' }).ci_low).toBeGreaterThan(2);

  const tests = csv('tests.csv');
  expect(new Set(tests.map((row) => row.test))).toEqual(
    new Set([
      'bootstrap',
      'Friedman',
      'signed-rank',
      'Levene',
      'Welch ANOVA',
      'Welch t',
      'Shapiro-Wilk',
      'Kruskal-Wallis',
      'rank-sum',
      'Hittner',
      'ATS',
    ]),
  );
  expect(tests.filter(({ headline }) => headline)).toHaveLength(9);
  for (const { p, p_corrected } of tests.filter((row) => row.test === 'rank-sum'))
    expect(p_corrected).toBeCloseTo(Math.min(1, 3 * p), 12);
});

test('a response table gives the same result in any file format, and is never counted twice', async () => {
  const project = lab.copyProject('forms');
  await lab.run('import', 'responses', project, writeResponseTable('answers.csv'));
  const rows = buildResponseRows().map((row) => row.replaceAll(',', ';'));
  const saved = lab.write(
    'saved.csv',
    Buffer.from(`\ufeffPilot study\r\n\r\nSubject;File;ANSWER\r\n${rows.join('\r\n\r\n')}`, 'utf16le'),
  );
  expect((await lab.run('import', 'responses', project, saved)).stderr).toContain('is in the project already');
  const corrected = writeResponseTable(
    'answers.csv',
    buildResponseRows()
      .map((row) => row.replace(/,(\w+)$/, (_, response) => `, ${response.toUpperCase()}`))
      .slice(2),
  );
  expect(await lab.fail('import', 'responses', project, corrected)).toMatch(
    /answers.csv: it differs from the answers.csv.*--replace/,
  );
  expect((await lab.run('import', 'responses', project, corrected, '--replace')).stdout).toContain(
    `accuracy ${(44 / 58).toFixed(6)}`,
  );
  expect(await lab.check(project)).toMatchObject({ responses: 58, participants: 6 });

  const invalidCases: [string, RegExp][] = [
    [
      writeResponseTable('a.csv', ['Ann,cat0.png'], 'participant,image'),
      /a.csv, line 1: the column "response" is missing/,
    ],
    [writeResponseTable('b.csv', ['Ann,cat0.png,cat', ',cat1.png,cat']), /b.csv, line 3: the row names no participant/],
    [writeResponseTable('c.csv', ['Ann,yak.png,cat']), /c.csv: no image that it names is in the project: yak.png/],
    [
      writeResponseTable('d.csv', ['Ann,cat0.png,cat,soon'], 'participant,image,response,rt_ms'),
      /d.csv, line 2: "soon" in column "rt_ms" is not a number/,
    ],
  ];
  for (const [file, message] of invalidCases)
    expect(
      await lab.fail('import', 'responses', project, writeResponseTable('good.csv', ['Cy,cat0.png,cat']), file),
    ).toMatch(message);
  expect((await lab.check(project)).responses).toBe(58);
});

test('accuracy uses the short-exposure block and included participants, and ignores keys that name no category', async () => {
  const project = lab.copyProject('blocks');
  const rows = buildResponseRows().flatMap((row) => [
    `${row},masked,150`,
    `${row.replace(/,\w*$/, ',cat')},free,1500`,
    `${row},practice,150`,
  ]);
  await lab.run(
    'import',
    'responses',
    project,
    writeResponseTable('blocks.csv', rows, 'participant,image,response,block,shown_ms'),
  );
  const computeAccuracies = async (changes = {}) => {
    await lab.runStudy(project, changes);
    return filterHumanRows(lab.loadTables(project)['accuracy.csv']).map((row) => row.accuracy_all_images);
  };
  expect(await computeAccuracies()).toEqual([1, 0.5]);
  await lab.run('exclude', project, 'Bo', '--reason', 'asleep');
  expect((await lab.run('export', project, 'stale')).stderr).toContain('is out of date');
  expect(await computeAccuracies({ responseBlock: 'free' })).toEqual([expect.closeTo(1 / 3, 12)]);

  const keyed = lab.copyProject('keys');
  await lab.run(
    'import',
    'responses',
    keyed,
    writeResponseTable(
      'keys.csv',
      buildResponseRows().map((row) => row.replace(/,cat$/, ',f')),
    ),
  );
  const { stderr } = await lab.runStudy(keyed);
  expect(stderr).toContain('Human accuracy is not reported: nobody ever answered cat, while f name no category');
  expect(filterHumanRows(lab.loadTables(keyed)['accuracy.csv'])).toEqual([]);
});

test('with responses and only test images, the study analyses only humans and needs no weights', async () => {
  const splits = lab.write(
    'all-test.csv',
    `file,split\n${lab.files.stimuli.map(({ path }) => `${path},test\n`).join('')}`,
  );
  await lab.run('import', 'responses', 'people.likeness', writeResponseTable('answers.csv'));
  await lab.run('import', 'stimuli', 'people.likeness', lab.files.images, '--metadata', splits);
  const { csv, path } = await lab.runAndExport('people.likeness', { network: 'alexnet', weights: 'lab/absent' });
  expect(csv('accuracy.csv').map(({ name, accuracy }) => [name, accuracy])).toEqual([
    ['Ann', 1],
    ['Bo', 0.5],
  ]);
  expect(readdirSync(path('figures')).filter((name) => name.endsWith('.svg'))).toEqual([
    'confusions.svg',
    'error-consistency.svg',
    'figure-2-accuracy.svg',
  ]);
});

test('any column defines subgroups, a duplicate of a test image is not trained on, and user text is escaped', async () => {
  const markupText = '<b>&"x';
  cpSync(lab.files.images, lab.path('more'), { recursive: true });
  lab.write(
    'more/cat/cat1.png',
    await sharp(lab.path('images/cat/cat0.png')).flop().resize(150).linear(0.9, 10).png().toBuffer(),
  );
  const rows = lab.files.stimuli.map(
    ({ path }, index) =>
      `${path};${path.startsWith('car') ? `"${markupText.replace('"', '""')}"` : ''};${index % 2 ? 'test' : 'train'};${index},5;${index % 4 < 2 ? 'Day' : 'night'}`,
  );
  await lab.run(
    'import',
    'stimuli',
    'split.likeness',
    'more',
    '--metadata',
    writeResponseTable('more.csv', rows, 'file;category;split;Size;time'),
  );
  await lab.run('import', 'gaze', 'split.likeness', ...lab.files.recordings);
  const { csv, text, stderr } = await lab.runAndExport('split.likeness', { splitBy: ['size', 'Time'] });
  expect(stderr).toContain('1 training image left out for being a near-duplicate of a test image: cat/cat0.png');
  const levels = csv('estimates.csv').filter(({ measure, split }) => measure === 'similarity' && split !== null);
  expect([...new Set(levels.map(({ split, level }) => `${split} ${level}`))]).toEqual([
    'size up to 15.5',
    'size above 15.5',
    'time day',
    'time night',
    `category ${markupText}`,
    'category cat',
    'category flower',
  ]);
  expect(csv('tests.csv').map(({ comparison }) => comparison)).toContain('condition x time');
  for (const file of ['report.html', 'figures/figure-2-accuracy.svg', 'figures/confusions.svg']) {
    expect(text(file)).toMatch(/&lt;b&gt;&amp;/);
    expect(text(file)).not.toContain('<b>&');
  }
  expect(await lab.fail(...lab.getRunArgs('split.likeness', { splitBy: 'colour' }))).toContain(
    'names the column "colour"',
  );
});
