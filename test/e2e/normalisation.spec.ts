import { expect } from '@playwright/test';
import { createStateDict, encodeStateDict } from '../helpers/checkpoints.ts';
import { test } from '../helpers/window.ts';

test('a checkpoint without a normalisation prompts for one once, and the value is validated and stored', async ({
  lab,
  open,
}) => {
  const file = lab.write('bare.safetensors', encodeStateDict(createStateDict('mobilenetv3-small')));
  lab.write('home/weights/lab/broken/model.safetensors', 'not weights');
  const { page, button, pick, captureAndCheckAccessibility } = await open();
  await button('Weights…').click();
  await expect(page.getByRole('row', { name: /lab\/broken/ })).toContainText(/Unusable.*Not installed/);
  await pick('Add a file…', file);
  const normalisationDialog = page.getByRole('dialog', { name: 'Which input normalisation?' });
  await expect(normalisationDialog.getByRole('radio', { name: /ImageNet/ })).toBeChecked();
  await normalisationDialog.getByRole('textbox', { name: 'Mean' }).fill('123.7, 116.3, 103.5');
  await button('Use this normalisation').click();
  await expect(normalisationDialog.getByRole('textbox', { name: 'Mean' })).toHaveAccessibleDescription(
    /on the 0 to 1 scale; got 123\.7/,
  );
  await captureAndCheckAccessibility('normalisation-question');
  await normalisationDialog.getByRole('radio', { name: 'Pixels from −1 to 1' }).click();
  await button('Use this normalisation').click();
  await expect(page.getByRole('row', { name: /own\/bare/ })).toContainText(/MobileNetV3-Small.*Your choice.*Installed/);
  await captureAndCheckAccessibility('weights-normalisation');
  await button('Your choice…').click();
  await expect(normalisationDialog.getByRole('textbox', { name: 'Standard deviation' })).toHaveValue('0.5, 0.5, 0.5');
  await button('Cancel').click();
  await expect(normalisationDialog).toBeHidden();
});
