// Runs the demo in an installed Likeness. LIKENESS_COMMAND is the command line, as a JSON array.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, expect } from '@playwright/test';
import { computeMean, root, type TestWorkspace } from '../helpers/workspace.ts';
import { listDescendantWorkers } from '../helpers/processes.ts';
import { test } from '../helpers/window.ts';

const PROJECT = 'my démo.likeness';

test.beforeEach(({ lab }) => {
  lab.command = JSON.parse(process.env.LIKENESS_COMMAND);
});

function expectSandbox(command: number) {
  const readStatusField = (pid: number, name: string) =>
    new RegExp(`^${name}:\\t(.*)$`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1].split('\t');
  const [core] = listDescendantWorkers(command, 'core.js');
  expect(readStatusField(core, 'Uid')).not.toContain('0');
  // Renderers are forks of the zygote. Only a sandboxed renderer has both a seccomp filter and a PID namespace.
  const sandboxedPids = listDescendantWorkers(command, '--type=').filter(
    (pid) =>
      readStatusField(pid, 'Seccomp')[0] === '2' &&
      readStatusField(pid, 'NSpid').length > readStatusField(core, 'NSpid').length,
  );
  expect(sandboxedPids).not.toEqual([]);
}

/** Opens the window through the installed command, because Playwright's Electron launcher disables the sandbox. */
async function openWindow(lab: TestWorkspace, ...args: string[]) {
  Object.assign(lab.env, { DISPLAY: process.env.DISPLAY, LIKENESS_WINDOW_FLAGS: '--remote-debugging-port=0' });
  const { child, output, ended } = lab.start(...args);
  await expect.poll(() => output.stderr, { timeout: 60_000 }).toMatch(/ws:\S+\s/);
  const [context] = (await chromium.connectOverCDP(/ws:\S+/.exec(output.stderr)[0])).contexts();
  const page = context.pages().at(0) ?? (await context.waitForEvent('page'));
  await expect(page.getByRole('main')).toBeVisible();
  if (process.platform === 'linux') expectSandbox(child.pid);
  return {
    page,
    panel: (name: string) => page.getByRole('navigation').getByRole('button', { name }).click(),
    async close() {
      await page.close();
      expect((await ended).code).toBe(0);
    },
  };
}

test('the demo runs from one click in the window', async ({ lab }) => {
  const { page, panel, close } = await openWindow(lab);
  await page.getByRole('button', { name: 'Try the demo' }).click();
  await expect(page.getByText('144 images in 6 categories.')).toBeVisible({ timeout: 120_000 });
  // Drawing the live curves would slow the training, so the panel is opened only briefly.
  const isFinished = async () => {
    await panel('Training');
    const finished = await page
      .getByText('Finished', { exact: true })
      .waitFor({ timeout: 1500 })
      .then(
        () => true,
        () => false,
      );
    await panel('Stimuli');
    return finished;
  };
  await expect.poll(isFinished, { timeout: 600_000, intervals: [10_000] }).toBe(true);
  await panel('Saliency');
  await expect(page.getByText(/^Correct in \d+ of \d+ runs/)).toHaveCount(3);
  await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
  await page.screenshot({ path: join(root, 'test-results', 'screens', 'installed.png') });
  await close();
});

test('the demo runs on the command line, and its project opens in the window', async ({ lab }) => {
  expect((await lab.run('demo', PROJECT)).stdout).toContain('Simulated data');
  await lab.run('export', PROJECT, 'out');
  const standard = lab.csv('out/guided-focus/accuracy.csv').filter(({ condition }) => condition === 'STD');
  expect(computeMean(standard.map(({ accuracy }) => accuracy))).toBeGreaterThan(0.8);
  const { page, panel, close } = await openWindow(lab, PROJECT);
  await panel('Stimuli');
  await expect(page.getByText('144 images in 6 categories.')).toBeVisible();
  await close();
});
