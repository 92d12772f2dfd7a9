import { existsSync, readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { toOptionArgs } from '../helpers/workspace.ts';
import { killProcess, listDescendantWorkers } from '../helpers/processes.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS, writeSmallStudy } from '../helpers/small-study.ts';
import { importThroughWindow, test } from '../helpers/window.ts';
import { WorkerGate } from '../helpers/worker-gate.ts';

test('every empty panel links to its prerequisite', async ({ lab, open }) => {
  const { page, button, panel, pick, captureAndCheckAccessibility } = await open();
  await expect(button('Try the demo')).toBeVisible();
  await captureAndCheckAccessibility('start');
  await pick('New project', lab.path('Empty'));
  for (const name of ['Gaze', 'Manipulations', 'Training', 'Saliency', 'Statistics']) {
    await panel(name);
    await button('Go to Stimuli').click();
    await expect(page.getByRole('heading', { name: 'Import the images that people saw' })).toBeVisible();
  }
  await captureAndCheckAccessibility('empty-stimuli');
  await button('Import images…').click();
  await pick('Choose Image folder', (await writeSmallStudy(lab)).images);
  await captureAndCheckAccessibility('import-dialog');
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByText('30 images in 3 categories.')).toBeVisible();

  await panel('Manipulations');
  await button('Go to Gaze').click();
  await expect(button('Import gaze…')).toBeVisible();
  await panel('Statistics');
  await button('Go to Training').click();
  await expect(page.getByText('No fine-tuning image has gaze, so only STD is trained.')).toBeVisible();
  await captureAndCheckAccessibility('first-training');

  await button('Close project').click();
  await expect(button('Try the demo')).toBeVisible();
  await captureAndCheckAccessibility('start-with-recent');
  await page.getByRole('region', { name: 'Recent projects' }).getByRole('button', { name: 'Empty' }).click();
  await expect(page.getByRole('heading', { name: 'Training', level: 1 })).toBeVisible();
  await panel('Stimuli');
  await expect(page.getByText('30 images in 3 categories.')).toBeVisible();
});

test('the demo runs from one click, and every panel shows it', async ({ lab, open }) => {
  const gate = new WorkerGate(lab);
  gate.closeAt('compare');
  const { app, page, button, panel, captureAndCheckAccessibility, getCanvasDataUrl, pick, select } = await open();
  await button('Try the demo').click();
  await expect(page.getByText('Simulated data')).toBeVisible();
  await expect(page.getByText('144 images in 6 categories.')).toBeVisible();
  await panel('Training');
  await expect(page.getByRole('region', { name: 'Training now' }).locator('.recharts-line-curve')).not.toHaveCount(0);
  await page.screenshot({ path: 'test-results/screens/demo-training-live.png' });
  gate.open();
  await expect(page.getByText('Finished', { exact: true })).toBeVisible();
  await expect(page.getByRole('region', { name: 'Learning curves' }).locator('.recharts-line-curve')).toHaveCount(6);
  await captureAndCheckAccessibility('demo-training');

  await panel('Stimuli');
  await captureAndCheckAccessibility('demo-stimuli');
  await button('Next: Gaze').click();
  await expect(page.getByRole('article').getByText('Pass')).toHaveCount(12);
  await captureAndCheckAccessibility('demo-cards');
  await page.getByRole('tab', { name: 'Maps' }).click();
  await captureAndCheckAccessibility('demo-gaze');
  const pooledGazeMap = await getCanvasDataUrl(/Gaze map/);
  await page.getByRole('combobox', { name: 'Participant' }).click();
  await page.getByRole('option', { name: 'simulated-03' }).click();
  await expect.poll(() => getCanvasDataUrl(/Gaze map/)).not.toBe(pooledGazeMap);
  await captureAndCheckAccessibility('demo-scanpath');

  await button('Next: Manipulations').click();
  await captureAndCheckAccessibility('demo-manipulations');

  await panel('Saliency');
  await expect(page.getByRole('figure')).toHaveCount(4);
  await expect(page.getByText(/^baseline −?\d\.\d\d$/)).toHaveCount(3);
  await expect(page.getByText(/^ceiling \d\.\d\d$/)).toHaveCount(3);
  await expect(page.getByRole('img', { name: /Colour bar/ })).toBeVisible();
  await captureAndCheckAccessibility('demo-saliency');
  const humanGazeMap = await getCanvasDataUrl('Human gaze map');
  await page.getByRole('slider', { name: 'Opacity' }).press('Home');
  await expect.poll(() => getCanvasDataUrl('Human gaze map')).not.toBe(humanGazeMap);
  expect(await getCanvasDataUrl('Saliency map of the HS network')).toBe(await getCanvasDataUrl('Human gaze map'));
  await page.getByRole('slider', { name: 'Opacity' }).press('End');
  const firstSaliencyMap = await getCanvasDataUrl('Saliency map of the HS network');
  await page.getByRole('group', { name: 'Images' }).press('ArrowDown');
  await page.getByLabel('Native resolution').check();
  await page.getByRole('combobox', { name: 'Run' }).click();
  await page.getByRole('option', { name: 'Run 2' }).click();
  await expect(page.getByText(/^Predicts “/)).toHaveCount(3);
  await captureAndCheckAccessibility('demo-saliency-cells');
  expect(await getCanvasDataUrl('Saliency map of the HS network')).not.toBe(firstSaliencyMap);
  await page.getByText('Explore', { exact: true }).click();
  await select('Method', 'LayerCAM');
  await select('Layer', 'All five stages');
  await expect(page.getByRole('region', { name: 'The network says' })).toBeVisible();
  await captureAndCheckAccessibility('demo-explore');

  await button('Next: Statistics').click();
  await captureAndCheckAccessibility('demo-statistics');
  for (const name of ['Accuracy', 'Similarity', 'Regions', 'Over time', 'Trade-off', 'All tests', 'Methods']) {
    await page.getByRole('tab', { name }).click();
    await expect(page.getByRole('tabpanel')).toContainText(/Simulated data|Levene|Gaze maps cover/);
    await captureAndCheckAccessibility(`demo-${name.toLowerCase().replace(' ', '-')}`);
  }
  await page.getByRole('tab', { name: 'Findings' }).click();

  // The UI shows the same numbers as the export.
  await pick('Export…', lab.path('out'));
  await expect(page.getByText('Exported 144 gaze maps')).toBeVisible();
  const [{ difference, apa }] = lab.csv('out', 'guided-focus', 'tests.csv');
  const row = page.getByRole('table', { name: 'Headline tests' }).getByRole('row').nth(1);
  await expect(row.getByRole('cell').nth(2)).toHaveText(new RegExp(`${Math.abs(difference).toFixed(3)}$`));
  await expect(page.getByRole('table', { name: 'Headline tests' })).toContainText(apa);
  expect(existsSync(lab.path('out', 'SIMULATED.txt'))).toBe(true);
  expect(readFileSync(lab.path('out/guided-focus/figures/figure-2-accuracy.svg'), 'utf8')).toContain('Simulated data');

  // Neither Electron nor the core ever loaded TensorFlow.
  const [core] = listDescendantWorkers(app.process().pid, 'core.js');
  for (const pid of [app.process().pid, core])
    expect(readFileSync(`/proc/${pid}/maps`, 'utf8')).not.toContain('libtensorflow');
});

