import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { expectExportedRunToAgree } from '../helpers/exported-run.ts';
import { startHub } from '../helpers/hub.ts';
import { createSeededModel } from '../helpers/models.ts';
import { StudyWorkspace, FULL_NETWORK_OPTIONS } from '../helpers/study-workspace.ts';

const lab = new StudyWorkspace(FULL_NETWORK_OPTIONS);

test('a trained run is exported, installed, and reproduces its predictions from the study', () =>
  expectExportedRunToAgree(lab, 'all', {
    augment: ['flip', 'crop'],
    balance: true,
    saliencyClass: 'predicted',
    conditions: ['HS'],
  }));

test('another saliency method retrains nothing, and only the first runs’ weights are stored', async () => {
  const project = lab.copyProject('kept');
  await lab.runStudy(project, { runs: 2 });
  // Two runs are each explained and scored, and the seven steps of analysis follow.
  expect(await lab.countComputedSteps(project, { runs: 2, saliency: 'hirescam' })).toBe(2 * 2 + 7);
  await lab.run('weights', 'export', project, 'second.safetensors', '--run', '2');
  lab.clearStepCache();
  expect(await lab.fail('weights', 'export', project, 'gone.safetensors', '--run', '2')).toContain('Raise "keepRuns"');
  await lab.runStudy(project, { runs: 2, keepRuns: 2 });
  await lab.run('weights', 'export', project, 'again.safetensors', '--run', '2');
  expect(readFileSync(lab.path('again.safetensors')).equals(readFileSync(lab.path('second.safetensors')))).toBe(true);
  expect(await lab.fail('weights', 'export', project, project)).toContain('must end in .safetensors');
});

test('a download is checked against the hub’s checksum, and weights are listed and removed', async () => {
  await saveModel(lab.path('stick/Gesichter ü.safetensors'), createSeededModel('demo-net'));
  const file = readFileSync(lab.path('stick/Gesichter ü.safetensors'));
  using hub = await startHub(lab);
  hub.file = file;
  hub.intercept = ({ url }, response) =>
    url.includes('damaged/stored') && response.end(Buffer.from(file).fill(1, 5000, 5001));
  await lab.run('weights', 'download', 'lab/sound');
  expect(await lab.fail('weights', 'download', 'lab/damaged')).toContain('checksum is not the expected one');
  await lab.run('weights', 'add', 'stick/Gesichter ü.safetensors');
  const listInstalledWeights = async () =>
    JSON.parse((await lab.run('weights', 'list', '--json')).stdout)
      .filter((entry) => entry.installed && entry.classNames.length === 10)
      .map(({ name }) => name);
  expect(await listInstalledWeights()).toEqual(['lab/sound', 'own/Gesichter-u']);
  expect(await lab.fail('weights', 'add', 'stick/Gesichter ü.safetensors')).toContain('installed already');
  expect(await lab.fail('weights', 'add', 'stick/Gesichter ü.safetensors', '--as', 'timm/vgg11.tv_in1k')).toContain(
    'not for VGG11',
  );
  expect(await lab.fail('weights', 'remove', '../..')).toContain('cannot be the name');
  await lab.run('weights', 'remove', 'own/Gesichter-u');
  expect(await listInstalledWeights()).toEqual(['lab/sound']);
  expect(await lab.fail(...lab.getRunArgs(lab.copyProject('absent'), { weights: 'own/Gesichter-u' }))).toContain(
    'not installed on this computer',
  );
});
