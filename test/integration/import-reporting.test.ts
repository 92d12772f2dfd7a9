// Import settings appear in the methods text and the BIDS export, and a watched directory detects every format.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import sharp from 'sharp';
import { afterAll, expect, test, vi } from 'vitest';
import { watchDirectory } from '../../src/main/services/import/watch-directory.ts';
import { removeOrientation } from '../../src/main/stimuli/remove-orientation.ts';
import { createRotatedImage } from '../helpers/image-files.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { writeTinyStudy } from '../helpers/tiny-studies.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
afterAll(() => lab.remove());

test.each(['leaderboard', 'guided-focus'])('the methods of a %s study state assumed durations', async (recipe) => {
  const files = await writeTinyStudy(lab, recipe, recipe, { seed: 1, runCount: 1, participantCount: 1, imageCount: 2 });
  await using core = await openInProcessCore(lab.path(`${recipe}.likeness`));
  const { api, done } = core;
  await done(api.stimuli.import({ directory: files.images, metadata: files.metadata }));
  await done(api.gaze.import({ files: [files.fixations] }));
  const importRows = (name: string, columns: string, rows: string[], mapping = {}) => {
    const lines = [`participant,image,${columns}`, ...rows.map((row) => `${name},test-0.png,${row}`)];
    return done(api.gaze.import({ files: [lab.write(`${recipe}/${name}.csv`, lines.join('\n'))], mapping }));
  };
  await importRows('default', 'x,y', ['10,10', '20,20']);
  await importRows('onsets', 'x,y,onset_ms', ['10,10,0', '20,20,300']);
  await importRows('excluded', 'x,y', ['30,30'], { fixationDurationMs: 400 });
  await api.recordings.exclude({ kind: 'participant', subject: 'excluded', reason: 'Poor calibration' });
  const quickOptions = recipe === 'leaderboard' ? { checkImages: 0 } : { metrics: false, conditions: 'STD' };
  await done(api.studies.run({ ...files.options, ...quickOptions, windows: 1 }));
  const { methods } = await api.studies.report({ study: recipe });
  expect(methods.find(({ title }) => title === 'Gaze maps').text.match(/In \d[^.]*assumed[^.]*/g)).toEqual([
    'In 1 recording, fixations that had no duration were assumed to last 250 ms',
    'In 1 recording, fixations that had no duration were assumed to last until the next one’s onset',
  ]);
});

test.each(['jpeg', 'png', 'tiff', 'webp'])('a %s image loses its orientation and keeps its pixels', async (format) => {
  const tagged = await sharp(await createRotatedImage(1))
    .withMetadata({ orientation: 6 })
    .toFormat(format)
    .toBuffer();
  expect(await sharp(tagged).metadata()).toMatchObject({ orientation: 6 });
  const untagged = await removeOrientation(tagged);
  expect(await sharp(untagged).metadata()).toMatchObject({ format, autoOrient: { width: 64, height: 32 } });
  expect(await sharp(untagged).raw().toBuffer()).toEqual(await sharp(tagged).raw().toBuffer());
});

test.each([
  ['ignore', { width: 64, height: 32 }],
  ['apply', { width: 32, height: 64 }],
])('with the orientation mode %s, a BIDS export’s image is shown as %j', async (orientation, size) => {
  lab.write('rotated/photo.png', await createRotatedImage(6));
  await using core = await openInProcessCore(lab.path(`${orientation}.likeness`));
  const { api, done } = core;
  await done(api.stimuli.import({ directory: lab.path('rotated'), orientation }));
  const samples = Array.from({ length: 200 }, (_, index) => `p1,photo.png,${2 * index},10,10`);
  const file = lab.write('samples.csv', ['participant,image,t,x,y', ...samples].join('\n'));
  await done(api.gaze.import({ files: [file], mapping: { columns: { time: 't' }, coordinates: 'image' } }));
  await done(api.project.export({ directory: lab.path(orientation), bids: true }));
  const exported = readFileSync(lab.path(orientation, 'stimuli/stimuli/photo.png'));
  expect((await sharp(exported).metadata()).autoOrient).toEqual(size);
});

test('a watched directory reports a JSON recording, and not a BIDS sidecar', async () => {
  lab.write('watched/earlier.json', '[]');
  const abortController = new AbortController();
  const reportedNames: string[] = [];
  await watchDirectory(lab.path('watched'), abortController.signal, (path) => reportedNames.push(basename(path)));
  for (const name of ['dataset_description.json', 'sub-1_physio.json', 'sub-1_events.json', 'webgazer.json'])
    lab.write(`watched/${name}`, '[]');
  await vi.waitUntil(() => reportedNames.includes('webgazer.json'), { timeout: 120_000 });
  abortController.abort();
  expect(reportedNames).toEqual(['webgazer.json']);
});
