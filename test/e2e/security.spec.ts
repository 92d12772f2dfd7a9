// Tests Electron's security checklist in the real app, by item number, and names that contain markup, formulas or
// paths.
import { chmodSync, existsSync, globSync, readFileSync, statSync } from 'node:fs';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { DOMParser } from 'linkedom';
import Papa from 'papaparse';
import { simulateResponses } from '../../src/main/gaze/simulated-observer.ts';
import { parseStudy } from '../../src/main/recipes/registry.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { toOptionArgs, root, type TestWorkspace } from '../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS, writeSmallStudy } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

/** Starts a loopback server that counts incoming connections. */
async function startCountingServer() {
  const counter = { calls: 0 };
  const server = createServer((socket) => (counter.calls++, socket.destroy())).listen(0, '127.0.0.1');
  await once(server.unref(), 'listening');
  return { seen: counter, port: (server.address() as AddressInfo).port };
}

test('the security checklist holds, and Help saves the log', async ({ lab, open }) => {
  const [{ app, page, button, errors }, { seen: counter, port }] = await Promise.all([open(), startCountingServer()]);
  const externalUrl = `http://127.0.0.1:${port}/`;
  await expect(button('New project')).toBeVisible();

  await test.step('1, 18: only the app’s own files are loaded, through its own protocol', async () => {
    const loaded = await page.evaluate(() =>
      [...document.querySelectorAll('[src], link[href]')].map((node) => node['src'] ?? node['href']),
    );
    expect(new Set([page.url(), ...loaded].map((url) => url.slice(0, 15)))).toEqual(new Set(['likeness://app/']));
    const statuses = await page.evaluate(() =>
      Promise.all(
        ['index.html', '../main/cli.js', '%2e%2e/main/cli.js', '..%2fmain%2fcli.js', '..\\main\\cli.js'].map(
          async (path) => (await fetch(`likeness://app/${path}`)).status,
        ),
      ),
    );
    expect(statuses).toEqual([200, 404, 404, 404, 404]);
    // No content security policy applies to the main process, so this request reaches the session's request filter.
    const fetchError = await app.evaluate(({ net }, url) => net.fetch(url).catch(String), externalUrl);
    expect(fetchError).toContain('ERR_BLOCKED_BY_CLIENT');
  });

  await test.step('2 to 4, 6, 8 to 12: Node is off, context isolation and the sandbox are on, and no default is relaxed', async () => {
    const preferences = await app.evaluate(({ webContents }) =>
      webContents.getAllWebContents().map((contents) => contents['getLastWebPreferences']()),
    );
    expect(preferences).toMatchObject([
      {
        nodeIntegration: false,
        nodeIntegrationInSubFrames: false,
        contextIsolation: true,
        sandbox: true,
        webSecurity: true,
        allowRunningInsecureContent: false,
        experimentalFeatures: false,
        webviewTag: false,
      },
    ]);
    expect(preferences[0].enableBlinkFeatures ?? '').toBe('');
    expect(
      await page.evaluate(() => [
        typeof require,
        typeof process,
        typeof Buffer,
        typeof document.createElement('webview')['loadURL'],
      ]),
    ).toEqual(new Array(4).fill('undefined'));
  });

  await test.step('5: every permission is denied', async () => {
    expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');
    const names = ['camera', 'microphone', 'geolocation', 'clipboard-read', 'midi'] as PermissionName[];
    const states = await page.evaluate(
      (all) => Promise.all(all.map(async (name) => (await navigator.permissions.query({ name })).state)),
      names,
    );
    expect(states).toEqual(names.map(() => 'denied'));
  });

  await test.step('7: the content security policy blocks scripts, inline handlers and requests', async () => {
    const violatedDirectives = await page.evaluate(async (url) => {
      const directives = new Set<string>();
      document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) =>
        directives.add(effectiveDirective),
      );
      const box = document.body.appendChild(document.createElement('div'));
      box.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }));
      box.insertAdjacentHTML(
        'beforeend',
        `<img src="${url}" onerror="window.ran = true"><iframe src="${url}"></iframe>`,
      );
      setTimeout('window.ran = true');
      await fetch(url).catch(() => undefined);
      while (directives.size < 6) await new Promise((resolve) => setTimeout(resolve, 25));
      box.remove();
      return ['ran' in window, ...[...directives].sort()];
    }, externalUrl);
    expect(violatedDirectives).toEqual([
      false,
      'connect-src',
      'frame-src',
      'img-src',
      'script-src',
      'script-src-attr',
      'script-src-elem',
    ]);
  });

  await test.step('20: the page receives plain functions and no Electron API', async () => {
    const bridge = await page.evaluate(() =>
      Object.entries(window['likeness']).map(([name, value]) => `${typeof value} ${name}`),
    );
    expect(bridge.filter((entry) => !entry.startsWith('function') || / (on|invoke|ipc.*)$/.test(entry))).toEqual([]);
    const receivedEvent = page.evaluate(
      () =>
        new Promise((resolve) => window['likeness'].onMessage((...args) => resolve(args.map((value) => typeof value)))),
    );
    await app.evaluate(
      ({ dialog }, filePath) => void (dialog.showSaveDialog = async () => ({ canceled: false, filePath })),
      lab.path('new.likeness'),
    );
    await button('New project').click();
    expect(await receivedEvent).toEqual(['string']);
  });

  await test.step('Help saves the log', async () => {
    await app.evaluate(({ dialog, Menu }, filePath) => {
      dialog.showSaveDialog = async () => ({ canceled: false, filePath });
      Menu.getApplicationMenu().getMenuItemById('save-log').click();
    }, lab.path('log.txt'));
    await expect
      .poll(() => existsSync(lab.path('log.txt')) && readFileSync(lab.path('log.txt'), 'utf8'))
      .toMatch(/window started: Likeness .*Electron \d.*core started: Likeness .*Node \d/s);
  });

  await test.step('17: a second window is sandboxed too, and its IPC is accepted only while it shows the app’s page', async () => {
    const ipcReplies = await app.evaluate(
      async ({ BrowserWindow }, preload) => {
        const second = new BrowserWindow({ show: false, webPreferences: { preload } });
        const ipcScript = 'likeness.getStartupPaths().then(() => `heard ${window.open()}`, String)';
        const replies = [];
        for (const url of ['about:blank', 'likeness://app/index.html']) {
          await second.loadURL(url);
          replies.push(await second.webContents.executeJavaScript(ipcScript));
        }
        await new Promise((resolve) => (second.webContents.once('destroyed', resolve), second.destroy()));
        return replies;
      },
      join(root, 'out', 'preload', 'bridge.cjs'),
    );
    expect(ipcReplies).toEqual([expect.stringContaining('own page may ask'), 'heard null']);
    expect(readFileSync(join(root, 'out', 'main', 'shell.js'), 'utf8').match(/ipcMain\.(on|handle)/g)).toHaveLength(2);
  });

  await test.step('13 to 15: no other page, window or program is opened', async () => {
    const browserWindow = await app.browserWindow(page);
    const prevented = await browserWindow.evaluateHandle(({ webContents }) => {
      const attempts: boolean[] = [];
      webContents.on('will-frame-navigate', (event) => attempts.push(event.defaultPrevented));
      return attempts;
    });
    expect(
      await page.evaluate((url) => [window.open('likeness://app/index.html'), window.open(url)], externalUrl),
    ).toEqual([null, null]);
    await page.evaluate((url) => location.assign(url), externalUrl);
    await expect.poll(() => prevented.jsonValue()).toEqual([true]);
    expect(
      await app.evaluate(({ webContents }) => webContents.getAllWebContents().map((contents) => contents.getURL())),
    ).toEqual(['likeness://app/index.html']);
    expect(readFileSync(join(root, 'out', 'main', 'shell.js'), 'utf8')).not.toMatch(/openExternal|openPath/);
  });

  expect(counter.calls).toBe(0);
  // Remove the console errors that the blocked requests above cause.
  errors.splice(0, Infinity, ...errors.filter((error) => !/Content Security Policy|status of 404/.test(error)));
});