test('the preview follows the sliders, and the study takes their values', async ({ lab, open }) => {
  const window = await open();
  const { page, button, getCanvasDataUrl, panel } = window;
  await importThroughWindow(window, lab.path('p.likeness'), await writeSmallStudy(lab));
  await button('Next: Manipulations').click();
  const readFraction = async () =>
    Number.parseFloat(
      await page
        .getByText(/% blurred/)
        .first()
        .innerText(),
    );
  const before = await readFraction();
  await expect(page.locator('[aria-busy=true]')).toHaveCount(0);

  const thumb = await page.getByRole('slider', { name: 'Threshold' }).boundingBox();
  await page.mouse.move(thumb.x + 8, thumb.y + 8);
  await page.mouse.down();
  for (const distance of [60, 120, 180]) {
    const shown = await getCanvasDataUrl('Human-Spotlight');
    await page.mouse.move(thumb.x + distance, thumb.y + 8, { steps: 10 });
    await expect.poll(() => getCanvasDataUrl('Human-Spotlight')).not.toBe(shown);
  }
  await page.mouse.up();
  await expect.poll(readFraction).toBeGreaterThan(before);
  await page.getByRole('slider', { name: 'Threshold' }).press('End');

  // Closing the window immediately loses no setting.
  await button('Close project').click();
  await page.getByRole('region', { name: 'Recent projects' }).getByRole('button').click();
  await panel('Manipulations');
  await expect(page.getByRole('slider', { name: 'Threshold' })).toHaveAttribute('aria-valuenow', '0.99');
  await button('Restore the defaults').click();
  await expect.poll(readFraction).toBe(before);
});

