import { expect } from '@playwright/test';
import Database from 'better-sqlite3';
import { toOptionArgs } from '../helpers/workspace.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

test('a study runs with the values that its fields display, and an unsaved task persists across restarts', async ({
  lab,
  open,
}) => {
  await importSmallStudy(lab);
  const quickOptions = { ...SMALL_STUDY_OPTIONS, runs: 1, epochs: 1, conditions: 'STD', windows: 1 };
  await lab.run('run', 'p.likeness', 'guided-focus', ...toOptionArgs(quickOptions));
  const { app, page, button, panel, captureAndCheckAccessibility } = await open({
    project: lab.path('p.likeness'),
    panel: 'Training',
  });
  const getField = (name: string) => page.getByRole('textbox', { name, exact: true });
  async function typeInto(name: string, text: string) {
    await getField(name).clear();
    await getField(name).pressSequentially(text);
  }

  await getField('Study name').fill('typed');
  await button('More settings').click();
  for (const [name, text, error, validText] of [
    ['Learning rate', '1e3', 'Must be at most 100.', '1e-3'],
    ['Weight decay', '', 'Enter a number.', '5e-5'],
    ['Momentum', '−0,5', 'Must be at least 0.', ',5'],
    // This field is optional, so invalid text must not be treated as an empty value.
    ['Train on at most', '1,000', 'Write 1000 or 1.', ' 1 000 '],
  ]) {
    await typeInto(name, text);
    await expect(getField(name)).toHaveAccessibleDescription(error);
    await expect(button('Run study')).toBeDisabled();
    if (name === 'Learning rate') await captureAndCheckAccessibility('number-field-error');
    await typeInto(name, validText);
    await expect(getField(name)).toHaveValue(validText);
    await expect(button('Run study')).toBeEnabled();
  }
  await expect(getField('Learning rate')).toHaveValue('0.001');

  await typeInto('Runs of each', 'two');
  await panel('Gaze');
  await panel('Training');
  await expect(getField('Runs of each')).toHaveAccessibleDescription('Enter a number.');
  await expect(page.getByText('The option "runs" needs a number.')).toBeVisible();
  await typeInto('Runs of each', '1');
  await button('Run study').click();
  await expect(page.getByText('Finished "typed"')).toBeVisible();

  await panel('Tasks');
  await button(/^Categorisation/).click();
  await typeInto('Cross (ms)', '7.5e2');
  await typeInto('Mask (ms)', '-1');
  await expect(getField('Mask (ms)')).toHaveAccessibleDescription('Must be at least 0.');
  await captureAndCheckAccessibility('number-field-task');
  await app.close();

  const database = new Database(lab.path('p.likeness'));
  const study = JSON.parse(database.prepare("SELECT document FROM studies WHERE name = 'typed'").pluck().get());
  database.close();
  expect(study).toMatchObject({ learningRate: 0.001, weightDecay: 0.00005, momentum: 0.5, sample: 1000, runs: 1 });

  const reopened = await open({ project: lab.path('p.likeness'), panel: 'Tasks' });
  await expect(reopened.page.getByRole('textbox', { name: 'Cross (ms)' })).toHaveValue('750');
  await reopened.button('Discard').click();
  await expect(reopened.page.getByText('What shall people do?')).toBeVisible();
});
