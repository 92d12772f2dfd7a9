import { renameSync } from 'node:fs';
import { expect } from '@playwright/test';
import Database from 'better-sqlite3';
import { createRotatedImage, drawImage } from '../helpers/image-files.ts';
import { root, type TestWorkspace } from '../helpers/workspace.ts';
import { test } from '../helpers/window.ts';

function queryColumn(lab: TestWorkspace, sql: string) {
  const database = new Database(lab.path('p.likeness'), { readonly: true });
  try {
    return database.prepare(sql).pluck().all();
  } finally {
    database.close();
  }
}

test('a cleared mask can be restored, Undo changes one thing, and closing saves the field being edited', async ({
  lab,
  open,
}) => {
  lab.write('images/cat/a.png', await createRotatedImage(1, 60));
  lab.write('images/cat/b.png', await createRotatedImage(1, 120));
  lab.write(
    'masks/face/a.png',
    await drawImage(64, 32, (x) => (x > 40 ? 255 : 0))
      .jpeg()
      .toBuffer(),
  );
  await lab.run('import', 'stimuli', 'p.likeness', 'images', '--regions', 'masks');
  await lab.run(
    'import',
    'gaze',
    'p.likeness',
    lab.write('g.csv', 'participant,image,duration,x,y\nAda,a.png,200,5,5\n'),
  );
  const { app, page, button, clickMenuItem, panel, openTab, captureAndCheckAccessibility } = await open({
    project: lab.path('p.likeness'),
    panel: 'Stimuli',
  });
  const loadMasks = () => queryColumn(lab, "SELECT name || ' ' || digest FROM regions ORDER BY 1");
  const originalMasks = loadMasks();
  const regionField = page.getByRole('combobox', { name: 'Region', exact: true });
  const showImage = async (key: string, name: string) => {
    await page.keyboard.press(key);
    await expect(page.getByRole('img', { name })).toBeVisible();
    await expect(page.getByTestId('sketch')).toBeVisible();
  };

  await test.step('“None here” is undone from another image, and after returning', async () => {
    await page.getByText('Regions', { exact: true }).click();
    for (const isUndoneByNotice of [true, false]) {
      await button('None here').click();
      await expect.poll(loadMasks).not.toEqual(originalMasks);
      await showImage('ArrowRight', 'cat/b.png');
      if (isUndoneByNotice) await page.getByRole('status').getByRole('button', { name: 'Undo' }).click();
      await showImage('ArrowLeft', 'cat/a.png');
      if (!isUndoneByNotice) await clickMenuItem('undo');
      await expect.poll(loadMasks).toEqual(originalMasks);
    }
    await captureAndCheckAccessibility('regions-restored');
  });

  await test.step('Edit > Undo reverts the text in a focused field, and otherwise only the stroke', async () => {
    await regionField.click();
    await page.keyboard.press('End');
    await page.keyboard.type('t');
    await clickMenuItem('undo');
    await expect(regionField).toHaveValue('face');
    await page.keyboard.type('s');
    await page.getByRole('heading', { name: 'Stimuli' }).click();
    await page.getByText('Brush', { exact: true }).click();
    await page.getByTestId('sketch').click();
    await expect.poll(loadMasks).toHaveLength(2);
    await clickMenuItem('undo');
    await expect.poll(loadMasks).toEqual(originalMasks);
    await expect(regionField).toHaveValue('faces');
    await clickMenuItem('redo');
    await expect.poll(loadMasks).toHaveLength(2);
  });

  await test.step('a field is saved when its panel, its project or the window closes', async () => {
    await page.getByText('Images', { exact: true }).click();
    await page.getByRole('combobox', { name: 'Category', exact: true }).fill('lion');
    await clickMenuItem('panel Gaze');
    await expect.poll(() => queryColumn(lab, 'SELECT category FROM images ORDER BY path')).toEqual(['lion', 'cat']);
    await openTab('Participants');
    await page.getByLabel('Age of Ada').fill('31');
    await clickMenuItem('close');
    await expect(button('New project')).toBeVisible();
    await clickMenuItem(`open ${lab.path('p.likeness')}`);
    await panel('Gaze');
    await openTab('Participants');
    await page.getByLabel('Group of Ada').fill('control');
    const closed = app.waitForEvent('close');
    await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
    await closed;
    expect(queryColumn(lab, `SELECT age || ' ' || "group" FROM participants`)).toEqual(['31 control']);
  });
});

