import { expect } from '@playwright/test';
import { getOsiePaths } from '../helpers/data.ts';
import { computeMean, toOptionArgs } from '../helpers/workspace.ts';
import { importThroughWindow, test } from '../helpers/window.ts';

test('the guided-focus study runs on real photographs and gaze from the window', async ({ lab, open }) => {
  const window = await open();
  const { page, button, panel, captureAndCheckAccessibility, pick, select } = window;
  await importThroughWindow(window, lab.path('OSIE.likeness'), getOsiePaths());
  await expect(page.getByText('3,600 trials of 15 participants, on 240 of 240 images.')).toBeVisible();
  await captureAndCheckAccessibility('osie-cards');
  await window.openTab('Maps');
  await captureAndCheckAccessibility('osie-gaze');
  await panel('Stimuli');
  await page.getByLabel('Find an image').fill('person');
  await page.getByTitle('person/1094.jpg').click();
  await page.getByLabel('Find an image').clear();
  await captureAndCheckAccessibility('osie-stimuli');
  await panel('Manipulations');
  await captureAndCheckAccessibility('osie-manipulations');

  await button('Next: Training').click();
  await page.getByLabel('Runs of each').fill('3');
  await expect(page.getByText('9 networks will learn 6 categories from 120 images')).toBeVisible();
  await button('Download weights and run').click();
  await expect(page.getByText('Finished', { exact: true })).toBeVisible();
  await captureAndCheckAccessibility('osie-training');
  await button('Next: Saliency').click();
  await expect(page.getByText(/^r = −?\d\.\d\d$/)).toHaveCount(3);
  await captureAndCheckAccessibility('osie-saliency');
  await page.getByText('Explore', { exact: true }).click();
  await page.getByLabel('Find an image').fill('animal');
  await page.getByTitle('animal/1009.jpg').click();
  await select('Network', 'ResNet-18 · ImageNet');
  await select('Method', 'LayerCAM');
  await select('Layer', 'All five stages');
  await expect(page.getByRole('region', { name: 'The network says' })).toContainText('beagle');
  await captureAndCheckAccessibility('osie-explore');
  await button('Next: Statistics').click();
  await expect(page.getByRole('table', { name: 'Headline tests' }).getByRole('button')).toHaveCount(6);
  await captureAndCheckAccessibility('osie-statistics');
  await window.openTab('Similarity');
  await button(/^HS, face:/).click();
  await expect(page.getByRole('dialog')).toContainText('test images, by r');
  await captureAndCheckAccessibility('osie-behind');
  await page.keyboard.press('Escape');
  await panel('Stimuli');
  await page.getByText('Regions', { exact: true }).click();
  await expect(page.getByText('142 of 240 images done.')).toBeVisible();
  await captureAndCheckAccessibility('osie-regions');

  await pick('Export…', lab.path('out'));
  await expect(page.getByText('Exported 240 gaze maps')).toBeVisible();
  const standard = lab.csv('out', 'guided-focus', 'accuracy.csv').filter(({ condition }) => condition === 'STD');
  expect(computeMean(standard.map(({ accuracy }) => accuracy))).toBeGreaterThan(0.5);

  // The command line defines the identical study.
  await button('Close project').click();
  await expect(button('New project')).toBeVisible();
  const repeatedRun = await lab.run(
    'run',
    'OSIE.likeness',
    'guided-focus',
    ...toOptionArgs({
      network: 'resnet18',
      runs: 3,
      ratios: [],
      epochs: 500,
      patience: 10,
      batchSize: 16,
      momentum: 0.98,
      weightDecay: 0.003,
    }),
  );
  expect(repeatedRun.stdout).toContain('Nothing to compute');
});
