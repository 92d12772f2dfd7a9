import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import sharp from 'sharp';
import { countOccurrences } from '../../src/main/utils/arrays.ts';
import { computeMean, toOptionArgs, root } from '../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { COLOURS, importColouredContinuum, writeColouredImages } from '../helpers/task-images.ts';
import { launchApp, test, type AppWindow } from '../helpers/window.ts';

/** Starts a session whose simulated participant reads only the screen: each image's colour in its first frame. */
async function startSession({ app, page, button }: AppWindow, offsetPx = 0) {
  await page.getByRole('textbox', { name: 'Screen width' }).fill('50');
  await page.getByRole('textbox', { name: 'Distance' }).fill('57');
  const [runner] = await Promise.all([app.waitForEvent('window'), button('Start').click()]);
  await waitForPhase(runner, 'text');
  await runner.evaluate((offset) => {
    const canvas = document.querySelector('canvas');
    const recordedColours = [];
    const readPixel = (x: number) => [
      ...canvas.getContext('2d').getImageData(canvas.width / 2 + x, canvas.height / 2, 1, 1).data,
    ];
    const recordColour = () =>
      document.body.dataset.showing === 'image' &&
      recordedColours.push([-offset, offset].map(readPixel).find(([r, g]) => r !== 128 || g !== 128));
    new MutationObserver(recordColour).observe(document.body, { attributes: true });
    Object.assign(window, { seen: recordedColours });
  }, offsetPx);
  return runner;
}

const waitForPhase = (runner: Page, phase: string) =>
  runner.waitForFunction((expectedPhase) => document.body?.dataset.showing === expectedPhase, phase);

/** Presses the space bar when prompted, and returns the next image's colour, or null at the end of the session. */
async function waitForNextColour(runner: Page): Promise<number[] | null> {
  for (;;) {
    const next = await runner.waitForFunction(
      () => window['seen'].shift() ?? /^(text|end)$/.exec(document.body.dataset.showing)?.[0],
    );
    const phase = await next.jsonValue();
    if (typeof phase !== 'string') return phase;
    if (phase === 'end') return null;
    await runner.keyboard.press('Space');
    await runner.waitForFunction(() => document.body.dataset.showing !== 'text');
  }
}

async function exitRunner(runner: Page, key: string) {
  await Promise.all([runner.waitForEvent('close'), runner.keyboard.press(key).catch(() => undefined)]);
}

const takeScreenshot = (runner: Page, name: string) =>
  runner.screenshot({ path: join(root, 'test-results', 'screens', `${name}.png`) });

async function fillFields(page: Page, values: Record<string, string>) {
  for (const [name, value] of Object.entries(values))
    await page.getByRole('textbox', { name, exact: true }).fill(value);
}