test('rotated and linked images, COCO regions and keyboards per block are imported and repaired', async ({
  lab,
  open,
}) => {
  lab.write('images/c/c0.png', await createRotatedImage(6));
  lab.write('images/d/d0.png', await createRotatedImage(1, 30));
  const { page, button, pick, panel, select, captureAndCheckAccessibility } = await open();
  const importButton = page.getByRole('button', { name: 'Import', exact: true });
  const selectedImage = page.getByRole('region', { name: 'Chosen image' }).getByRole('img', { name: 'c/c0.png' });
  const getDisplayedWidth = () => selectedImage.evaluate((image: HTMLImageElement) => image.naturalWidth);
  const dismissNotice = (text: string) =>
    page.getByRole('status').filter({ hasText: text }).getByRole('button', { name: 'Dismiss' }).click();

  await test.step('the import names the rotated image and asks for its display orientation', async () => {
    await pick('New project', lab.path('p.likeness'));
    await button('Import images…').click();
    await pick('Choose Image folder', lab.path('images'));
    await page.getByLabel('Leave the images on disk').check();
    await expect(page.getByRole('dialog')).toContainText('1 image has an EXIF orientation: c/c0.png');
    await expect(importButton).toBeDisabled();
    await page.getByLabel('Not rotated, as in PsychoPy').check();
    await captureAndCheckAccessibility('import-orientation');
    await importButton.click();
    await dismissNotice('is ignored');
    await expect.poll(getDisplayedWidth).toBe(64);
  });

  await test.step('the orientation is changed afterwards', async () => {
    await button('Change the orientation…').click();
    await captureAndCheckAccessibility('change-orientation');
    await page.getByRole('button', { name: 'Change', exact: true }).click();
    await expect(page.getByText('EXIF orientation applied')).toBeVisible();
    await expect.poll(getDisplayedWidth).toBe(32);
    await captureAndCheckAccessibility('orientation-changed');
  });

  await test.step('regions are imported from a COCO file', async () => {
    const coco = {
      images: [{ id: 1, file_name: 'c0.png', width: 32, height: 64 }],
      categories: [{ id: 1, name: 'face' }],
      annotations: [{ image_id: 1, category_id: 1, segmentation: [[2, 40, 30, 40, 16, 60]] }],
    };
    await page.getByText('Regions', { exact: true }).click();
    await pick('Import a COCO file…', lab.write('coco.json', JSON.stringify(coco)));
    await expect(page.getByText('1 of 2 images done.')).toBeVisible();
    await captureAndCheckAccessibility('regions-coco');
  });

  await test.step('the Overview reports moved and edited files, and repairs them', async () => {
    lab.write('elsewhere/readme.txt', 'x');
    renameSync(lab.path('images/c/c0.png'), lab.path('elsewhere/c0.png'));
    lab.write('images/d/d0.png', await createRotatedImage(1, 150));
    await panel('Overview');
    const alert = page.getByRole('alert');
    await expect(alert).toContainText('1 linked image cannot be found: images/c/c0.png');
    await expect(alert).toContainText('1 linked image has been edited');
    await captureAndCheckAccessibility('overview-links');
    await button('Use the edited files…').click();
    await page.getByRole('button', { name: 'Use the edited files', exact: true }).click();
    await expect(alert).not.toContainText('edited');
    await pick('Locate the originals…', lab.path('elsewhere'));
    await expect(alert).toBeHidden();
    await captureAndCheckAccessibility('overview-relinked');
  });

  await test.step('the keyboards of two blocks are chosen together', async () => {
    await panel('Gaze');
    await pick('Or import people’s responses…', `${root}/test/cases/psychopy-response-per-block/A01.csv`);
    await select('Response', 'resp_1.keys');
    await expect(page.getByRole('dialog')).toContainText('4 rows were not read');
    await captureAndCheckAccessibility('responses-per-block');
    await select('Response', 'resp_1.keys+resp_2.keys');
    await expect(page.getByRole('dialog')).toContainText('8 responses of 1 participant');
    await importButton.click();
    await expect(page.getByText('Imported 8 responses of 1 participant; accuracy 1.')).toBeVisible();
  });
});
