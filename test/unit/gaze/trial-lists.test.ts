// Tables beside a recording that name each trial's image.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ASC_HEADER, buildAscTrial } from '../../helpers/asc.ts';
import { inspectFile, listImageNames, readGaze } from '../../helpers/gaze-files.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const TITTA_CASE_PATH = join(root, 'test', 'cases', 'images-named-in-another-file', 'A01_gaze.csv');
const tittaFile = workspace.write('titta/A01_gaze.csv', readFileSync(TITTA_CASE_PATH));
const asc = ASC_HEADER + [1, 2].map((trial) => buildAscTrial(trial, [{ position: [9, 9], ms: 100 }])).join('');
const eyeLinkFile = workspace.write('eyelink/p1.asc', asc);

function readWithList(file: string, list: string, mapping = {}) {
  return readGaze(file, { placement: 'fill', trialList: workspace.write('list.csv', list), ...mapping });
}

test('case images-named-in-another-file: Titta’s messages name 2 trials', async () => {
  expect(await inspectFile(TITTA_CASE_PATH)).toMatchObject({
    format: 'Tobii SDK',
    trials: 2,
    images: ['harbour.png', 'meadow.png'],
    notes: ['its messages were read from A01_msg.csv.'],
  });
  const { trials, warnings } = await readGaze(TITTA_CASE_PATH, { placement: 'fill' });
  expect(warnings).toEqual([]);
  expect(trials).toMatchObject([
    { participant: 'A01', viewings: [{ imageName: 'harbour.png', onset: 9000, offset: 9490 }] },
    { participant: 'A01', viewings: [{ imageName: 'meadow.png', onset: 9500, offset: 9990 }] },
  ]);
});

test.each([
  ['messages', 'timestamp,message\n9000000,STIM ON: a.png\n9400000,STIM OFF: a.png\n9500000,STIM ON: b.png\n', {}],
  [
    'messages with a mapping',
    'time,msg,pic\n9000000,go,a.png\n9400000,stop,\n9500000,go,b.png\n',
    { onsetMessage: 'go' },
  ],
  ['onsets in the recording’s unit', 'onset,image\n9000000,a.png\n9500000,b.png\n', {}],
  ['onsets in seconds', 'Onset (s);Duration (s);Foto\n9,5;0,4;b.png\n9;0,4;a.png\n', {}],
])('a list of %s segments a continuous recording', async (_, list, mapping) => {
  expect((await readWithList(tittaFile, list, mapping)).trials).toMatchObject([
    { viewings: [{ imageName: 'a.png', onset: 9000 }] },
    { viewings: [{ imageName: 'b.png', onset: 9500 }] },
  ]);
});

test.each([
  ['order', 'image\na.png\nb.png\n'],
  ['label', 'trial,image\n2,b.png\n3,c.png\n1,a.png\n'],
  ['order, where labels count from 0', 'trial,image\n0,a.png\n1,b.png\n'],
  ['order, among instructions', 'screen,photo\nwelcome,\ntrial,a.png\ntrial,b.png\n'],
  ['order, where onsets are on another clock', 'onset,image\n0.5,a.png\n3.5,b.png\n'],
  ['participant', 'participant,image\np0,x.png\np0,y.png\nP1,a.png\nP1,b.png\n'],
])('a list is matched to the recording’s trials by %s', async (_, list) => {
  expect(listImageNames(await readWithList(eyeLinkFile, list))).toEqual(['a.png', 'b.png']);
});

test('a list’s other columns are variables', async () => {
  const { trials } = await readWithList(eyeLinkFile, 'image,key\na.png,f\nb.png,j\n', { responseVariable: 'key' });
  expect(trials.map(({ response }) => response)).toEqual(['f', 'j']);
});

test.each([
  [eyeLinkFile, 'image\na.png\nb.png\nc.png\n', 'it lists 3 trials, and the recording of "p1" has 2'],
  [eyeLinkFile, 'participant,image\np2,a.png\np3,b.png\n', 'no row for the participant "p1"'],
  [tittaFile, 'onset,image\n9000000,a.png\n,b.png\n', 'line 3: the column "onset" has no value'],
  [tittaFile, 'onset,image\n0,a.png\n0.5,b.png\n', 'Give times on the recording’s clock'],
])('a list that does not match the recording is rejected (%#)', (file, list, message) =>
  expect(readWithList(file, list)).rejects.toThrow(message),
);

test('NAME_trials.csv is found beside a recording, and reported if it does not match', async () => {
  const file = workspace.write('beside/p2.asc', asc);
  workspace.write('beside/p2_trials.csv', 'image\na.png\nb.png\n');
  const recording = await readGaze(file, { placement: 'fill' });
  expect([listImageNames(recording), recording.notes]).toEqual([
    ['a.png', 'b.png'],
    [expect.stringContaining('p2_trials.csv')],
  ]);
  workspace.write('beside/p2_trials.csv', 'image\na.png\n');
  const { trials, warnings } = await readGaze(file, { placement: 'fill' });
  expect([trials.length, warnings[0]]).toEqual([
    2,
    expect.stringContaining('was not used. p2_trials.csv: it lists 1 trial'),
  ]);
});
