// Tests that a leaderboard's exported maps are those that it scored, on images of three aspect ratios.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { METRIC_NAMES } from '../../src/main/metrics/registry.ts';
import { IDENTITY_PSEUDONYMIZER } from '../../src/main/services/export/pseudonyms.ts';
import { exportStudyMaps } from '../../src/main/services/export/study-maps.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { loadStudyTables } from '../helpers/study-tables.ts';
import { getTargetValue, TARGET_IMAGES, writeMaps, writeTargetStudy } from '../helpers/target-study.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
afterAll(() => workspace.remove());
const projectPath = workspace.path('project.likeness');
const IMAGES = TARGET_IMAGES.slice(0, 3);

let core: Awaited<ReturnType<typeof openInProcessCore>>;
beforeAll(async () => {
  const { directory, fixations } = await writeTargetStudy(workspace, IMAGES);
  core = await openInProcessCore(projectPath);
  await core.done(core.api.stimuli.import({ directory }));
  await core.done(core.api.gaze.import({ files: [fixations] }));
  const maps = writeMaps(workspace, 'Sharp', (image, x, y) => getTargetValue(image, x, y, 0.03), IMAGES);
  await core.done(core.api.models.importMaps({ name: 'Sharp', directory: maps }));
  return () => core.session.close();
});

async function runLeaderboard(name: string, options: object) {
  const defaults = { recipe: 'leaderboard', networks: [], windows: 1, checkImages: 0, device: 'cpu' };
  await core.done(core.api.studies.run({ ...defaults, name, ...options }));
  return loadStudyTables(projectPath, name);
}

test.each([
  { fit: 'whole', fitBlur: true },
  { fit: 'crop', fitBlur: false },
])('exported maps, imported again, score as they did: %o', async ({ fit, fitBlur }) => {
  const network = { network: 'demo-net', weights: 'random', name: 'Network' };
  const original = await runLeaderboard(fit, { networks: [network], maps: 'Sharp', fit, fitBlur });
  // A complete export would also draw every study's figures.
  const project = core.session.openProject;
  const destination = { studyDirectory: workspace.path(`export-${fit}`), isOutOfDate: false };
  const job = { update: () => undefined, signal: new AbortController().signal };
  await exportStudyMaps(project, loadSavedStudy(project, fit), destination, job, IDENTITY_PSEUDONYMIZER);
  for (const name of ['Network', 'Sharp']) {
    const directory = workspace.path(`export-${fit}`, 'maps', name);
    await core.done(core.api.models.importMaps({ name: `${name} again`, directory, replace: true }));
  }
  const repeated = await runLeaderboard('repeated', { maps: ['Network again', 'Sharp again'], fit });
  // With fitted blur, two metrics use the blurred centre bias.
  const columns = METRIC_NAMES.filter((name) => !fitBlur || !['partial-r', 'information-gain'].includes(name)).map(
    (name) => name.replace('-', '_'),
  );
  for (const name of ['Network', 'Sharp']) {
    const expectedRows = original['details/metrics.csv'].filter((row) => row.name === name);
    const rows = repeated['details/metrics.csv'].filter((row) => row.name === `${name} again`);
    expect(rows.map(({ cc }) => cc !== null)).toEqual([true, true, true]);
    for (const column of columns)
      for (const [imageIndex, row] of rows.entries())
        expect.soft(row[column], `${name}, ${column}, ${row.image}`).toBeCloseTo(expectedRows[imageIndex][column], 3);
  }
  if (!fitBlur) return;
  expect(original['leaderboard.csv'].find(({ name }) => name === 'Sharp').score).toBeGreaterThan(0.98);
  // In pixels of the square image, the gaze map's sigma is 5.64, the fixations' is 2 and the model's is 1.92.
  const blurRow = original['blur.csv'].find(({ name, image }) => name === 'Sharp' && image === 'image-02.png');
  expect(blurRow).toMatchObject({ sigma_image_px: expect.closeTo(5.64, 2), sigma_degrees: null });
});
