// Workbooks of several sheets, for gaze, responses and metadata.
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import writeXlsxFile from 'write-excel-file/node';
import readResponses from '../../../src/main/behaviour/read-responses.ts';
import readRecording from '../../../src/main/gaze/read-recording.ts';
import { readMetadata } from '../../../src/main/stimuli/metadata.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';
import type { Rows } from '../../helpers/tables.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

async function writeWorkbook(sheets: Record<string, Rows>) {
  const workbook = writeXlsxFile(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data })));
  return workspace.write('workbook.xlsx', await workbook.toBuffer());
}

async function readGazeParticipants(file: string, participant?: string) {
  const { trials } = await readRecording({ file, participant }, null, () => undefined);
  return trials.map(({ participant }) => participant);
}

async function readWorkbookResponses(sheets: Record<string, Rows>) {
  const { trials, notes } = await readResponses({ file: await writeWorkbook(sheets) });
  return { answers: trials.map(({ participant, response }) => `${participant} ${response}`), notes };
}

const HEADER = ['participant', 'image', 'response'];
const CAT_ROW = ['S1', 'a.png', 'cat'];
const DOG_ROW = ['S2', 'a.png', 'dog'];

test('case sheet-per-participant: gaze and responses both give 3 participants', async () => {
  const directory = join(root, 'test', 'cases', 'sheet-per-participant');
  expect(await readGazeParticipants(join(directory, 'sheet-per-person.xlsx'))).toEqual(['S1', 'S2', 'S3']);
  const { trials, notes } = await readResponses({ file: join(directory, 'sheet-per-person-responses.xlsx') });
  expect(trials.map(({ participant }) => participant)).toEqual(['S1', 'S2', 'S3']);
  expect(notes).toEqual([]);
});

test('sheets may order, spell and omit columns differently, and a skipped sheet is named', async () => {
  const result = await readWorkbookResponses({
    Notes: [['Collected in May']],
    First: [
      [...HEADER, 'rt_ms'],
      [...CAT_ROW, 500],
    ],
    Second: [['Title'], ['Answer', 'Image', 'Subject'], DOG_ROW.toReversed()],
    Ages: [
      ['participant', 'age'],
      ['S1', 30],
    ],
  });
  expect(result).toEqual({
    answers: ['S1 cat', 'S2 dog'],
    notes: [expect.stringMatching(/2 sheets were not read.*"Notes", "Ages"/)],
  });
});

test('sheet names are the participants where no column names them', async () => {
  const responses = [HEADER.slice(1), CAT_ROW.slice(1)];
  expect(await readWorkbookResponses({ Ana: responses, Ben: responses })).toEqual({
    answers: ['Ana cat', 'Ben cat'],
    notes: [expect.stringContaining('each sheet’s name is used: "Ana", "Ben"')],
  });
  const fixations = [
    ['image', 'x', 'y', 'duration_ms'],
    ['a.png', 50, 50, 250],
  ];
  expect(await readGazeParticipants(await writeWorkbook({ Ana: fixations, Ben: fixations }))).toEqual(['Ana', 'Ben']);
  const blocks = await writeWorkbook({ First: fixations, Second: [fixations[0], ['b.png', 50, 50, 250]] });
  expect(await readGazeParticipants(blocks, 'Cara')).toEqual(['Cara', 'Cara']);
});

test('a sheet that concatenates the others counts once, and a subset of a sheet is rejected', async () => {
  const allRows = [HEADER, CAT_ROW, DOG_ROW];
  const { answers: responses } = await readWorkbookResponses({
    S1: [HEADER, CAT_ROW],
    S2: [HEADER, DOG_ROW],
    All: allRows,
  });
  expect(responses).toEqual(['S1 cat', 'S2 dog']);
  await expect(readWorkbookResponses({ Raw: allRows, Clean: [HEADER, CAT_ROW] })).rejects.toThrow(
    'the rows of sheet "Clean" are also in sheet "Raw"',
  );
});

test('metadata comes from every sheet, and an error names its sheet', async () => {
  const header = ['file', 'category', 'split'];
  const readWithSplit = async (split: string) => {
    const sheets = { Cats: [header, ['a.png', 'cat', 'test']], Dogs: [header, ['b.png', 'dog', split]] };
    return readMetadata(await writeWorkbook(sheets), ['a.png', 'b.png']);
  };
  const { labels, warnings } = await readWithSplit('train');
  expect([...labels.values()].map(({ category }) => category)).toEqual(['cat', 'dog']);
  expect(warnings).toEqual([]);
  await expect(readWithSplit('tset')).rejects.toThrow('line 2 of sheet "Dogs": the split "tset"');
});
