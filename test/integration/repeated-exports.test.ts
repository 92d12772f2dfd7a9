import { existsSync, globSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { buildRecording, setUpTinyProjects, type TinyProject } from '../helpers/tiny-project.ts';

const { lab, openProject } = setUpTinyProjects();
const USER_TEXT = 'file,notes\nmine,mine\n';
let template: TinyProject;

beforeAll(async () => {
  await using project = (template = await openProject());
  await project.importImages(['cat/a.png', 'cat/b.png', 'dog/c.png', 'dog/d.png']);
  await project.importRecording('p1.asc', buildRecording([{ picture: 'a.png', answer: -45 }]));
  await project.importRecording('p2.asc', buildRecording([{ picture: 'c.png' }], 910));
  await project.api.tasks.save({
    design: { paradigm: 'categorisation', name: 'task', practiceTrials: 0 },
    replaces: null,
  });
});

const listFiles = (directory: string, pattern: string) => globSync(pattern, { cwd: lab.path(directory) }).sort();
const SCREEN = { width: 800, height: 600, widthCm: 53, distanceCm: 60 };

/**
 * For each export kind: the function that starts it, one of its files, and a change that makes a `stale` file stale.
 */
const KINDS = {
  results: {
    start: ({ api }: TinyProject, destination) => api.project.export(destination),
    file: 'participants.csv',
    stale: 'gaze-maps/*/*.npy',
  },
  bids: {
    start: ({ api }: TinyProject, destination) => api.project.export({ ...destination, bids: true }),
    file: 'participants.tsv',
    stale: 'sub-*',
  },
  images: {
    start: ({ api }: TinyProject, destination) =>
      api.conditions.exportImages({ ...destination, images: 'stimuli', conditions: ['grey'] }),
    file: 'images.csv',
    stale: 'grey/dog/*.png',
  },
};

async function excludeDog(project: TinyProject) {
  const [[subject]] = project.rows("SELECT id FROM images WHERE path = 'dog/c.png'");
  await project.api.recordings.exclude({ kind: 'participant', subject: 'p2', reason: 'asleep' });
  await project.api.recordings.exclude({ kind: 'image', subject, reason: 'blurred' });
}

test.each(Object.entries(KINDS))(
  'an export of %s replaces the user’s file only on request, and leaves nothing stale',
  async (kind, { start, file, stale }) => {
    await using project = await openProject(template);
    const directory = lab.path(kind);
    const path = lab.write(`${kind}/${file}`, USER_TEXT);
    await expect(project.done(start(project, { directory }))).rejects.toThrow(
      `would replace: ${file}. Nothing was written`,
    );
    expect([listFiles(kind, '{*,.*}'), readFileSync(path, 'utf8')]).toEqual([[file], USER_TEXT]);
    await project.done(start(project, { directory, overwrite: true }));
    expect(listFiles(kind, stale)).toHaveLength(2);

    const notes = lab.write(`${kind}/notes.csv`, USER_TEXT);
    await excludeDog(project);
    await project.done(start(project, { directory }));
    expect(listFiles(kind, stale)).toHaveLength(1);
    expect(readFileSync(notes, 'utf8')).toBe(USER_TEXT);
  },
);

test.each(Object.entries(KINDS))('an export of %s without a manifest is recognised', async (kind, { start, stale }) => {
  await using project = await openProject(template);
  const directory = lab.path(`unrecorded-${kind}`);
  await project.done(start(project, { directory }));
  rmSync(`${directory}/.likeness-export.json`);
  await excludeDog(project);
  await project.done(start(project, { directory }));
  expect(listFiles(`unrecorded-${kind}`, stale)).toHaveLength(1);
});

test('a table that was edited after an export without a manifest is treated as a user file', async () => {
  await lab.run('export', template.name, 'edited');
  expect(readFileSync(lab.path('edited/trials.csv'), 'utf8')).toContain(',-45,');
  rmSync(lab.path('edited/.likeness-export.json'));
  const path = lab.write(
    'edited/participants.csv',
    readFileSync(lab.path('edited/participants.csv'), 'utf8').replace('p1,', 'p1,31'),
  );
  utimesSync(path, new Date(), new Date(Date.now() + 60_000));
  expect(await lab.fail('export', template.name, 'edited')).toContain('would replace: participants.csv.');
  await lab.run('export', template.name, 'edited', '--overwrite');
  expect(lab.csv('edited/participants.csv')[0].age).toBeNull();
});

test('a BIDS description that was edited after an export without a manifest is treated as a user file', async () => {
  await using project = await openProject(template);
  const request = { directory: lab.path('described'), bids: true };
  await project.done(project.api.project.export(request));
  rmSync(lab.path('described/.likeness-export.json'));
  const path = lab.path('described/dataset_description.json');
  writeFileSync(path, readFileSync(path, 'utf8').replace('Eye tracking', 'My study'));
  utimesSync(path, new Date(), new Date(Date.now() + 3_600_000));
  await expect(project.done(project.api.project.export(request))).rejects.toThrow('replace: dataset_description.json.');
});

test('images of another condition are preserved, unless the image is no longer selected', async () => {
  await using project = await openProject(template);
  const exportImages = (images: string, condition: string) =>
    project.done(
      project.api.conditions.exportImages({ directory: lab.path('conditions'), images, conditions: [condition] }),
    );
  await exportImages('category=cat', 'invert');
  await exportImages('category=dog', 'grey');
  await excludeDog(project);
  await exportImages('category=dog', 'colour');
  expect(listFiles('conditions', '**/*.png')).toEqual([
    'colour/dog/d.png',
    'grey/dog/d.png',
    'invert/cat/a.png',
    'invert/cat/b.png',
  ]);
});

test('a task export preserves the user’s guide, and removes the images for another screen', async () => {
  await using project = await openProject(template);
  const exportTask = (options: object) =>
    project.done(
      project.api.tasks.export({
        task: 'task',
        directory: lab.path('task'),
        participants: 1,
        screen: SCREEN,
        ...options,
      }),
    );
  lab.write('task/guide.md', USER_TEXT);
  await expect(exportTask({})).rejects.toThrow('would replace: guide.md.');
  await exportTask({ overwrite: true });
  const imageFiles = listFiles('task', 'pictures/*');
  rmSync(lab.path('task/.likeness-export.json'));
  await exportTask({ screen: { ...SCREEN, distanceCm: 50 } });
  expect(listFiles('task', 'pictures/*')).toHaveLength(imageFiles.length);
  expect(imageFiles.filter((path) => existsSync(lab.path('task', path)))).toEqual([]);
});
