// Synthetic logs of PsychoPy and jsPsych, in the layouts that those programs write.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import readResponses from '../../../src/main/behaviour/read-responses.ts';
import type { ResponseMapping } from '../../../src/main/behaviour/response-mapping.ts';
import { openCore } from '../../helpers/core.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const getCasePath = (path: string) => join(root, 'test', 'cases', path);
const readCase = (path: string, columns: ResponseMapping['columns'] = {}) =>
  readResponses({ file: getCasePath(path), mapping: { columns } });
const readText = (text: string, columns: ResponseMapping['columns'] = {}) =>
  readResponses({ file: workspace.write('A01.txt', text), mapping: { columns } });
const listResponses = ({ trials }: Awaited<ReturnType<typeof readResponses>>) => trials.map(({ response }) => response);

describe('jsPsych', () => {
  const columns = { level: 'morph', response: 'response' };
  const records = JSON.parse(readFileSync(getCasePath('jspsych-json/A01.json'), 'utf8'));

  test('JSON gives 10 responses', async () => {
    const table = await readCase('jspsych-json/A01.json', columns);
    expect(listResponses(table).join('')).toBe('ffjjjffjjj');
    expect(table.trials[1]).toMatchObject({ participant: 'A01', level: 30, responseMs: 600 });
  });

  test.each([
    ['indented', JSON.stringify(records, null, 2)],
    ['as a DataCollection', JSON.stringify({ trials: records })],
    ['as JSON Lines', records.map((record) => JSON.stringify(record)).join('\r\n')],
    ['after a survey', JSON.stringify([{ trial_type: 'survey-text', response: { age: '3' } }, ...records])],
  ])('JSON %s gives the same responses', async (_, text) => {
    expect(listResponses(await readText(text, columns)).join('')).toBe('ffjjjffjjj');
  });

  test('several runs in one file need a participant column', async () => {
    const formatRuns = (key: string) =>
      ['a', 'b'].map((id) => JSON.stringify(records.map((record) => ({ ...record, [key]: id })))).join('\n');
    await expect(readText(formatRuns('worker'), columns)).rejects.toThrow(/holds 2 runs/);
    const { trials } = await readText(formatRuns('subject'), columns);
    expect(trials.map(({ participant }) => participant).join('')).toBe('aaaaaaaaaabbbbbbbbbb');
  });

  test('truncated JSON is rejected as invalid JSON', async () => {
    await expect(readText(JSON.stringify(records).slice(0, -9), columns)).rejects.toThrow(/not valid JSON/);
  });

  test('-1 is a timeout', async () => {
    const table = await readCase('jspsych-minus-one-timeout/A01.csv', { level: 'morph', response: 'key_press' });
    expect(table.trials).toHaveLength(20);
    expect(table.trials.filter(({ response }) => response === null)).toMatchObject([
      { level: 70, responseMs: NaN },
      { level: 30, responseMs: NaN },
    ]);
    expect(table.readings).toEqual(['"74" is the response at high levels']);
  });

  test('-1 with a response time is a response', async () => {
    const text = 'rt,response,trial_type,time_elapsed,morph\n500,-1,a,1,0\n500,1,a,2,9\n-1,-1,a,3,9\n';
    expect(listResponses(await readText(text))).toEqual(['-1', '1', null]);
  });
});