const NAMES = ['<img src=x onerror=alert(1)>', '=1+1', '../../x'];
const [MARKUP, FORMULA] = NAMES;

/** Imports each of NAMES as a category, participant, block, column name, column value, continuum and condition. */
async function importNames(lab: TestWorkspace, project: string) {
  const { images, stimuli, recordings } = await writeSmallStudy(lab, 6);
  const writeTable = (name: string, rows: unknown[][]) => lab.write(name, Papa.unparse(rows));
  const getCategory = (path: string) => NAMES[['cat', 'car', 'flower'].indexOf(path.split('/')[0])];
  const labels = stimuli.map(({ path }, index) => [path, getCategory(path), NAMES[index % 3], NAMES[index % 2]]);
  // A directory cannot be named "../../x".
  for (const region of [MARKUP, `${FORMULA}@${FORMULA}`])
    for (const path of globSync('*/*.png', { cwd: lab.path('regions', 'face') }))
      lab.write(`masks/${region}/${path}`, readFileSync(lab.path('regions', 'face', path)));
  const metadata = writeTable('named.csv', [['file', 'category', NAMES[2], MARKUP], ...labels]);
  await lab.run('import', 'stimuli', project, images, '--metadata', metadata, '--regions', 'masks', '--set', FORMULA);
  for (const [index, name] of NAMES.entries())
    await lab.run('import', 'gaze', project, recordings[index], '--participant', name);
  const responses = NAMES.flatMap((name, index) =>
    simulateResponses(name, stimuli, createSeededRandom(name)).map(([participant, path, response]) => [
      participant,
      path,
      getCategory(response),
      NAMES[index],
    ]),
  );
  const counts = NAMES.flatMap((participant) =>
    NAMES.flatMap((name) => [1, 3, 7, 9].map((level) => [participant, level, level, 10, MARKUP, name])),
  );
  await lab.run(
    ...['import', 'responses', project, '--simulated'],
    writeTable('answers.csv', [['participant', 'image', 'response', 'block'], ...responses]),
    writeTable('counts.csv', [['participant', 'level', 'count', 'trials', 'continuum', 'condition'], ...counts]),
  );
}