test('a scripted participant’s PSE is recovered, though the app is killed in the middle of the block', async ({
  lab,
  open,
}) => {
  const project = lab.path('p.likeness');
  const PSE = 43;
  const REPEAT_COUNT = 12;
  await importColouredContinuum(lab, project);
  const first = await launchApp(lab, { project });
  await first.panel('Tasks');
  await first.captureAndCheckAccessibility('tasks-empty');
  await first.button('Forced choice').click();
  await fillFields(first.page, {
    'Cross (ms)': '17',
    'Blank after it (ms)': '0',
    'Times each level': String(REPEAT_COUNT),
    'Practice trials': '0',
    'Trials between breaks': '60',
  });
  await expect(first.page.getByText('84 trials, about')).toBeVisible();
  await first.captureAndCheckAccessibility('tasks-forced-choice');
  await first.button('Save task').click();
  await first.button('New session…').click();
  // The second counterbalancing index swaps the keys.
  await fillFields(first.page, { 'Counterbalancing index': '2' });
  await first.captureAndCheckAccessibility('tasks-start');

  // At each level, the proportion of "warm" responses follows the logistic function, rounded to an integer count.
  const levels: number[] = [];
  const respondToTrials = async (runner: Page, trialCount: number) => {
    const keys = await runner.locator('#keys').textContent();
    while (levels.length < trialCount) {
      const level = (await waitForNextColour(runner))[0] / 2;
      const probability = 1 / (1 + Math.exp(-0.08 * (level - PSE)));
      const presentationCount = levels.filter((previousLevel) => previousLevel === level).length;
      const label =
        Math.round(probability * (presentationCount + 1)) > Math.round(probability * presentationCount)
          ? 'warm'
          : 'cool';
      await runner.keyboard.press(new RegExp(`(\\w): ${label}`).exec(keys)[1].toLowerCase());
      levels.push(level);
    }
  };
  let runner = await startSession(first);
  await expect(runner.locator('#keys')).toHaveText(/F: warm\s+J: cool/);
  await takeScreenshot(runner, 'tasks-instructions');
  await respondToTrials(runner, 30);
  const unanswered = await waitForNextColour(runner);
  const killed = new Promise((resolve) => first.app.process().once('exit', resolve));
  process.kill(-first.app.process().pid, 'SIGKILL');
  await killed;
  expect(await lab.check(project)).toMatchObject({ ok: true, responses: 30 });

  const second = await open({ project });
  await second.panel('Tasks');
  await expect(second.page.getByRole('row', { name: /p01/ })).toContainText('30 of 84');
  await second.button('Resume the session of p01').click();
  runner = await startSession(second);
  expect(await waitForNextColour(runner)).toEqual(unanswered);

  await test.step('the screen matches the exported image pixel for pixel', async () => {
    const { data, info } = await sharp(await takeScreenshot(runner, 'tasks-image'))
      .removeAlpha()
      .raw()
      .toBuffer({ resolveWithObject: true });
    const width = Math.round((2 * 57 * Math.tan((4 * Math.PI) / 180) * info.width) / 50);
    const colours = countOccurrences(
      Array.from({ length: data.length / 3 }, (_, pixel) => data.subarray(3 * pixel, 3 * pixel + 3).join()),
    );
    const area = width * Math.round(0.75 * width);
    expect(Object.fromEntries(colours)).toEqual({
      [unanswered.slice(0, 3).join()]: area,
      '128,128,128': data.length / 3 - area,
    });
  });
  await runner.keyboard.press('Escape');
  await expect(runner.getByText('Paused.')).toBeVisible();
  await waitForPhase(runner, 'text');
  await respondToTrials(runner, 7 * REPEAT_COUNT);
  expect(await waitForNextColour(runner)).toBeNull();
  await exitRunner(runner, 'Space');
  await expect(second.page.getByRole('row', { name: /p01/ })).toContainText('84 of 84');
  await second.button('Close project').click();
  await expect(second.button('New project')).toBeVisible();

  await lab.run('run', project, 'human-benchmark', ...toOptionArgs({ networks: [], bootstrapDraws: 200 }));
  await lab.run('export', project, 'out');
  const curve = lab.csv('out/human-benchmark/psychometric.csv').find(({ name }) => name === 'p01');
  expect(Math.abs(curve.pse - PSE)).toBeLessThan(1.5);
  const trials = lab.csv('out/sittings.csv');
  expect(trials.map(({ level }) => level)).toEqual(levels);
  expect(trials.flatMap(({ trial, resumed }) => (resumed ? trial : []))).toEqual([31]);
});