describe('PsychoPy', () => {
  test('a loop named trials_practice is practice, and the only keyboard is the response', async () => {
    const table = await readCase('psychopy-practice-loop/psychopy.csv');
    expect(table.trials).toMatchObject([
      { imageName: '1008.jpg', response: 'animal', responseMs: 500 },
      { imageName: '1015.jpg', response: 'food', responseMs: 500 },
    ]);
    expect(table.practiceTrialCount).toBe(2);
  });

  test.each([
    ['practice', 2],
    ['trialsPractice2', 2],
    ['loop_prac', 2],
    ['facepractise', 2],
    ['block_training', 2],
    ['trials_after_practice', 4],
    ['postTraining', 4],
    ['practiced_faces', 4],
    ['restraining', 4],
  ])('with a first loop named %s there are %i trials', async (loopName, expectedCount) => {
    const text = readFileSync(getCasePath('psychopy-practice-loop/psychopy.csv'), 'utf8');
    expect((await readText(text.replace('trials_practice', loopName))).trials).toHaveLength(expectedCount);
  });

  test('one block’s keyboard gives that block’s trials, and a note names the other', async () => {
    const first = await readCase('psychopy-response-per-block/A01.csv', { response: 'resp_1.keys' });
    const second = await readCase('psychopy-response-per-block/A01.csv', { response: 'resp_2.keys' });
    expect(listResponses(first)).toEqual(['c', 'c', 'd', 'd']);
    expect(listResponses(second)).toEqual(['c', 'c', 'd', 'd']);
    expect(first.notes).toEqual([expect.stringMatching(/^4 rows were not read.*"resp_1.keys\+resp_2.keys"/)]);
    expect(second.digest).not.toBe(first.digest);
  });

  test('each block imports separately with accuracy 1, and is not duplicated by importing the whole file', async () => {
    await using core = await openCore(workspace.path('blocks.likeness'));
    const { api, done: waitForJob } = core;
    await waitForJob(api.stimuli.import({ directory: getCasePath('psychopy-response-per-block/images') }));
    const files = [getCasePath('psychopy-response-per-block/A01.csv')];
    const importColumn = (response: string, replace = false) =>
      waitForJob(api.responses.import({ files, mapping: { columns: { response } }, replace }));
    for (const response of ['resp_1.keys', 'resp_2.keys'])
      expect((await importColumn(response)).summary).toBe('Imported 4 responses of 1 participant; accuracy 1.');
    await expect(importColumn('resp_1.keys+resp_2.keys')).rejects.toThrow(/differs from the A01.csv/);
    await importColumn('resp_1.keys+resp_2.keys', true);
    expect(await api.responses.tables()).toMatchObject([{ name: 'A01.csv', responses: 8 }]);
  });

  test('several keyboards are read together only when they are named together', async () => {
    const path = 'psychopy-response-per-block/A01.csv';
    await expect(readCase(path)).rejects.toThrow(/all of them as "resp_1.keys\+resp_2.keys"/);
    await expect(readCase(path, { response: 'resp_1.keys+resp_3.keys' })).rejects.toThrow(/"resp_3.keys" is missing/);
    const table = await readCase(path, { response: 'resp_1.keys + resp_2.keys' });
    expect(listResponses(table).join('')).toBe('ccddccdd');
    expect(table.trials.map(({ responseMs }) => responseMs)).toEqual(Array(8).fill(500));
    expect(table.notes).toEqual([]);
  });

  test('a timeout is kept as a trial, unlike a row of passive viewing or of another keyboard in the same loop', async () => {
    const text = [
      'image,view.thisN,main.thisN,left.keys,right.keys,psychopyVersion',
      'viewed.png,0,,,,2024',
      'answered.png,,0,c,,2024',
      'empty.png,,1,,,2024',
      'none.png,,2,None,,2024',
      'other.png,,3,,d,2024',
    ].join('\n');
    const { trials } = await readText(text, { response: 'left.keys' });
    expect(trials.map(({ imageName }) => imageName)).toEqual(['answered.png', 'empty.png', 'none.png']);
  });

  test('unused columns may have similar names', async () => {
    const table = await readCase('psychopy-similar-columns/A01.csv', { level: 'morph', response: 'key_resp.keys' });
    expect(listResponses(table).join('')).toBe('fffjjffjjj');
  });

  test('among similar columns the exact name is read, and an ambiguous name is rejected', async () => {
    const text = 'image,resp_.keys,resp_.rt,resp.keys,resp.rt,psychopyVersion\na.png,space,9,c,0.5,2024\n';
    expect((await readText(text, { response: 'resp.keys' })).trials).toMatchObject([
      { response: 'c', responseMs: 500 },
    ]);
    await expect(readText(text, { response: 'resp keys' })).rejects.toThrow(/two columns are named/);
  });
});
