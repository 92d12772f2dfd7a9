import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import { root } from '../helpers/workspace.ts';
import { writeSmallStudy } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

test('an old project is upgraded, merged, saved under another name, packed, compacted and recovered', async ({
  lab,
  open,
}) => {
  const office = lab.write('office.likeness', gunzipSync(readFileSync(join(root, 'test/compatibility/3.likeness.gz'))));
  const { images, table, recordings } = await writeSmallStudy(lab, 2);
  lab.write('images/closed/model.png', readFileSync(join(images, 'cat/cat0.png')));
  await lab.run('import', 'stimuli', 'station.likeness', images, '--set', 'faces');
  await lab.run('import', 'gaze', 'station.likeness', ...recordings.slice(0, 2));

  const { page, button, panel, openTab, pick, captureAndCheckAccessibility } = await open({ project: office });
  // A notice with Undo is dismissed after 15 seconds, and a screenshot can take that long on a busy machine.
  await page.evaluate((undoShownMs) => {
    const originalSetTimeout = setTimeout;
    window.setTimeout = (callback, ms, ...args) => (ms === undoShownMs ? 0 : originalSetTimeout(callback, ms, ...args));
  }, 15_000);
  const dialog = page.getByRole('dialog');
  const runMenuCommand = async (name: string, path: string) => {
    await button('Project file').click();
    await pick(name, path);
  };
  await expect(page.getByText('office.likeness.format-3.backup')).toBeVisible();
  await button('Project file').click();
  await expect(page.getByRole('menuitem', { name: 'Save as…' })).toBeVisible();
  await page.screenshot({ path: join(root, 'test-results/screens/file-menu.png'), animations: 'disabled' });
  await pick('Merge another project', lab.path('station.likeness'));
  await expect(dialog.getByText('closed/model.png')).toBeVisible();
  await dialog.getByRole('radiogroup', { name: 's1' }).getByLabel('The same person').check();
  await expect(dialog.getByRole('button', { name: 'Merge' })).toBeDisabled();
  await dialog.getByRole('radiogroup', { name: 's2' }).getByLabel('Someone else').check();
  await captureAndCheckAccessibility('merge');
  await dialog.getByRole('button', { name: 'Merge' }).click();
  await expect(page.getByText('Merged station.likeness: added 7 images, 12 trials with gaze.')).toBeVisible();
  await runMenuCommand('Merge another project', lab.path('station.likeness'));
  await expect(page.getByText('it has no new data')).toBeVisible();

  await runMenuCommand('Save as…', lab.path('second'));
  await expect(page).toHaveTitle('second – Likeness');
  expect(existsSync(`${office}-lease`)).toBe(false);
  await panel('Gaze');
  await openTab('Participants');
  await button('Exclude s2-station').click();
  await page.getByLabel('Reason').fill('fell asleep');
  await dialog.getByRole('button', { name: 'Exclude' }).click();
  await button('Include again: s2-station').click();
  await expect(page.getByText('fell asleep')).toBeHidden();
  await captureAndCheckAccessibility('undo');
  await button('Undo').click();
  await expect(page.getByText('fell asleep')).toBeVisible();

  await button('Other exports').click();
  await pick('Export with codes…', lab.path('coded'));
  await expect(page.getByText('Exported 6 gaze maps')).toBeVisible();
  const { participant: pseudonym } = lab.csv('coded/participants.csv').find(({ excluded }) => excluded);
  await button('Other exports').click();
  await page.getByRole('menuitem', { name: 'Key to the codes…' }).click();
  await expect(dialog.getByRole('row', { name: 's2-station' })).toContainText(pseudonym);
  await captureAndCheckAccessibility('codes');
  await page.keyboard.press('Escape');

  await runMenuCommand('Pack for', lab.path('packed.likeness'));
  await expect(page.getByText(/^Packed .*packed.likeness/)).toBeVisible();
  const intactBytes = readFileSync(lab.path('second.likeness'));
  await panel('Stimuli');
  await page.getByRole('radiogroup', { name: 'Animate' }).getByText('Yes').click();
  await button('Mark every “closed” as animate').click();
  await expect(button('Mark every')).toBeHidden();
  await button('Undo').click();
  await expect(button('Mark every')).toBeVisible();
  await button('Import images…').click();
  await pick('Choose Image folder', images);
  await pick('Choose Metadata table', table);
  await expect(page.getByRole('textbox', { name: 'Metadata table' })).not.toHaveValue('');
  await page.getByRole('textbox', { name: 'Set', exact: true }).fill('faces');
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(button('Import and replace')).toBeVisible();
  await captureAndCheckAccessibility('import-over');
  await page.getByRole('dialog', { name: 'Import over' }).getByRole('button', { name: 'Cancel' }).click();
  await page.getByRole('dialog', { name: 'Import images' }).getByRole('button', { name: 'Cancel' }).click();
  await expect(dialog).toHaveCount(0);
  await button('Remove this set…').click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await button('Project file').click();
  await page.getByRole('menuitem', { name: 'Compact…' }).click();
  await captureAndCheckAccessibility('compact');
  await dialog.getByRole('button', { name: 'Compact' }).click();
  await expect(page.getByText('Compacted from')).toBeVisible();
  expect(statSync(lab.path('second.likeness')).size).toBeLessThan(intactBytes.length);

  await button('Close project').click();
  intactBytes[intactBytes.indexOf('noPse')] ^= 1;
  await pick('Open a project', lab.write('damaged.likeness', intactBytes.fill(0, 0, 4096)));
  await expect(dialog).toContainText('damaged.likeness cannot be opened');
  await captureAndCheckAccessibility('recovery-offer');
  await pick('Recover…', lab.path('recovered.likeness'));
  await expect(page).toHaveTitle('recovered – Likeness');
  await expect(page.getByText('What was lost is listed in recovered.likeness.txt.')).toBeVisible();
  await captureAndCheckAccessibility('recovered');
});
