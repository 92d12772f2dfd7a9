import { existsSync } from 'node:fs';
import { expect } from '@playwright/test';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { createSeededModel } from '../helpers/models.ts';
import { importSmallStudy } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

test('weights are installed offline from a local file, and a wrong file is rejected', async ({ lab, open }) => {
  await saveModel(lab.path('stick', 'faces.safetensors'), createSeededModel('mobilenetv3-small', 'timm'));
  const { page, button, pick, captureAndCheckAccessibility } = await open();
  await button('Weights…').click();
  await pick('Add a file…', lab.path('stick', 'faces.safetensors'));
  await expect(page.getByRole('row', { name: /own\/faces/ })).toContainText(/MobileNetV3-Small.*10 classes.*Installed/);
  await captureAndCheckAccessibility('weights');
  await pick('Take timm/vgg11.tv_in1k from a file', lab.path('stick', 'faces.safetensors'));
  await expect(page.getByText(/faces.safetensors: these weights are not for VGG11/)).toBeVisible();
  await button('Remove own/faces').click();
  await page.getByRole('button', { name: 'Remove', exact: true }).click();
  await expect(page.getByRole('row', { name: /own\/faces/ })).toHaveCount(0);
});

test('all layers of a network are trained from scratch, explained by every method, and exported', async ({
  lab,
  open,
}) => {
  await importSmallStudy(lab);
  await lab.run(
    'run',
    'p.likeness',
    'guided-focus',
    ...['network=demo-net', 'weights=random', 'runs=2', 'ratios=[]'].flatMap((option) => ['--option', option]),
  );
  const window = await open({ project: lab.path('p.likeness') });
  const { page, button, panel, pick, captureAndCheckAccessibility, getCanvasDataUrl, select } = window;
  await panel('Training');
  await button(/^Device: (CPU|GPU)/).click();
  await expect(page.getByRole('region', { name: 'CPU' })).toContainText('GFLOP/s');
  await expect(page.getByRole('dialog')).toContainText('In use');
  await captureAndCheckAccessibility('devices');
  await page.keyboard.press('Escape');

  await page.getByRole('textbox', { name: 'Study name' }).fill('from scratch');
  await select('Train', 'The whole network');
  await button('More settings').click();
  await select('Optimiser', 'Adam');
  await page.getByRole('textbox', { name: 'Batch size' }).fill('6');
  await page.getByRole('checkbox', { name: 'Random flip' }).check();
  await select('Method', 'LayerCAM');
  await captureAndCheckAccessibility('training-settings');
  await button('Run study').click();
  await expect(page.getByText('Finished "from scratch"')).toBeVisible();
  await captureAndCheckAccessibility('training-whole');
  await button('Export network…').first().click();
  await pick('Save as…', lab.path('run.safetensors'));
  await expect.poll(() => existsSync(lab.path('run.safetensors'))).toBe(true);

  await panel('Saliency');
  await button('Explain these maps').click();
  await expect(page.getByText(/maps are LayerCAM/)).toBeVisible();
  await page.keyboard.press('Escape');
  await page.getByText('Explore', { exact: true }).click();
  const predictionRegion = page.getByRole('region', { name: 'The network says' });
  const drawings = new Set();
  for (const method of [
    'Grad-CAM',
    'CAM',
    'LayerCAM',
    'Grad-CAM++',
    'HiResCAM',
    'SmoothGrad',
    'Integrated gradients',
    'Occlusion',
  ]) {
    await select('Method', method);
    await expect(predictionRegion).toBeVisible();
    drawings.add(await getCanvasDataUrl(/^Map at/));
  }
  // At the last layer of this network, Grad-CAM and HiResCAM give identical maps.
  expect(drawings.size).toBeGreaterThanOrEqual(6);
  await captureAndCheckAccessibility('explore-occlusion');
  const predicted = await getCanvasDataUrl(/^Map at/);
  await predictionRegion.getByRole('button').last().click();
  await expect(predictionRegion.getByRole('button').last()).toHaveAttribute('aria-current', 'true');
  expect(await getCanvasDataUrl(/^Map at/)).not.toBe(predicted);

  await select('Class', 'True class');
  await select('Method', 'LayerCAM');
  await select('Layer', 'All five stages');
  await expect(page.getByRole('img', { name: /^Map at .* stage \d/ })).toHaveCount(5);
  await captureAndCheckAccessibility('explore-stages');
});
