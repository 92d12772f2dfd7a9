import { readdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import sharp from 'sharp';
import { drawFace, FACE_SIZE, MORPH_LEVELS, simulateParticipants, writeFaces } from '../helpers/drawn-faces.ts';
import { drawImage } from '../helpers/image-files.ts';
import { test } from '../helpers/window.ts';

test('a human benchmark runs from face import to ranking through the UI', async ({ lab, open }) => {
  const { images, table } = await writeFaces(lab);
  const { page, button, pick, panel, openTab, select, captureAndCheckAccessibility, getCanvasDataUrl } = await open();
  const selectView = (name: string) => page.getByRole('radiogroup').getByText(name, { exact: true }).click();
  const getField = (name: string) => page.getByRole('textbox', { name, exact: true });
  const chooseOption = async (label: string, query: string) => {
    await page.getByRole('combobox', { name: label, exact: true }).fill(query);
    await page.getByRole('option', { name: query, exact: true }).click();
    await page.keyboard.press('Escape');
  };
  /** Drags the pointer from `from` to `to`, both in image pixels. */
  const dragPointer = async (drawing, from: number[], to: number[]) => {
    const box = await drawing.boundingBox();
    const toScreenPoint = ([x, y]) =>
      [box.x + (x * box.width) / FACE_SIZE.width, box.y + (y * box.height) / FACE_SIZE.height] as const;
    await page.mouse.move(...toScreenPoint(from));
    await page.mouse.down();
    await page.mouse.move(...toScreenPoint(to), { steps: 4 });
    await page.mouse.up();
  };
  await pick('New project', lab.path('p.likeness'));
  await button('Import images…').click();
  await pick('Choose Image folder', images);
  await pick('Choose Metadata table', table);
  await expect(getField('Metadata table')).not.toHaveValue('');
  await captureAndCheckAccessibility('faces-import');
  await page.getByRole('button', { name: 'Import', exact: true }).click();

  await test.step('landmarks are initialised from the same identity, and can be dragged, nudged and undone', async () => {
    await selectView('Landmarks');
    await getField('Find an image').fill('open/model');
    await page.getByTitle('open/model.png').click();
    await expect(page.getByRole('combobox', { name: 'Start from' })).toHaveValue('closed/model.png');
    await button('Put landmarks here').click();
    const unadjustedNote = page.getByText('not been adjusted');
    await expect(unadjustedNote).toBeVisible();
    const drawing = page.getByRole('application', { name: 'Landmarks' });
    const getLandmarkPosition = (index: number) =>
      Promise.all(
        ['cx', 'cy'].map(async (name) =>
          Math.round(Number(await drawing.locator('circle').nth(index).getAttribute(name))),
        ),
      );
    const corner = await getLandmarkPosition(24);
    const chin = await getLandmarkPosition(36);
    const pupil = await getLandmarkPosition(1);
    await dragPointer(drawing, corner, [corner[0] + 6, corner[1] - 4]);
    await expect(unadjustedNote).toBeHidden();
    expect(await getLandmarkPosition(24)).toEqual([corner[0] + 6, corner[1] - 4]);
    await page.keyboard.press('ArrowRight');
    await expect.poll(() => getLandmarkPosition(24)).toEqual([corner[0] + 7, corner[1] - 4]);
    await selectView('Fit all by the pupils');
    await dragPointer(drawing, pupil, [pupil[0] + 4, pupil[1]]);
    await expect.poll(async () => (await getLandmarkPosition(36))[1] - chin[1]).toBeGreaterThan(6);
    await captureAndCheckAccessibility('faces-landmarks');
    for (let step = 0; step < 3; step++) await button('Undo').click();
    await expect.poll(() => Promise.all([24, 36].map(getLandmarkPosition))).toEqual([corner, chin]);
  });

  await test.step('a morph continuum is generated', async () => {
    await selectView('Morphs');
    await chooseOption('From', 'closed/model.png');
    await chooseOption('To', 'category: open');
    await expect(page.getByText('30 images have no landmarks')).toBeVisible();
    await chooseOption('To', 'person: model');
    await getField('Width').fill(String(FACE_SIZE.width));
    await getField('Height').fill(String(FACE_SIZE.height));
    await button('Make the continuum').click();
    await expect(page.getByText('21 levels from closed to open, 141 × 190')).toBeVisible();
    await captureAndCheckAccessibility('faces-morphs');
  });

  await test.step('PsychoPy files import once the level and response columns are named', async () => {
    await panel('Gaze');
    const trialsByParticipant = Map.groupBy(simulateParticipants(8, 50, 6).trials, ([name]) => name);
    const files = [...trialsByParticipant].map(([name, trials]) =>
      lab.write(
        `${name}.csv`,
        [
          'blend,trials.thisRepN,key_resp.keys,participant',
          `,,,${name}`,
          ...trials.map(([, level, isUpper]) => `${level},0,${isUpper ? 's' : 'a'},${name}`),
        ].join('\n'),
      ),
    );
    await pick('Or import people’s responses…', ...files);
    await expect(page.getByRole('button', { name: 'Import', exact: true })).toBeDisabled();
    await select('Level', 'blend');
    await select('Response', 'key_resp.keys');
    await expect(
      page.getByText('420 responses of 1 participant, at 21 levels from 0 to 100; "s" is the response'),
    ).toBeVisible();
    await page.getByLabel('These responses are simulated').check();
    await captureAndCheckAccessibility('faces-responses');
    await page.getByRole('button', { name: 'Import', exact: true }).click();
    await button('Next: Manipulations').click();
  });

  await test.step('a box is dragged, transforms are chained, and the export matches the preview', async () => {
    const stage = page.getByRole('group', { name: 'The image in this condition' });
    const getCanvasDataUrl = () => stage.locator('canvas').evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
    await page.getByRole('button', { name: 'Nose covered', exact: true }).click();
    const box = stage.getByRole('application').locator('rect').first();
    await expect(stage.getByRole('application', { name: 'cover-nose' })).toBeVisible();
    const [left, top] = await Promise.all(['x', 'y'].map(async (name) => Number(await box.getAttribute(name))));
    await expect(stage).toHaveAttribute('aria-busy', 'false');
    const before = await getCanvasDataUrl();
    await dragPointer(stage, [left + 9, top + 9], [left + 9, 9 + 20]);
    await expect(box).toHaveAttribute('y', '20');
    await expect.poll(getCanvasDataUrl).not.toBe(before);
    await pick('Export the set like this…', lab.path('shown'));
    await expect(page.getByText('Exported 21 images in 1 condition')).toBeVisible();
    const exported = await sharp(lab.path('shown/grey+cover-nose/morph_050.png')).extractChannel(0).raw().toBuffer();
    expect([19, 20].map((y) => exported[y * FACE_SIZE.width + left] === 0)).toEqual([false, true]);
    await captureAndCheckAccessibility('faces-box');
    await button('Follow the landmarks').click();
    await expect(box).toHaveAttribute('y', String(top));

    await button('Add a condition').click();
    await button('Add a step').click();
    await page.getByRole('menuitem', { name: 'Blur' }).click();
    await getField('Levels of Blur').fill('1, 3');
    await page.keyboard.press('Enter');
    await expect(page.getByRole('button', { name: 'Upside down, blur 3 px', exact: true })).toBeVisible();
    await captureAndCheckAccessibility('faces-chain');
    await button('Next: Training').click();
  });

  await test.step('a model’s maps and predictions are imported, replaced, removed and selected', async () => {
    const dialog = page.getByRole('dialog', { name: 'Imported models' });
    const importButton = dialog.getByRole('button', { name: 'Import', exact: true });
    const models = dialog.getByRole('table', { name: 'Imported models' }).getByRole('row');
    const names = MORPH_LEVELS.map((level) => `morph_${String(level).padStart(3, '0')}`);
    const mouthMap = await drawImage(14, 14, (x, y) => (Math.hypot(x - 6.5, y - 9) < 2 ? 255 : 0))
      .png()
      .toBuffer();
    for (const name of names) lab.write(`CLIP/${name}.png`, mouthMap);
    const writePredictions = (pse: number) => {
      const rows = names.map((name, index) => `${name},open,${1 / (1 + Math.exp((pse - MORPH_LEVELS[index]) / 8))}`);
      return lab.write('CLIP.csv', ['image,class,probability', ...rows].join('\n'));
    };
    await button('Imported models…').click();
    await pick('Choose Directory of maps', lab.path('CLIP'));
    await importButton.click();
    await expect(page.getByRole('alert')).toContainText('morph_000.png: the map is 14 × 14 and its image is 141 × 190');
    await captureAndCheckAccessibility('models-error');
    await page.getByRole('alert').getByRole('button', { name: 'Dismiss' }).click();
    await dialog.getByLabel('Stretch maps').check();
    await importButton.click();
    await expect(models).toHaveText([/^CLIPMaps for 21 images/]);
    await getField('Model name').fill('Spare');
    await importButton.click();
    await button('Remove the maps of Spare').click();
    await page.getByRole('button', { name: 'Remove', exact: true }).click();
    await expect(models).toHaveCount(1);
    await dialog.getByRole('banner').getByRole('button').click();

    const devTools = await page.context().newCDPSession(page);
    const data = { items: [], files: [writePredictions(70)], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
      await devTools.send('Input.dispatchDragEvent', { type, x: 800, y: 400, data });
    await expect(getField('Table of predictions')).toHaveValue('CLIP.csv');
    await importButton.click();
    await expect(models).toHaveCount(2);
    writePredictions(52);
    await importButton.click();
    await page.getByRole('button', { name: 'Replace', exact: true }).click();
    await expect(page.getByText('in place of those from CLIP.csv')).toBeVisible();
    await captureAndCheckAccessibility('models-dialog');
    await dialog.getByRole('banner').getByRole('button').click();
    for (const label of ['Imported predictions', 'Imported maps']) {
      await page.getByRole('combobox', { name: label }).focus();
      await page.keyboard.press('ArrowDown');
      await page.getByRole('option', { name: 'CLIP' }).click();
      await page.keyboard.press('Escape');
    }
  });

  await test.step('the study runs', async () => {
    await expect(button('18 conditions')).toBeVisible();
    const networks = page.getByRole('combobox', { name: 'Networks' });
    await networks.focus();
    for (let step = 0; step < 2; step++) await page.keyboard.press('Backspace');
    await page.keyboard.press('ArrowDown');
    for (const name of ['Demo network (drawn shapes)', 'MobileNetV3-Small'])
      await page.getByRole('option', { name }).click();
    await page.keyboard.press('Escape');
    await select('Weights', 'None: from scratch');
    await getField('Seeds for each').fill('1');
    await captureAndCheckAccessibility('faces-form');
    await button('More settings').click();
    for (const [name, value] of Object.entries({
      Epochs: '20',
      'Learning rate': '0.003',
      'Batch size': '8',
      'Input size': '64',
    }))
      await getField(name).fill(value);
    await captureAndCheckAccessibility('faces-settings');
    await button('Run study').click();
    await expect(page.getByText('Finished', { exact: true })).toBeVisible();
    await captureAndCheckAccessibility('faces-training');
  });

  await test.step('the study’s maps and statistics are displayed', async () => {
    await button('Next: Saliency').click();
    const getSaliencyDrawing = () => getCanvasDataUrl(/Demo network.*, Stage 5/);
    await expect(page.getByText('Stage 5', { exact: true })).toBeVisible();
    await captureAndCheckAccessibility('faces-stages');
    const meanMap = await getSaliencyDrawing();
    await page.keyboard.press('ArrowDown');
    await expect.poll(getSaliencyDrawing).not.toBe(meanMap);
    await select('Side by side', 'A part covered, stage 5');
    await expect(page.getByRole('group', { name: 'Maps' }).getByText('Mouth covered')).toBeVisible();
    await captureAndCheckAccessibility('faces-conditions');
    await select('Side by side', 'Imported maps and the last stage');
    await expect(page.getByRole('group', { name: 'Maps' }).getByText('CLIP')).toBeVisible();
    await captureAndCheckAccessibility('faces-imported');

    await button('Next: Statistics').click();
    await expect(page.getByText('Simulated responses')).toBeVisible();
    await expect(page.getByRole('table', { name: 'Ranking by human-likeness' }).getByRole('row')).toHaveCount(4);
    await captureAndCheckAccessibility('faces-findings');
    await openTab('PSE');
    await expect(page.getByRole('row', { name: /^Mouth covered Demo network .* none: flat/ })).toBeVisible();
    await expect(page.getByRole('row', { name: /^Colour CLIP 52\.0/ })).toBeVisible();
    for (const name of ['PSE', 'Curves', 'Ranking', 'Attention', 'People', 'Methods']) {
      await openTab(name);
      await captureAndCheckAccessibility(`faces-${name.toLowerCase()}`);
    }
    await pick('Export…', lab.path('out'));
    await expect(page.getByText('Exported the study')).toBeVisible();
    expect(readdirSync(lab.path('out/human-benchmark'))).toContain('psychometric.csv');
  });
});

test('a prebuilt continuum without landmarks gets the basic template, and boxes can be positioned manually', async ({
  lab,
  open,
}) => {
  for (const level of [0, 50, 100]) lab.write(`ready/face_${level}.png`, (await drawFace('model', level / 100)).png);
  const { page, button, pick, panel } = await open();
  await pick('New project', lab.path('p.likeness'));
  await button('Import images…').click();
  await pick('Choose Image folder', lab.path('ready'));
  await expect(page.getByRole('textbox', { name: 'Image folder' })).toHaveValue('ready');
  await page.getByLabel('These are the levels of a continuum').check();
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByText('into the set "ready"; levels 0 to 100')).toBeVisible();

  await panel('Manipulations');
  const selectCondition = (name: string) => page.getByRole('button', { name, exact: true }).click();
  await selectCondition('Eyes covered');
  await button('Place it by hand').click();
  await page.getByRole('application', { name: 'cover-eyes' }).press('Shift+ArrowRight');
  await expect(page.getByText('72 × 23 px')).toBeVisible();

  await panel('Stimuli');
  await page.getByRole('radiogroup').getByText('Landmarks').click();
  await button('Put landmarks here').click();
  await expect(page.getByText('43 points')).toBeVisible();
  await panel('Manipulations');
  await selectCondition('Mouth covered');
  await expect(page.getByText('62 × 24 px')).toBeVisible();
});
