// What is particular to each older format. released-projects.test.ts checks every row and every exported number.
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { findChangedCells } from './compare-exports.ts';
import { readExpectedTables, readExportedTables, readProjectFixture, readTables } from './fixtures.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

test('a project of format 3 keeps its landmarks and its responses at levels, and is backed up before the upgrade', async () => {
  const original = readProjectFixture('3');
  const path = lab.write('third.likeness', original);
  const earlier = lab.write('third.likeness.format-3.backup', 'an earlier backup');
  const before = readTables(path);
  expect([before.landmarks.length, before.origins.length]).toEqual([7, 3]);
  expect(new Set(before.responses.map(({ level }) => level)).size).toBe(21);

  const { stderr } = await lab.run('exclude', path, 's1', '--undo');
  expect(stderr).toContain('kept as it was in');
  expect(readFileSync(`${path}.format-3-2.backup`).equals(original)).toBe(true);
  expect(readFileSync(earlier, 'utf8')).toBe('an earlier backup');
  expect(await lab.check(path)).toMatchObject({ ok: true, images: 7, participants: 3, responses: 252, studies: 1 });
});

test('a project of format 2 keeps its responses and its study, and knows its table again', async () => {
  const path = lab.write('second.likeness', readProjectFixture('2'));
  const before = readTables(path);
  await lab.run('exclude', path, 'a', '--undo');
  expect(await lab.check(path)).toMatchObject({ ok: true, images: 12, participants: 4, responses: 24, studies: 1 });

  const rows = before.responses.map((row) => [row.participant, row.image_name, row.response, row.response_ms]);
  const table = lab.write('responses.csv', ['participant,image,response,rt_ms', ...rows].join('\n'));
  expect((await lab.run('import', 'responses', path, table)).stderr).toContain('is in the project already');
});

test('a project of format 1 is read untouched, and is upgraded whole by the first change', async () => {
  const original = readProjectFixture('1');
  const path = lab.write('old.likeness', original);
  const before = readTables(path);
  const counts = { ok: true, images: 12, participants: 2, trials: 24, regions: 4, studies: 1 };
  expect(await lab.check(path)).toMatchObject(counts);
  await lab.run('export', path, 'read-only');
  expect(findChangedCells(readExpectedTables('1'), readExportedTables(lab.path('read-only')))).toEqual([]);
  expect(readdirSync(lab.path('read-only/guided-focus/figures'))).toContain('figure-6-trade-off.png');
  expect(readFileSync(path).equals(original)).toBe(true);

  await lab.run('exclude', path, 's1', '--undo');
  expect(await lab.check(path)).toMatchObject(counts);

  // Its steps still count: running it again only adds the analyses. Its runs can be used in the new ways.
  const study = toOptionArgs({ ...SMALL_STUDY_OPTIONS, runs: 2, ratios: [0, 0.5], ratioRuns: 2, identity: false });
  await lab.run('run', path, 'guided-focus', ...study);
  const added = readTables(path).steps.filter(({ key }) => !before.steps.some((old) => old.key === key));
  expect(added.map(({ task }) => task).sort()).toEqual([
    'behaviour',
    'compare',
    'region-indices',
    'similarity-splits',
    'time-course',
    'trade-off',
  ]);
  expect((await lab.run('weights', 'export', path, 'old.safetensors', '--run', '2')).stdout).toContain('3 classes');
});
