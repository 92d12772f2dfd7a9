import { globSync, readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { createPseudonymizer } from '../../src/main/services/export/pseudonyms.ts';
import { buildRecording, setUpTinyProjects, type TinyProject } from '../helpers/tiny-project.ts';

const { lab, openProject } = setUpTinyProjects();
const DIRECTORIES = ['C:\\Users\\jdoe\\stimuli\\', '/home/jdoe/stimuli/', '../jdoe/'];
let template: TinyProject;

/** Each recording has a distinct x coordinate, which identifies its samples in an export. */
beforeAll(async () => {
  await using project = (template = await openProject());
  const { recordings: qualityApi } = project.api;
  await project.importImages(['cat/a.png', 'dog/b.png', 'dog/withdrawn.png']);
  const imagePaths = [`${DIRECTORIES[0]}a.png`, `${DIRECTORIES[1]}b.png`, `${DIRECTORIES[2]}missing.png`];
  const importRecordingAtX = (participant: string, x: number, shown = imagePaths) =>
    project.importRecording(
      `${x}.asc`,
      buildRecording(
        shown.map((imagePath) => ({ picture: imagePath, label: imagePath })),
        x,
      ),
      { participant },
    );
  await importRecordingAtX('Wilhelmina', 701);
  await importRecordingAtX('Wilhelmina', 702);
  await importRecordingAtX('Wilhelmina', 703, ['b.png']);
  await importRecordingAtX('Wilhelmina', 704, ['withdrawn.png']);
  await importRecordingAtX('Bartholomew', 705);
  const reason = 'private reason';
  const { exclusionSubject } = await qualityApi.findRecording({ participant: 'Wilhelmina', fileName: '702.asc' });
  await qualityApi.exclude({ kind: 'recording', subject: exclusionSubject, reason });
  await qualityApi.excludeByLabel({ participant: 'Wilhelmina', label: 'b.png', reason });
  await qualityApi.exclude({
    kind: 'image',
    subject: project.rows("SELECT id FROM images WHERE path LIKE '%withdrawn%'")[0][0],
    reason,
  });
  await qualityApi.exclude({ kind: 'participant', subject: 'Bartholomew', reason });
});

/** Returns the names and the texts of all files in an export. */
function readExport(directory: string) {
  return globSync('{**/*,.*}', { cwd: lab.path(directory) })
    .filter((path) => statSync(lab.path(directory, path)).isFile())
    .map((path) => {
      const bytes = /\.(png|npy)$/.test(path) ? '' : readFileSync(lab.path(directory, path));
      return `${path}\n${path.endsWith('.gz') ? gunzipSync(bytes) : bytes}`;
    })
    .join('\n');
}

const listRecordedXs = (text: string) => [701, 702, 703, 704, 705].filter((x) => text.includes(`\t${x}\t500\t`));
const PRIVATE_PATTERN = /jdoe|Wilhelmina|Bartholomew|private reason/;

test('by default a BIDS export has pseudonyms, base names and no excluded data', async () => {
  const { stderr } = await lab.run('export', template.name, 'default', '--bids');
  const text = readExport('default');
  expect(text).not.toMatch(PRIVATE_PATTERN);
  expect(text).not.toContain('withdrawn');
  expect(listRecordedXs(text)).toEqual([701]);
  expect(text).toContain('\tstimuli/cat/a.png\ta.png\t');
  expect(stderr).toContain('Left out: 8 excluded trials.');
});

test('names and excluded data are exported on request, and removed by the next export', async () => {
  await lab.run('export', template.name, 'full', '--bids', '--names', '--include-excluded');
  expect(listRecordedXs(readExport('full'))).toEqual([701, 702, 703, 704, 705]);
  expect(readExport('full')).toContain('sub-Bartholomew\tn/a\tn/a\tn/a\tn/a\tn/a\tprivate reason');
  await using project = await openProject(template);
  await project.done(project.api.project.export({ directory: lab.path('full'), bids: true, includeExcluded: true }));
  expect(listRecordedXs(readExport('full'))).toHaveLength(5);
  expect(readExport('full')).not.toMatch(PRIVATE_PATTERN);
});

test('no table of a pseudonymised export contains a local path', async () => {
  await using project = await openProject(template);
  await project.done(project.api.project.export({ directory: lab.path('coded'), codes: true }));
  expect(readExport('coded')).not.toMatch(PRIVATE_PATTERN);
  expect(lab.csv('coded/trials.csv').map(({ image }) => image)).toContain('missing.png');
  expect(lab.csv('coded/recordings.csv').filter(({ excluded }) => excluded)).toHaveLength(1);

  const { texts } = createPseudonymizer(project.session.openProject);
  for (const directory of [
    'C:\\Users\\Jane Doe\\',
    '/home/jane doe/',
    '\\\\server\\jane\\',
    'file:///home/jane/',
    '~/jane/',
  ])
    expect(texts({ weights: `${directory}tuned.pt`, note: `It needs ${directory}a.vcl.` })).toEqual({
      weights: 'tuned.pt',
      note: 'It needs a.vcl.',
    });
  for (const text of ['timm/resnet18.tv_in1k', 'cat/a.png', 'HS / AS / STD', 'blur-2/4/8', 'yes/no'])
    expect(texts(text)).toBe(text);
});
