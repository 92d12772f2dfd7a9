// Displays saved studies. slow/leaderboard.spec.ts configures and runs them through the UI.
import { expect } from '@playwright/test';
import { readProjectFixture } from '../compatibility/fixtures.ts';
import { test } from '../helpers/window.ts';

test('a released project shows its gaze-supervised study and its leaderboard', async ({ lab, open }) => {
  const project = lab.write('p.likeness', readProjectFixture('4-gaze'));
  const { page, button, openTab, select, captureAndCheckAccessibility } = await open({ project, panel: 'Statistics' });
  await button('Dismiss').click();
  await select('Study', 'supervised');
  for (const [tabName, tableName, text] of [
    ['Gaze weight', 'The sweep', 'chosen'],
    ['Metrics', 'Shares of the ceiling', 'gaze-supervised'],
    // This value comes from the released export. The study has too few test images for a network's κ.
    ['Errors', 'Error consistency with people', 'People, on all the images0.305'],
    ['Checks', 'Checks of the method', 'gaze-supervised'],
  ]) {
    await openTab(tabName);
    await expect(page.getByRole('table', { name: tableName })).toContainText(text);
  }

  await select('Study', 'leaderboard');
  await openTab('Findings');
  await expect(page.getByRole('list', { name: 'Findings' })).toContainText('ranks first');
  await openTab('Ranking');
  await captureAndCheckAccessibility('saved-leaderboard');
  await button(/Demo network.*LayerCAM/).click();
  await expect(page.getByRole('combobox', { name: 'Sort by' })).toHaveValue(/^CC · .*LayerCAM/);
});
