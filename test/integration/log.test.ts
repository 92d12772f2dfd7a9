import { readdirSync, statSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import manifest from '../../package.json';
import { LIMITS } from '../../src/main/utils/limits.ts';
import { logMessage, logFailure, readLog } from '../../src/main/utils/log.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { killProcess } from '../helpers/processes.ts';
import { WorkerGate } from '../helpers/worker-gate.ts';

let lab: TestWorkspace;
beforeEach(() => {
  lab = new TestWorkspace();
  vi.stubEnv('LIKENESS_HOME', lab.home);
});
afterEach(() => {
  vi.unstubAllEnvs();
  lab.remove();
});

test('the log has versions, commands and failure locations, and user data only on request', async () => {
  const runFailingExclude = () => lab.fail('exclude', 'Lovelace.likeness', 'Lovelace', '--reason', 'Lovelace blinked');
  expect(await runFailingExclude()).toContain('Lovelace');
  const { stdout } = await lab.run('log');
  expect(stdout).toContain(`command line started: Likeness ${manifest.version}, Node ${process.versions.node}`);
  expect(stdout).toMatch(/command: exclude\n.*project\.open failed: UserError\n {4}at \w+ \([\w.-]+\.js:\d+:\d+\)/);
  expect(stdout).not.toMatch(/Lovelace|[/\\]/);

  lab.env.LIKENESS_LOG = 'full';
  await runFailingExclude();
  expect(readLog()).toContain('Lovelace.likeness: there is no such project');
});

test.each([
  [() => JSON.parse('Ada Lovelace'), 'SyntaxError Unexpected token …'],
  [() => statSync('Ada Lovelace.edf'), 'Error ENOENT ENOENT: no such file or directory, stat …'],
  [() => BigInt(0.5), 'RangeError The number 0.5 cannot be converted'],
  [() => Promise.reject(new Error('Ada/my data/Lovelace.edf is damaged.\n    at Lovelace (1.5, 2.5)')), 'Error …'],
  [() => Promise.reject(new Error('Not read.', { cause: new Error('C:\\Ada Lovelace\\a.edf') })), 'because of Error …'],
])(
  'an unexpected error message is truncated before the first word that may be user data: %#',
  async (throwError, expected) => {
    await Promise.resolve()
      .then(throwError)
      .catch((error) => logFailure('Work', error));
    expect(readLog()).toContain(expected);
    expect(readLog()).toMatch(/ {4}at .*log\.test\.ts:\d+/);
    expect(readLog()).not.toMatch(/Ada|Lovelace/);
  },
);

test('the log stays within its size limit, and keeps the newest entries', () => {
  for (let entry = 0; entry < 1500; entry++) logMessage(`entry ${entry} ${'é'.repeat(1500)}`);
  const sizes = readdirSync(lab.path('home', 'log')).map((name) => statSync(lab.path('home', 'log', name)).size);
  expect(sizes[0] + sizes[1]).toBeLessThanOrEqual(LIMITS.logBytes);
  expect([sizes.length, readLog().includes('entry 0 ')]).toEqual([2, false]);
  expect(readLog()).toMatch(/entry 1200 .*entry 1499 /s);
});

test('commands succeed when the log cannot be written', async () => {
  lab.write('home/log', 'a file in place of its directory');
  expect((await lab.run('--version')).stdout).toContain(manifest.version);
});

test('jobs, a worker’s failure and its crash are logged, with no name or gaze', async () => {
  const writeTable = (x: string) =>
    lab.write('Lovelace.csv', `participant,image,duration,x,y\nLovelace,a.png,200,${x},7\n`);
  expect(await lab.fail('import', 'gaze', 'p.likeness', writeTable('123.456px'))).toContain('123.456px');
  using gate = new WorkerGate(lab);
  gate.closeAt('read-recording');
  const { ended } = lab.start('import', 'gaze', 'p.likeness', writeTable('123.25'));
  killProcess(await gate.waitForWorker());
  gate.open();
  expect((await ended).code).toBe(0);
  expect(readLog()).toMatch(/\(Import\) started\n.*read-recording failed: UserError\n {4}at .*\(Import\) failed/s);
  expect(readLog()).toMatch(/worker ended in read-recording: A worker process was killed.*\(Import\) done/s);
  expect(readLog()).not.toMatch(/Lovelace|123\.(25|456px)/);
});