test('invalid files show an error and leave the project unchanged', async ({ lab, open }) => {
  await importSmallStudy(lab);
  const { page, button, panel, pick, captureAndCheckAccessibility } = await open({
    project: lab.path('p.likeness'),
    panel: 'Stimuli',
  });
  lab.write('more/cat/broken.png', readFileSync(lab.path('images/cat/cat0.png')).subarray(0, 900));
  await button('Import images…').click();
  await pick('Choose Image folder', lab.path('more'));
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByRole('alert')).toContainText('broken.png: the image is corrupt');
  await button('Dismiss').click();

  await panel('Gaze');
  await pick('Import gaze…', lab.write('short.csv', 'participant,image,x,duration_ms\np,cat0.png,1,200\n'));
  await expect(page.getByRole('alert')).toContainText('short.csv, line 1: the column "y" is missing');
  await captureAndCheckAccessibility('import-error');
  await button('Cancel').click();
  await pick('Import gaze…', lab.write('stray.csv', 'participant,image,x,y,duration_ms\np,<b>yak</b>.png,9,9,200\n'));
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByRole('alert')).toContainText('no image that it names is in the project: <b>yak</b>.png');
  await expect(page.getByText('120 trials of 4 participants, on 30 of 30 images.')).toBeVisible();
});

test('a study resumes after killed workers and a cancellation', async ({ lab, open }) => {
  await importSmallStudy(lab);
  await lab.run(
    'run',
    'p.likeness',
    'guided-focus',
    ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, name: 'first', conditions: 'STD', windows: 2 }),
  );
  const gate = new WorkerGate(lab);
  gate.closeAt('explain');
  const { app, page, button, panel, captureAndCheckAccessibility } = await open({ project: lab.path('p.likeness') });
  await panel('Training');
  await page.getByLabel('Study name').fill('long');
  await page.getByLabel('Runs of each').fill('20');
  await expect(page.getByText('20 networks will learn')).toBeVisible();
  await button('Run study').click();
  await expect(page.getByText(/^Training [12]\/2$/)).toBeVisible();
  await expect(page.getByText('A study named “long” is already queued or running.')).toBeVisible();
  await expect(button('Run study')).toBeDisabled();

  // One worker crash is retried automatically. Repeated crashes fail the job, and the app keeps running.
  const killTimer = setInterval(
    () => listDescendantWorkers(app.process().pid, 'worker.js engine').forEach(killProcess),
    100,
  );
  await expect(page.getByRole('alert'))
    .toContainText('A worker process was killed')
    .finally(() => clearInterval(killTimer));
  await expect(page.getByText('Not finished')).toBeVisible();
  await captureAndCheckAccessibility('killed-worker');
  const { ok, steps } = await lab.check('p.likeness');
  expect(ok).toBe(true);
  await button('Dismiss').click();

  gate.closeAt('compare');
  await button('Resume').click();
  await gate.waitForWorker();
  // The completed training step is not among the pending steps.
  await expect(page.getByText(/^Saliency maps 2\/2$/)).toBeVisible();
  await expect(page.getByText(/^Training \d\/2$/)).toHaveCount(0);
  await button('Cancel').click();
  await expect(page.getByText('Not finished')).toBeVisible();
  expect(listDescendantWorkers(app.process().pid)).toEqual([]);
  expect((await lab.check('p.likeness')).steps).toBeGreaterThan(steps);

  gate.open();
  await button('Resume').click();
  await expect(page.getByText('Finished', { exact: true })).toHaveCount(2);
  await panel('Statistics');
  await expect(page.getByRole('combobox', { name: 'Study' })).toHaveValue('long');
});

test('results are marked out of date when their gaze data change', async ({ lab, open }) => {
  await importSmallStudy(lab);
  await lab.run(
    'run',
    'p.likeness',
    'guided-focus',
    ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, conditions: 'STD', windows: 2 }),
  );
  const { page, button, panel, captureAndCheckAccessibility } = await open({ project: lab.path('p.likeness') });
  await panel('Gaze');
  await button('Remove s2.asc').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await panel('Statistics');
  const outOfDateAlert = page.getByText('Out of date.');
  await expect(outOfDateAlert).toBeVisible();
  await captureAndCheckAccessibility('out-of-date');
  await button('Bring up to date').click();
  await expect(outOfDateAlert).toBeHidden();
  await panel('Training');
  await expect(page.getByText('Finished', { exact: true })).toBeVisible();
  await panel('Saliency');
  await expect(page.getByText(/^3 participants/)).toBeVisible();
});

test('a second window on a project can read it but not change it', async ({ lab, open }) => {
  await importSmallStudy(lab);
  const first = await open({ project: lab.path('p.likeness'), panel: 'Stimuli' });
  await expect(first.button('Import images…')).toBeEnabled();
  expect(await lab.fail('run', 'p.likeness', 'guided-focus', ...toOptionArgs(SMALL_STUDY_OPTIONS))).toMatch(
    /open for writing in process \d+/,
  );
  const second = await open({ project: lab.path('p.likeness'), panel: 'Stimuli' });
  await expect(second.page.getByText(/read-only here, because it is open for writing/)).toBeVisible();
  await expect(second.button('Import images…')).toBeDisabled();
  await second.captureAndCheckAccessibility('read-only');
});
