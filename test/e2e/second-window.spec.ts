import { rmSync } from 'node:fs';
import { expect } from '@playwright/test';
import { Project } from '../../src/main/project/project.ts';
import { startHub } from '../helpers/hub.ts';
import { toOptionArgs } from '../helpers/workspace.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

test('a read-only window follows the writer, confirms each download, and handles a double click once', async ({
  lab,
  open,
}) => {
  const hub = await startHub(lab);
  await importSmallStudy(lab);
  const path = lab.path('p.likeness');
  const writer = new Project(path, 'write');
  const { app, page, button, panel, openTab, pick, captureAndCheckAccessibility } = await open({
    project: path,
    panel: 'Gaze',
  });
  await openTab('Participants');
  await expect(button('Exclude s2')).toBeDisabled();
  await button('Reopen for writing').click();
  await expect(page.getByText('The project is still read-only')).toBeVisible();
  await captureAndCheckAccessibility('read-only');
  await button('Dismiss').click();
  writer.close();

  await lab.run('exclude', path, 's2', '--reason', 'fell asleep');
  await expect(page.getByText('fell asleep')).toBeVisible();
  await lab.run(
    'run',
    path,
    'guided-focus',
    ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, weights: 'lab/small', conditions: 'STD', windows: 1 }),
  );
  await panel('Training');
  await expect(page.getByText('Finished', { exact: true })).toBeVisible();
  await button('Reopen for writing').click();
  await expect(page.getByText('This project is read-only')).toBeHidden();

  const removeWeights = () => {
    rmSync(lab.path('home/weights'), { recursive: true });
    hub.requests.length = 0;
  };
  removeWeights();
  await panel('Saliency');
  await page.getByText('Explore', { exact: true }).click();
  await expect(page.getByText('The weights lab/small are not installed')).toBeVisible();
  await captureAndCheckAccessibility('explore-missing-weights');
  expect(hub.requests).toEqual([]);
  await button('Download weights').click();
  await expect(page.getByRole('region', { name: 'The network says' })).toBeVisible();

  removeWeights();
  await panel('Training');
  await button('Export network…').click();
  await app.evaluate(({ dialog }, filePath) => {
    globalThis.dialogCount = 0;
    dialog.showSaveDialog = async () => {
      globalThis.dialogCount++;
      await new Promise((resolve) => (globalThis.closeDialog = resolve));
      return { canceled: false, filePath };
    };
  }, lab.path('run.safetensors'));
  await button('Save as…').dblclick();
  await expect.poll(() => app.evaluate(() => globalThis.dialogCount)).toBeGreaterThan(0);
  await app.evaluate(() => globalThis.closeDialog());
  const prompt = page.getByRole('dialog', { name: 'Download weights?' });
  await expect(prompt).toContainText('“Export run.safetensors” needs them');
  expect(await app.evaluate(() => globalThis.dialogCount)).toBe(1);
  await captureAndCheckAccessibility('download-prompt');
  expect(hub.requests).toEqual([]);
  await prompt.getByRole('button', { name: 'Download' }).click();
  await expect(page.getByText(/^Wrote .*run.safetensors/)).toBeVisible();

  // The prompt is stacked above the modal dialog of a job.
  removeWeights();
  await button('Project file').click();
  await pick('Pack for', lab.path('packed.likeness'));
  await prompt.getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
  expect(hub.requests).toEqual([]);

  // This button's label names the download, so no further confirmation is requested.
  await page.getByRole('textbox', { name: 'Study name' }).fill('second');
  await page.getByRole('textbox', { name: 'Runs of each' }).fill('11');
  await button('Download weights and run').dblclick();
  await expect(page.getByText('Finished "second"')).toBeVisible();
  await expect(page.getByText('That did not work')).toBeHidden();
  expect((await lab.run('log')).stdout.match(/\(Study\) started/g)).toHaveLength(2);
  hub[Symbol.dispose]();
});
