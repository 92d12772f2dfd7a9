// Images with an EXIF orientation, and linked images that were moved or edited.
import { readFileSync, renameSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { loadStoredImages } from '../../src/main/project/repositories/images.ts';
import { openImage } from '../../src/main/stimuli/decode.ts';
import { StepBuilder } from '../../src/main/steps/step-builder.ts';
import { hashValue } from '../../src/main/utils/digest.ts';
import { openCore } from '../helpers/core.ts';
import { createRotatedImage, createTiff, drawImage, measureBrightArea } from '../helpers/image-files.ts';
import { TestWorkspace, root } from '../helpers/workspace.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

type Core = Awaited<ReturnType<typeof openCore>>;

const STORED = { size: [64, 32], box: [0, 0, 32, 16] };
const UPRIGHT = { size: [32, 64], box: [16, 0, 32, 32] };

const findImage = ({ session }: Core, path: string) =>
  loadStoredImages(session.openProject).find((image) => image.path === path);
const getFiles = (core: Core, path: string) =>
  new StepBuilder(core.session.openProject, 'auto', null).createFileSource([findImage(core, path)]);

async function measureImage({ api }: Core, request: Parameters<Core['api']['images']['render']>[0]) {
  return measureBrightArea(Buffer.from((await api.images.render(request)).base64, 'base64'));
}

/** Asserts the orientation of the image that the UI, a task and a network receive. */
async function expectOrientation(core: Core, path: string, expected: typeof STORED) {
  const { id: image, width, height } = findImage(core, path);
  expect([width, height]).toEqual(expected.size);
  expect(await measureImage(core, { kind: 'whole', image })).toMatchObject(expected);
  const stimulusRequest = { image, condition: 'colour', boxes: {}, seed: 0, square: false, width, height };
  expect(await measureImage(core, { kind: 'shown', ...stimulusRequest })).toMatchObject(expected);
  const thumbnail = await measureImage(core, { kind: 'thumbnail', image });
  expect(thumbnail.size[0] / thumbnail.size[1]).toBe(width / height);
  const [source] = await getFiles(core, path).read();
  expect(await measureBrightArea(await openImage(source).png().toBuffer())).toMatchObject(expected);
}

test.each([false, true])('an import asks how rotated images were shown (linked: %s)', async (link) => {
  await using core = await openCore(lab.path(`import-${link}.likeness`));
  const { api, done } = core;
  lab.write('photographs/rotated.png', await createRotatedImage(6));
  lab.write('photographs/plain.png', await createRotatedImage(1, 50));
  const directory = lab.path('photographs');
  await expect(done(api.stimuli.import({ directory, link }))).rejects.toThrow(/1 image has an EXIF.*: rotated.png/);
  expect(await api.stimuli.list()).toEqual([]);

  const { warnings } = await done(api.stimuli.import({ directory, link, orientation: 'ignore' }));
  expect(warnings).toEqual(['The EXIF orientation of 1 image is ignored: rotated.png.']);
  await expectOrientation(core, 'rotated.png', STORED);
  expect(getFiles(core, 'plain.png').key).toBe(hashValue([findImage(core, 'plain.png').digest]));

  await done(api.stimuli.import({ directory, link }));
  const repeated = await done(api.stimuli.import({ directory, link, orientation: 'apply' }));
  expect(repeated.warnings).toEqual([expect.stringContaining('keep their orientation: rotated.png')]);
  await expectOrientation(core, 'rotated.png', STORED);
});

test('changing the orientation moves masks and landmarks, recomputes gaze, and changes only that image’s key', async () => {
  await using core = await openCore(lab.path('repair.likeness'));
  const { api, done, rows } = core;
  lab.write('faces/rotated.png', await createRotatedImage(6));
  lab.write('faces/plain.png', await createRotatedImage(1, 50));
  lab.write('faces/rotated.tem', '2\n20 8\n28 8\n0\n');
  const mask = drawImage(32, 64, (x, y) => (x >= 16 && y < 32 ? 255 : 0));
  lab.write('masks/face/rotated.png', await mask.png().toBuffer());
  await done(api.stimuli.import({ directory: lab.path('faces'), regions: lab.path('masks'), orientation: 'apply' }));
  const gaze = lab.write(
    'gaze.csv',
    'participant,image,duration,x,y\np,rotated.png,200,50,10\np,rotated.png,100,5,5\n',
  );
  await done(api.gaze.import({ files: [gaze] }));
  await done(api.project.saveAs({ path: lab.path('before-repair.likeness') }));
  const { id: image, digest } = findImage(core, 'rotated.png');
  const getKeys = () => ['rotated.png', 'plain.png'].map((path) => getFiles(core, path).key);
  const keys = getKeys();
  // This is the key that the image has in a project of format 4.
  expect(keys[0]).toBe(hashValue([digest]));
  await expectOrientation(core, 'rotated.png', UPRIGHT);
  expect(rows('SELECT on_image_ms FROM viewings')).toEqual([[100]]);

  await done(api.stimuli.files.orient({ mode: 'ignore' }));
  await expectOrientation(core, 'rotated.png', STORED);
  const [rotatedMask] = await api.regions.list({ image });
  expect(await measureImage(core, { kind: 'mask', image, digest: rotatedMask.digest })).toMatchObject(STORED);
  expect((await api.landmarks.of({ image })).landmarks.points).toEqual([
    [8, 12],
    [8, 4],
  ]);
  expect(rows('SELECT on_image_ms FROM viewings')).toEqual([[300]]);
  expect(getKeys().map((key, index) => key === keys[index])).toEqual([false, true]);
  expect((await api.project.findMergeConflicts({ path: lab.path('before-repair.likeness') })).sets).toEqual([
    { name: 'stimuli', paths: ['rotated.png'] },
  ]);

  await done(api.stimuli.files.orient({ images: 'rotated.png', mode: 'apply' }));
  await expectOrientation(core, 'rotated.png', UPRIGHT);
  expect(getKeys()).toEqual(keys);
  expect(await api.project.check()).toMatchObject({ ok: true });
});

test('the command line takes the orientation, exports in it, and lists and changes it', async () => {
  lab.write('one/rotated.png', await createRotatedImage(6));
  expect(await lab.fail('import', 'stimuli', 'cli.likeness', 'one')).toContain('--orientation');
  await lab.run('import', 'stimuli', 'cli.likeness', 'one', '--orientation', 'apply');
  await lab.run('images', 'orient', 'cli.likeness', 'stimuli', '--orientation', 'ignore');
  expect((await lab.run('images', 'orient', 'cli.likeness')).stdout).toContain('stimuli/rotated.png: ignored');
  await lab.run('faces', 'export', 'cli.likeness', 'stimuli', 'exported');
  expect(await measureBrightArea(lab.path('exported', 'colour', 'rotated.png'))).toMatchObject(STORED);
});

test('importing a floating-point TIFF again repairs one that was stored as black, and changes only its key', async () => {
  await using core = await openCore(lab.path('float.likeness'));
  lab.write('tiffs/float.tif', createTiff(Float32Array.of(0.9), 'grey'));
  lab.write('tiffs/bytes.tif', createTiff(Uint8Array.of(10), 'grey'));
  const importTiffs = () => core.done(core.api.stimuli.import({ directory: lab.path('tiffs') }));
  await importTiffs();
  // Format 4 had no decoding, and a dark thumbnail.
  core.sql("UPDATE images SET decoding = NULL, thumbnail = (SELECT thumbnail FROM images WHERE path = 'bytes.tif')");
  const getKeys = () => ['float.tif', 'bytes.tif'].map((path) => getFiles(core, path).key);
  const keys = getKeys();
  await importTiffs();
  expect(getKeys().map((key, index) => key === keys[index])).toEqual([false, true]);
  for (const kind of ['thumbnail', 'whole'] as const) {
    const { size, pixelCount } = await measureImage(core, { kind, image: findImage(core, 'float.tif').id });
    expect(pixelCount).toBe(size[0] * size[1]);
  }
});

test('a face whose first two landmarks are on the lip is not aligned by them', async () => {
  await using core = await openCore(lab.path('lip.likeness'));
  const directory = `${root}/test/cases/tem-first-points-not-pupils/faces`;
  const { warnings } = await core.done(core.api.stimuli.import({ directory }));
  expect(warnings).toEqual([expect.stringContaining('not the pupils')]);
  await core.api.project.close();
  expect(await lab.fail('faces', 'prepare', 'lip.likeness', 'drawn.png', '--set', 'ready')).toMatch(
    /drawn.png must be the pupils.* 5 px apart/,
  );
});

test('moved and edited linked images are reported and repaired', async () => {
  const writeImage = async (path: string, grey: number) => lab.write(path, await createRotatedImage(1, grey));
  for (const [index, name] of ['moved', 'renamed', 'edited', 'seen'].entries())
    await writeImage(`linked/${name}.png`, index);
  {
    await using core = await openCore(lab.path('linked.likeness'));
    await core.done(core.api.stimuli.import({ directory: lab.path('linked'), link: true }));
    const gaze = lab.write('seen.csv', 'participant,image,duration,x,y\np,seen.png,200,5,5\n');
    await core.done(core.api.gaze.import({ files: [gaze] }));
    expect(await core.api.stimuli.files.findLinkProblems()).toEqual({ missing: [], changed: [] });
  }
  lab.write('elsewhere/backup/seen.png', readFileSync(lab.path('linked/seen.png')));
  renameSync(lab.path('linked/moved.png'), lab.path('elsewhere/moved.png'));
  renameSync(lab.path('linked/renamed.png'), lab.path('elsewhere/new name.png'));
  await writeImage('linked/edited.png', 100);
  await writeImage('linked/seen.png', 101);

  const { stdout, stderr } = await lab.run('check', 'linked.likeness', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    missingLinks: ['linked/moved.png', 'linked/renamed.png'],
    changedLinks: ['linked/edited.png', 'linked/seen.png'],
  });
  expect(stderr).toMatch(/2 linked images cannot be found[^]*2 linked images have been edited/);
  const accepted = await lab.run('images', 'accept-edits', 'linked.likeness');
  expect(accepted.stdout).toContain('Updated 1 linked image: edited.png');
  expect(accepted.stderr).toContain('seen.png was not updated, because participants saw the original');
  expect((await lab.run('images', 'relink', 'linked.likeness', 'elsewhere')).stdout).toContain('Relinked 3 images');

  await using core = await openCore(lab.path('linked.likeness'));
  expect(await core.api.stimuli.files.findLinkProblems()).toEqual({ missing: [], changed: [] });
  expect(findImage(core, 'renamed.png').link).toBe('elsewhere/new name.png');
  for (const { path } of await core.api.stimuli.list()) await expectOrientation(core, path, STORED);
  // The edited image keeps its id, so its masks can be imported with it.
  lab.write('edited/edited.png', readFileSync(lab.path('linked/edited.png')));
  lab.write('edited-masks/face/edited.png', await createRotatedImage(1, 0));
  await core.done(
    core.api.stimuli.import({ directory: lab.path('edited'), regions: lab.path('edited-masks'), link: true }),
  );
  expect(findImage(core, 'edited.png').regions).toEqual(['face']);
});