test('a categorisation session gives the scripted accuracy and confusions', async ({ lab, open }) => {
  const project = lab.path('p.likeness');
  await lab.run('import', 'stimuli', project, await writeColouredImages(lab));
  const window = await open({ project });
  const { page, button, panel, captureAndCheckAccessibility, pick } = window;
  await panel('Tasks');
  await button('Categorisation').click();
  await fillFields(page, { 'Practice trials': '3' });
  await expect(page.getByText('3 more are set aside')).toBeVisible();
  await captureAndCheckAccessibility('tasks-categorisation');
  await fillFields(page, {
    'Image (ms)': '320',
    'Cross (ms)': '50',
    'Blank after it (ms)': '0',
    'Time to answer (ms)': '',
    'Label of dog': 'Hund',
  });
  await button('Save task').click();
  await button('New session…').click();

  const degreesToPixels = (degrees: number) => (1600 / 50) * 57 * Math.tan((degrees * Math.PI) / 180);
  const runner = await startSession(window, Math.round(degreesToPixels(13)));
  // A busy computer drops frames, and such trials are excluded. Fake the frame times so that no frame is late.
  await runner.evaluate((maxFrameMs) => {
    const requestFrame = requestAnimationFrame;
    let realTime = performance.now();
    let shownTime = realTime;
    window.requestAnimationFrame = (callback) =>
      requestFrame((time) => {
        shownTime += Math.min(time - realTime, maxFrameMs);
        realTime = time;
        callback(shownTime);
      });
  }, 20);
  // The categories are in alphabetical order, clockwise from the left. The response to every cat is "dog".
  const ANGLES = { car: 240, cat: 0, dog: 120 };
  const x = 800;
  const y = 500;
  await runner.mouse.move(x, y);
  for (let colour = await waitForNextColour(runner); colour; colour = await waitForNextColour(runner)) {
    const [category] = Object.entries(COLOURS).find(([, [r, g]]) => r === colour[0] && g === colour[1]);
    const angle = (ANGLES[category === 'cat' ? 'dog' : category] * Math.PI) / 180;
    await waitForPhase(runner, 'answer');
    // The pointer starts at the centre in each trial, regardless of the mouse position.
    await runner.mouse.move(x + degreesToPixels(9) * Math.cos(angle), y + degreesToPixels(9) * Math.sin(angle));
    if (category === 'dog') await takeScreenshot(runner, 'tasks-ring');
    await runner.mouse.down();
    await runner.mouse.up();
    await runner.waitForFunction(() => document.body.dataset.showing !== 'answer');
    await runner.mouse.move(x, y);
  }
  await exitRunner(runner, 'Space');
  await expect(page.getByRole('row', { name: /p01/ })).toContainText('15 of 15');

  await button('Export for the tracker…').click();
  await fillFields(page, { Participants: '1', 'Width (px)': '800', 'Height (px)': '500' });
  await captureAndCheckAccessibility('tasks-export');
  await pick('Choose a folder…', lab.path('tracker'));
  await expect(page.getByText('Exported the lists of 1 participant')).toBeVisible();
  expect(readFileSync(lab.path('tracker/psychopy/answers.csv'), 'utf8')).toContain('dog,Hund');
  await captureAndCheckAccessibility('tasks-sittings');

  await lab.run('export', project, 'out');
  const trials = lab.csv('out/sittings.csv').filter(({ practice }) => !practice);
  expect(
    Object.fromEntries(countOccurrences(trials.map(({ category, response }) => `${category} ${response}`))),
  ).toEqual({
    'car car': 4,
    'cat dog': 4,
    'dog dog': 4,
  });
  for (const { block, refresh_hz: hz, image_planned_frames: image, mask_planned_frames: mask } of trials)
    expect([image, mask]).toEqual(
      block === 'long' ? [Math.round(0.32 * hz), null] : [Math.round(0.15 * hz), Math.round(0.15 * hz)],
    );
  const validTrials = trials.filter(({ counts }) => counts);
  expect(validTrials).toHaveLength(12);
  expect(await lab.check(project)).toMatchObject({ responses: validTrials.length });
  const accuracy = validTrials.filter(({ category }) => category !== 'cat').length / validTrials.length;
  await expect(page.getByRole('row', { name: /p01/ })).toContainText(`${(100 * accuracy).toFixed(0)}%`);

  await button('Close project').click();
  await expect(button('New project')).toBeVisible();
  await lab.run(
    'run',
    project,
    'guided-focus',
    ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, conditions: ['STD'], runs: 1, epochs: 1 }),
  );
  await lab.run('export', project, 'out');
  const testImages = lab.csv('out/guided-focus/details/probabilities.csv').map(({ image }) => image);
  const usedTrials = validTrials.filter(({ image, block }) => block === 'brief' && testImages.includes(image));
  const humanRows = lab.csv('out/guided-focus/accuracy.csv').filter(({ observer }) => observer === 'human');
  expect(humanRows).toMatchObject([
    { name: 'p01', accuracy: expect.closeTo(computeMean(usedTrials.map(({ correct }) => correct)), 5) },
  ]);
  const confusions = lab
    .csv('out/guided-focus/confusions.csv')
    .filter(({ condition, count }) => condition !== 'STD' && count > 0);
  expect(new Map(confusions.map(({ category, answer, count }) => [`${category} ${answer}`, count]))).toEqual(
    countOccurrences(usedTrials.map(({ category, response }) => `${category} ${response}`)),
  );
});