/** Writes a script that runs `command` under strace, which logs every address that it or a descendant sends to. */
function writeStraceWrapper(lab: TestWorkspace, name: string, ...command: string[]) {
  const quoted = command.map((word) => `'${word}'`).join(' ');
  const calls = 'trace=connect,sendto,sendmmsg,execve';
  chmodSync(
    lab.write(
      name,
      `#!/bin/sh\nexec strace -f -qq --seccomp-bpf -e ${calls} -s 200 -o '${lab.path(name)}'-$$.trace ${quoted} "$@"\n`,
    ),
    0o755,
  );
  return lab.path(name);
}

test('names are escaped in the UI and in every export, and no process opens a connection', async ({ lab, open }) => {
  const isTraced = process.platform === 'linux';
  const project = lab.path('names.likeness');
  await importNames(lab, project);
  if (isTraced) lab.command = [writeStraceWrapper(lab, 'command', ...lab.command)];
  for (const name of NAMES) expect(() => parseStudy({ recipe: 'guided-focus', name })).toThrow('use up to 80 letters');
  await lab.run(
    'run',
    project,
    'guided-focus',
    ...toOptionArgs({
      ...SMALL_STUDY_OPTIONS,
      conditions: ['STD'],
      runs: 2,
      epochs: 1,
      windows: 2,
      device: 'cpu',
      splitBy: [NAMES[2], MARKUP],
    }),
  );
  await lab.run('run', project, 'human-benchmark', ...toOptionArgs({ networks: [], bootstrapDraws: 200 }));
  const before = new Set(globSync('**', { cwd: lab.directory }));
  await lab.run('export', project, 'a/b/c/out');
  await lab.run('export', project, 'a/b/c/out/bids', '--bids', '--names', '--include-excluded');

  await test.step('files', () => {
    const createdFiles = globSync('**', { cwd: lab.directory }).filter(
      (path) => !before.has(path) && statSync(lab.path(path)).isFile(),
    );
    expect(createdFiles.filter((path) => !/^(a.b.c.out.|home.|command-)/.test(path))).toEqual([]);
    const readTexts = (pattern: RegExp) =>
      createdFiles.filter((path) => pattern.test(path)).map((path) => [path, readFileSync(lab.path(path), 'utf8')]);

    const cells = readTexts(/\.[ct]sv$/).flatMap(([path, text]) =>
      Papa.parse<string[]>(text, { delimiter: path.endsWith('csv') ? ',' : '\t' })
        .data.flat()
        .map((cell) => [path, cell]),
    );
    expect([
      ...new Set(cells.filter(([, cell]) => /^[=+@-]/.test(cell) && Number.isNaN(Number(cell))).map(String)),
    ]).toEqual([]);
    expect(cells.map(([, cell]) => cell)).toEqual(expect.arrayContaining([MARKUP, `'${FORMULA}`, NAMES[2]]));

    const pages = readTexts(/\.(html|svg)$/);
    for (const [path, text] of pages) {
      const document = new DOMParser().parseFromString(text, path.endsWith('svg') ? 'image/svg+xml' : 'text/html');
      expect(document.querySelectorAll('[onerror], [src=x], script').length, path).toBe(0);
      if (path.endsWith('html')) for (const name of NAMES) expect(document.body.textContent, path).toContain(name);
    }
    expect(pages.filter(([path]) => path.endsWith('html'))).toHaveLength(2);
  });

  const electron = process.env.LIKENESS_ELECTRON;
  const { app, page, panel, captureAndCheckAccessibility } = await open({
    project,
    command: isTraced ? writeStraceWrapper(lab, 'window', electron) : electron,
  });
  const visitPanel = async (name: string, expectedTexts: string[]) => {
    await panel(name);
    const foundTexts = new Set<string>();
    await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
    const collectTexts = async () => {
      await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
      await expect(page.locator('[onerror], [src=x]')).toHaveCount(0);
      const text = await page.locator('body').textContent();
      for (const expectedText of expectedTexts) if (text.includes(expectedText)) foundTexts.add(expectedText);
    };
    await expect(async () => {
      await collectTexts();
      for (const tab of await page.getByRole('tab').all()) await tab.click().then(collectTexts);
      expect([...foundTexts].sort(), name).toEqual(expectedTexts.toSorted());
    }).toPass();
  };
  await visitPanel('Stimuli', NAMES);
  await captureAndCheckAccessibility('names-as-text');
  await visitPanel('Gaze', NAMES);
  await visitPanel('Statistics', NAMES);
  await page.getByRole('combobox', { name: 'Study' }).click();
  await page.getByRole('option', { name: 'guided-focus' }).click();
  await visitPanel('Statistics', NAMES);
  await visitPanel('Saliency', []);

  if (!isTraced) return;
  // One connection to the test's server proves that the trace would record any other.
  const { port, seen: counter } = await startCountingServer();
  await app.evaluate(
    (_, serverPort) =>
      void process
        .getBuiltinModule('net')
        .connect(serverPort, '127.0.0.1')
        .on('error', () => undefined),
    port,
  );
  await expect.poll(() => counter.calls).toBe(1);
  const trace = globSync('*.trace', { cwd: lab.directory }).flatMap((name) =>
    readFileSync(lab.path(name), 'utf8').split('\n'),
  );
  for (const role of ['core.js', 'worker.js', 'NetworkService'])
    expect(
      trace.some((line) => line.includes(role)),
      role,
    ).toBe(true);
  expect(trace.filter((line) => line.includes('sa_family=AF_INET'))).toEqual([
    expect.stringContaining(`htons(${port})`),
  ]);
});
