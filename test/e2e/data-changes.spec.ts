import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import sharp from 'sharp';
import { test } from '../helpers/window.ts';

test('each UI action changes only the data that it names', async ({ lab, open }) => {
  for (const [path, background] of Object.entries({ 'cat/1.png': 'red', 'dog/1.png': 'blue', 'dog/2.png': 'green' }))
    lab.write(
      `images/${path}`,
      await sharp({ create: { width: 64, height: 64, channels: 3, background } })
        .png()
        .toBuffer(),
    );
  await lab.run('import', 'stimuli', 'lab.likeness', 'images');
  const { page, button, panel, pick, select, openTab, captureAndCheckAccessibility } = await open({
    project: lab.path('lab.likeness'),
    panel: 'Gaze',
  });
  const getDialogButton = (name: string) => page.getByRole('dialog').getByRole('button', { name, exact: true });
  const writeTable = (path: string, row: string) =>
    lab.write(path, `participant,image,x,y,duration_ms\n${row},30,250\n`);

  await pick('Choose files…', writeTable('first.csv', 'p1,1.png,10'));
  await expect(page.getByText('1 name fits several images')).toBeVisible();
  await expect(getDialogButton('Import')).toBeDisabled();
  await select('Image for 1.png', 'stimuli/dog/1.png');
  await expect(getDialogButton('Import')).toBeEnabled();
  await captureAndCheckAccessibility('ambiguous-image');
  await getDialogButton('Import').click();
  await expect(page.getByRole('article')).toHaveCount(1);

  await pick('Import gaze…', writeTable('retake.csv', 'p1,2.png,10'));
  await expect(page.getByRole('article')).toHaveCount(2);
  await pick('Import gaze…', writeTable('corrected/retake.csv', 'p1,2.png,40'));
  await expect(page.getByRole('dialog')).toContainText('differs from the retake.csv');
  await getDialogButton('Replace').click();
  await expect(page.getByText('Removed 1 trial of p1 from the earlier retake.csv.')).toBeVisible();

  await button('Exclude p1’s recording first.csv').click();
  await page.getByLabel('Reason').fill('Poor calibration');
  await page.getByLabel('Reason').press('Enter');
  await expect(page.getByRole('article').filter({ hasText: 'Excluded' })).toContainText('first.csv');
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await captureAndCheckAccessibility('excluded-recording');

  await button('Other ways to import').click();
  await pick('Import a table of responses…', lab.write('answers.csv', 'participant,image,response\np2,1.png,cat\n'));
  await select('Image for 1.png', 'stimuli/cat/1.png');
  await getDialogButton('Import').click();
  await expect(page.getByText('accuracy 1')).toBeVisible();

  await openTab('Participants');
  await button('Rename p1').click();
  await page.getByLabel('New name').fill('p2');
  await getDialogButton('Rename').click();
  await expect(page.getByText('already has a participant "p2"')).toBeVisible();
  await captureAndCheckAccessibility('rename-participant');
  await page.getByLabel('New name').fill('Ann');
  await page.getByLabel('New name').press('Enter');
  await expect(page.getByRole('rowheader', { name: 'Ann' })).toBeVisible();

  const userFile = lab.write('out/participants.csv', 'mine');
  await pick('Export…', lab.path('out'));
  await expect(page.getByRole('dialog')).toContainText('would replace: participants.csv');
  await captureAndCheckAccessibility('overwrite-export');
  await getDialogButton('Cancel').click();
  expect(readFileSync(userFile, 'utf8')).toBe('mine');
  await pick('Export…', lab.path('out'));
  await getDialogButton('Replace').click();
  await expect(page.getByText('Exported 1 gaze map')).toBeVisible();
  expect(lab.csv('out/trials.csv')).toMatchObject([
    { participant: 'Ann', excluded: 'Poor calibration' },
    { excluded: null },
  ]);

  await panel('Stimuli');
  await button('Remove this image…').scrollIntoViewIfNeeded();
  await captureAndCheckAccessibility('remove-image');
  await button('Remove this image…').click();
  await expect(page.getByRole('dialog')).toContainText('Remove cat/1.png?');
  await getDialogButton('Remove').click();
  await expect(page.getByRole('navigation', { name: 'Panels' })).toContainText('2 images');
});
