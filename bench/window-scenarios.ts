// The user actions that are timed in the window for each of the two experiments.
import { join } from 'node:path';
import type { WindowScenario } from './window.ts';

const IMAGES = '[role=group][aria-label=Images]';
const FINDINGS = '[aria-label=Findings]';

export const runGazeScenario: WindowScenario = async (window, { directory, persistentDirectory }) => {
  const { page } = window;
  await window.timeAction('then the whole Overview', () => Promise.resolve());
  await window.timeOpenPanel('Stimuli', `${IMAGES} img`);
  await window.timeLongestFrame('longest stall, scrolling all thumbnails', 6000, IMAGES);
  await window.timeOpenView('radio', 'Regions', '[data-testid=sketch]');
  await window.timeKeyPresses('next image’s regions', IMAGES, 'ArrowDown');
  await window.timeOpenPanel('Tasks', 'text=New session');
  await window.timeOpenView('tab', 'Design', 'canvas');
  await window.timeOpenPanel('Gaze', 'article');
  await window.timeOpenView('tab', 'Coverage', '[role=tabpanel] table, [role=tabpanel] img');
  await window.timeOpenView('tab', 'Maps', 'canvas');
  await window.timeKeyPresses('next gaze map', IMAGES, 'ArrowDown');
  // The leaderboard was run last, so the panels begin with it.
  await window.timeOpenPanel('Saliency', 'canvas', ' for the leaderboard');
  await window.timeOpenPanel('Statistics', FINDINGS, ' for the leaderboard');
  await window.click('button', 'Manipulations', 'nav');
  await window.timeAction('open Manipulations', () => window.click('radio', 'Guided focus'), '[role=slider]');
  await window.timeKeyPresses('a slider’s preview', '[role=slider]', 'ArrowRight');
  await window.timeOpenPanel('Training', 'text=/^Roughly/');
  await window.click('button', 'guided-focus', 'main');
  await window.timeOpenPanel('Saliency', 'canvas');
  await window.timeKeyPresses('next overlay', IMAGES, 'ArrowDown');
  await window.timeKeyPresses('next overlay, with the key held', IMAGES, 'ArrowDown', 0);
  await window.stubFileDialogs(join(directory, 'figure.png'));
  await window.timeAction('save a figure', () => window.click('button', 'Save as a figure'), 'text=Wrote ');
  await window.timeOpenView('radio', 'Explore', '[aria-label="The network says"]');
  await window.timeKeyPresses('explain the next image', IMAGES, 'ArrowDown');
  await window.timeOpenPanel('Statistics', FINDINGS);
  await window.timeOpenView('tab', 'Similarity', '.recharts-wrapper');

  await window.click('button', 'Training', 'nav');
  await page.getByRole('textbox', { name: 'Study name' }).fill('another');
  await page.getByRole('textbox', { name: 'Runs of each' }).fill('4');
  await window.click('button', 'Run study');
  await page.getByRole('progressbar').waitFor();
  await window.timeLongestFrame('longest stall while a study runs', 8000);
  await window.timeOpenPanel('Saliency', 'canvas', ' meanwhile');
  await window.timeAction('cancel the study', async () => {
    await window.click('button', 'Cancel');
    await page.getByRole('progressbar').waitFor({ state: 'detached' });
  });

  await window.timeOpenPanel('Gaze', '[role=tabpanel]', ' again');
  await window.stubFileDialogs(join(persistentDirectory, 'latecomer.asc.gz'));
  await window.timeAction(
    'a recording of 720 trials, to its preview',
    () => window.click('button', 'Import gaze'),
    '[role=dialog]',
  );
  await window.timeAction('then to its card', async () => {
    await page.getByRole('button', { name: 'Import', exact: true }).click();
    await page.getByRole('article', { name: 'latecomer' }).waitFor();
  });
};

export const runFacesScenario: WindowScenario = async (window) => {
  await window.timeAction('then the whole Overview', () => Promise.resolve());
  await window.timeOpenPanel('Stimuli', `${IMAGES} img`);
  await window.timeOpenView('radio', 'Landmarks', '[aria-label=Landmarks] circle');
  await window.timeKeyPresses('next face’s landmarks', IMAGES, 'ArrowDown');
  await window.timeOpenView('radio', 'Morphs', 'text=21 levels');
  await window.timeOpenPanel('Gaze', 'table');
  await window.timeOpenPanel('Manipulations', 'canvas');
  await window.timeAction(
    'another condition',
    () => window.click('button', 'Nose covered'),
    '[aria-label="Box cover-nose"]',
  );
  await window.timeOpenPanel('Saliency', 'canvas');
  await window.timeKeyPresses('next overlay', IMAGES, 'ArrowDown');
  await window.timeOpenPanel('Statistics', FINDINGS);
  await window.timeOpenView('tab', 'Curves', '.recharts-wrapper');
  await window.timeOpenView('tab', 'People', 'table');
  await window.timeOpenPanel('Training', 'text=Run study');
};
