// Drives the real window, and times each user action up to the frame that shows its result.

import { setTimeout as sleep } from 'node:timers/promises';
import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { range } from 'es-toolkit';
import { median } from '../src/main/statistics/descriptive.ts';

import { measureLongestFrame, waitUntilIdle, measureKeyLatency } from './in-page.ts';

import { root } from './environment.ts';

const TIMEOUT_MS = 120_000;
const KEY_PRESS_COUNT = 21;

export class TimedWindow {
  readonly durationsMs: Record<string, number> = {};
  readonly page: Page;
  private readonly app: ElectronApplication;

  private constructor(app: ElectronApplication, page: Page) {
    this.app = app;
    this.page = page;
  }

  static async launch(project: string, home: string): Promise<TimedWindow> {
    const startMs = Date.now();
    const app = await _electron.launch({
      executablePath: process.env.LIKENESS_ELECTRON,
      args: [root, `--project=${project}`],
      env: { ...process.env, LIKENESS_NODE: process.execPath, LIKENESS_HOME: home },
    });
    const window = new TimedWindow(app, await app.firstWindow());
    window.page.setDefaultTimeout(TIMEOUT_MS);
    const firstImageTime = await window.page.waitForFunction(
      () => [...document.images].some((image) => image.naturalWidth > 0) && Date.now(),
    );
    window.recordDuration('launch to the first image', Number(await firstImageTime.jsonValue()) - startMs);
    return window;
  }

  close(): Promise<void> {
    return this.app.close();
  }

  /** Times `action` until `readySelector` matches and nothing is being fetched or rendered. */
  async timeAction(name: string, action: () => Promise<unknown>, readySelector = 'body'): Promise<void> {
    const startMs = performance.now();
    await action();
    await this.page.locator(readySelector).first().waitFor();
    await this.page.evaluate(waitUntilIdle);
    this.recordDuration(name, performance.now() - startMs);
  }

  /** Dispatches the event directly, because Playwright's click first waits for the element to be stable. */
  click(role: 'button' | 'tab' | 'radio', name: string, containerSelector = 'body'): Promise<void> {
    return this.page
      .locator(containerSelector)
      .getByRole(role, { name, includeHidden: role === 'radio' })
      .first()
      .dispatchEvent('click');
  }

  timeOpenPanel(name: string, readySelector: string, nameSuffix = ''): Promise<void> {
    return this.timeAction(`open ${name}${nameSuffix}`, () => this.click('button', name, 'nav'), readySelector);
  }

  timeOpenView(role: 'tab' | 'radio', name: string, readySelector: string): Promise<void> {
    return this.timeAction(`open ${name}`, () => this.click(role, name), readySelector);
  }

  async timeKeyPresses(name: string, selector: string, key: string, pauseMs = 200): Promise<void> {
    const latenciesMs: number[] = [];
    for (const _ of range(KEY_PRESS_COUNT))
      latenciesMs.push(await sleep(pauseMs).then(() => this.page.evaluate(measureKeyLatency, { selector, key })));
    this.recordDuration(name, median(latenciesMs));
  }

  async timeLongestFrame(name: string, ms: number, scrolled: string | null = null): Promise<void> {
    this.recordDuration(name, await this.page.evaluate(measureLongestFrame, { ms, scrolled }));
    await this.page.evaluate(waitUntilIdle);
  }

  stubFileDialogs(path: string): Promise<void> {
    return this.app.evaluate(({ dialog }, filePath) => {
      dialog.showOpenDialog = () => Promise.resolve({ canceled: false, filePaths: [filePath] });
      dialog.showSaveDialog = () => Promise.resolve({ canceled: false, filePath });
    }, path);
  }

  private recordDuration(name: string, ms: number): void {
    this.durationsMs[name] = ms;
    console.error(name, Math.round(ms));
  }
}
