// Studies that train more than a head.
import { copyFileSync, cpSync, renameSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectExportedRunToAgree } from '../helpers/exported-run.ts';
import { computeMean, TestWorkspace } from '../helpers/workspace.ts';
import { writeSmallStudy } from '../helpers/small-study.ts';
import { StudyWorkspace, FULL_NETWORK_OPTIONS } from '../helpers/study-workspace.ts';
import { SOFTWARE_VULKAN } from '../helpers/vulkan.ts';

const lab = new StudyWorkspace(FULL_NETWORK_OPTIONS);

test.each([
  ['head', {}],
  ['last-stage', { network: 'resnet18', epochs: 1, saliency: 'layer-cam', layer: 'stage2' }],
  [
    'all',
    { augment: ['flip', 'crop'], balance: true, saliency: 'occlusion', saliencyClass: 'predicted', conditions: ['HS'] },
  ],
])(
  'a run that trained %s is exported, installed, and reproduces its predictions from the study',
  (trainable, changes) => expectExportedRunToAgree(lab, trainable, changes),
);

test('a linked training set stays on disk, is sampled uniformly, is split by identity, and can be moved', async () => {
  const otherLab = new TestWorkspace();
  const { stimuli } = await writeSmallStudy(otherLab, 40);
  cpSync(otherLab.path('images'), lab.path('many'), { recursive: true });
  otherLab.remove();
  // One identity has half of the images.
  const getIdentity = (index: number) => (index % 40 >= 20 ? 'much' : `p${index % 10}`);
  lab.write('many.csv', `file,Person\n${stimuli.map(({ path }, index) => `${path},${getIdentity(index)}\n`).join('')}`);
  const project = lab.copyProject('linked');
  const size = statSync(lab.path(project)).size;
  await lab.run('import', 'stimuli', project, 'many', '--set', 'many', '--link', '--metadata', 'many.csv');
  expect(statSync(lab.path(project)).size - size).toBeLessThan(100_000);

  const settings = { trainingSet: 'many', sample: 33, epochs: 40, patience: 40 };
  // The first ten images of each category are also in the test set.
  expect((await lab.runStudy(project, settings)).stderr).toContain('30 training images left out');
  const trained = lab.loadTables(project)['details/images.csv'].filter(({ split }) => split === 'fine-tuning');
  const identities = trained.map(({ image, category }) => `${category} ${getIdentity(Number(/\d+/.exec(image)))}`);
  expect([identities.length, new Set(identities).size]).toEqual([33, 33]);

  await lab.runStudy(project, { set: 'many', epochs: 1 });
  const rowsByIdentity = Map.groupBy(lab.loadTables(project)['details/images.csv'], ({ image }) =>
    getIdentity(Number(/\d+/.exec(image))),
  );
  expect([...rowsByIdentity.values()].map((rows) => new Set(rows.map(({ split }) => split)).size)).toEqual(
    Array(11).fill(1),
  );

  renameSync(lab.path('many'), lab.path('moved'));
  lab.clearStepCache();
  expect((await lab.check(project)).missingLinks).toHaveLength(120);
  expect(await lab.fail(...lab.getRunArgs(project, { set: 'many', epochs: 2 }))).toMatch(
    /many\/c.*linked image is not there/,
  );
  await lab.run('import', 'stimuli', project, 'moved', '--set', 'many', '--link');
  await lab.runStudy(project, { set: 'many', epochs: 2 });
  copyFileSync(lab.path('moved/car/car1.png'), lab.path('moved/car/car0.png'));
  lab.clearStepCache();
  expect(await lab.fail(...lab.getRunArgs(project, { set: 'many', epochs: 3 }))).toMatch(
    /car0.png: this linked image has changed/,
  );
});

test('with software Vulkan, auto selects the faster CPU, and a study that names WebGPU matches the CPU', async () => {
  const defaultEnv = lab.env;
  lab.env = { ...defaultEnv, ...SOFTWARE_VULKAN };
  try {
    const report = JSON.parse((await lab.run('doctor', '--json')).stdout);
    expect(report.devices.at(-1)).toMatchObject({ device: 'webgpu', selfTest: 'passed' });
    expect(report.device).not.toBe('webgpu');
    const results = [];
    for (const device of ['cpu', 'webgpu']) {
      for (const trainable of ['head', 'all']) {
        await lab.runStudy(lab.copyProject(device), { device, trainable, optimiser: 'sgd', epochs: 2 });
        const tables = lab.loadTables(`${device}.likeness`);
        results.push(computeMean(tables['similarity.csv'].map(({ pearson_r }) => pearson_r)));
        expect(tables['details/provenance.csv'].find(({ step }) => step === 'explain').device).toBe(device);
      }
    }
    expect(results[0]).not.toBeCloseTo(results[1], 3);
    for (const index of [0, 1]) expect(results[index + 2]).toBeCloseTo(results[index], 4);
  } finally {
    lab.env = defaultEnv;
  }
});
