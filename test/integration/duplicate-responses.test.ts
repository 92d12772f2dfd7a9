import { beforeAll, expect, test } from 'vitest';
import { loadResponsesByImage, loadResponseCounts } from '../../src/main/project/repositories/responses.ts';
import { buildRecording, setUpTinyProjects, type TinyProject } from '../helpers/tiny-project.ts';

const { openProject } = setUpTinyProjects();
const IMAGES = ['cat/a.png', 'cat/b.png', 'dog/c.png', 'dog/d.png'];
const RECORDED = ['a.png,cat,500', 'b.png,dog,600', 'c.png,dog,700'];
const WITH_TIMES = { header: 'participant,image,response,rt_ms' };
let template: TinyProject;

beforeAll(async () => {
  await using project = (template = await openProject());
  await project.importImages(IMAGES);
  const trials = RECORDED.map((row) => row.split(',')).map(([image, response, rt]) => ({
    picture: image,
    answer: response,
    rt,
  }));
  await project.importRecording('p1.asc', buildRecording(trials));
});

const listResponses = ({ session }: TinyProject) =>
  [...loadResponsesByImage(session.openProject, 'stimuli', null).values()]
    .flat()
    .map(({ response }) => response)
    .sort()
    .join(' ');

test.each([
  ['the same responses', ['a.png,CAT,', 'b.png,dog,', 'c.png,dog,'], 'cat dog dog'],
  ['one more trial', [...RECORDED, 'd.png,dog,800'], 'cat dog dog dog'],
  ['a repeated presentation', [...RECORDED, 'a.png,cat,900'], 'cat cat dog dog'],
  ['keys for the categories', ['a.png,f,501', 'b.png,j,601', 'c.png,j,701'], 'cat dog dog'],
  ['one response that differs', ['a.png,cat,', 'b.png,cat,', 'c.png,dog,'], 'cat dog dog'],
  ['another session', ['a.png,cat,505', 'b.png,dog,900', 'c.png,dog,400'], 'cat cat dog dog dog dog'],
])('each trial counts once beside a table with %s', async (description, rows, expected) => {
  await using project = await openProject(template);
  const { warnings } = await project.importResponses(
    'table.csv',
    rows.map((row) => `p1,${row}`),
    WITH_TIMES,
  );
  expect(listResponses(project)).toBe(expected);
  expect(await project.api.project.check()).toMatchObject({ responses: expected.split(' ').length });
  const expectedWarning =
    description === 'another session' ? 'hold other responses' : '3 responses in table.csv are also in a recording';
  expect(warnings).toContainEqual(expect.stringContaining(expectedWarning));
});

test('a duplicate of an excluded trial does not count, and another participant’s responses are not duplicates', async () => {
  await using project = await openProject(template);
  await project.importResponses('table.csv', [...RECORDED.map((row) => `p1,${row}`), `p2,${RECORDED[1]}`], WITH_TIMES);
  await project.api.recordings.excludeByLabel({ participant: 'p1', label: '1', reason: 'blink' });
  expect(listResponses(project)).toBe('dog dog dog');
});

test('a psychometric curve counts a trial once, whether or not the recording supplies it', async () => {
  await using project = await openProject(template);
  project.sql("UPDATE images SET metadata = json_object('level', rowid || '0')");
  await project.importResponses('table.csv', ['p1,10,cat', 'p1,20,dog', 'p1,30,dog'], {
    header: 'participant,level,response',
  });
  const listCounts = () => loadResponseCounts(project.session.openProject).map(({ file, count }) => `${file} ${count}`);
  expect(listCounts()).toEqual(Array(3).fill('table.csv 1'));
  project.sql("UPDATE trials SET variables = json_set(variables, '$.likeness_response', response)");
  expect(listCounts()).toEqual(Array(3).fill('p1.asc 1'));
});
