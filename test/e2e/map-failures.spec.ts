import { expect } from '@playwright/test';
import Database from 'better-sqlite3';
import { range } from 'es-toolkit';
import { drawImage } from '../helpers/image-files.ts';
import { toOptionArgs } from '../helpers/workspace.ts';
import { test } from '../helpers/window.ts';

test('a map shows only the fixations of its time window, and a map that fails to load shows an error', async ({
  lab,
  open,
}) => {
  const rows = ['participant,image,x,y,duration_ms'];
  for (const [index, name] of ['a.png', 'b.png'].entries()) {
    lab.write(
      `images/${name}`,
      await drawImage(64, 64, (x, y) => 3 * (index ? x : y))
        .png()
        .toBuffer(),
    );
    rows.push(...range(6).map((fixation) => `p1,${name},${8 + 9 * fixation},${20 + 20 * index},400`));
  }
  await lab.run('import', 'stimuli', 'p.likeness', 'images');
  await lab.run('import', 'gaze', 'p.likeness', lab.write('gaze.csv', rows.join('\n')));
  const leaderboard = { network: 'demo-net', weights: 'random', windows: 1, checkImages: 0 };
  await lab.run('run', 'p.likeness', 'leaderboard', ...toOptionArgs(leaderboard));
  // This makes the gaze data of b.png unreadable.
  const database = new Database(lab.path('p.likeness'));
  database.exec(
    "UPDATE trials SET events = x'00' WHERE id IN (SELECT trial_id FROM viewings WHERE image_name = 'b.png')",
  );
  database.close();

  const { page, button, panel, openTab, captureAndCheckAccessibility, errors } = await open({
    project: lab.path('p.likeness'),
    panel: 'Gaze',
  });
  await openTab('Maps');
  const fixations = page.getByRole('img', { name: 'Gaze map of a.png' }).locator('circle');
  await expect(fixations).toHaveCount(3);
  await captureAndCheckAccessibility('map-fixations');
  await page.getByRole('slider', { name: 'Time window' }).press('ArrowRight');
  await expect(fixations).toHaveCount(1);

  const failures = page.getByRole('alert').filter({ hasText: 'Could not be loaded' });
  async function expectFailure(screenshotName: string) {
    await expect(failures.first()).toBeVisible();
    await expect(page.getByText(/No gaze|Empty map/)).toHaveCount(0);
    await captureAndCheckAccessibility(screenshotName);
  }
  await button(/^b\.png/).click();
  await expectFailure('map-failure-gaze');
  await panel('Saliency');
  await expectFailure('map-failure-inspector');
  await panel('Manipulations');
  await page.getByRole('radiogroup', { name: 'Kind of study' }).getByText('Guided focus').click();
  await expectFailure('map-failure-manipulations');

  // Chromium logs each failed request.
  expect(errors.splice(0).filter((message) => !message.includes('404'))).toEqual([]);
});
