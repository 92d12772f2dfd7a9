import { chmodSync } from 'node:fs';
import { expect } from '@playwright/test';
import { copyBuildWithoutBinding } from '../helpers/broken-engine.ts';
import { toOptionArgs } from '../helpers/workspace.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

test('without an engine the UI reports the cause and disables training, and the other panels work', async ({
  lab,
  open,
}) => {
  await importSmallStudy(lab);
  await lab.run(
    'run',
    'p.likeness',
    'guided-focus',
    ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, conditions: ['STD', 'HS'] }),
  );
  const { app, restoreBinding } = copyBuildWithoutBinding(lab);
  const executablePath = lab.write('start', `#!/bin/sh\nexec "$LIKENESS_ELECTRON" "$@" '${app}'\n`);
  chmodSync(executablePath, 0o755);
  lab.env.LIKENESS_NODE = process.execPath;
  const { page, button, panel, captureAndCheckAccessibility } = await open({
    project: lab.path('p.likeness'),
    executablePath,
  });

  for (const name of ['Manipulations', 'Saliency']) {
    await panel(name);
    await captureAndCheckAccessibility(`no-engine-${name.toLowerCase()}`);
    await expect(page.getByRole('alert')).toHaveCount(0);
  }
  await panel('Training');
  await expect(page.getByRole('alert')).toContainText(/The engine could not be loaded.*Install Likeness again/);
  await page.getByRole('textbox', { name: 'Runs of each' }).fill('4');
  await expect(page.getByText('This study needs the engine')).toBeVisible();
  await expect(button('Run study')).toBeDisabled();
  await captureAndCheckAccessibility('no-engine');

  restoreBinding();
  await button('Device: none').click();
  await expect(page.getByRole('region', { name: 'CPU' })).toContainText('GFLOP/s');
  await page.keyboard.press('Escape');
  await expect(button('Device: CPU')).toBeVisible();
  await expect(button('Run study')).toBeEnabled();
});
