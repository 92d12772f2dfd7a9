import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, globSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { computeMean, root } from '../helpers/workspace.ts';
import { listDescendantWorkers } from '../helpers/processes.ts';
import { test } from '../helpers/window.ts';
import { WorkerGate } from '../helpers/worker-gate.ts';

test('the relocated package runs the demo without any file from the checkout', async ({ lab, open }) => {
  const packagePath = execFileSync(
    process.execPath,
    [join(root, 'scripts/package.ts'), lab.path('made'), '--only-folder'],
    {
      encoding: 'utf8',
    },
  ).trim();
  const relocatedPath = lab.path('moved to here');
  renameSync(packagePath, relocatedPath);
  const libraries = globSync(join(relocatedPath, '**', 'libcrypto.so*'));
  expect(spawnSync('grep', ['-lF', `${root}/`, ...libraries], { encoding: 'utf8' }).stdout).toBe('');
  const licences = readFileSync(join(relocatedPath, 'resources/app/THIRD-PARTY.md'), 'utf8');
  expect(licences).toMatch(/^## node[^]*^## (lib)?tensorflow[^]*Apache License/im);

  const home = lab.path('a "$user’s" home');
  const runInUserHome = (program: string, ...args: string[]) =>
    execFileSync(program, args, { encoding: 'utf8', env: { HOME: home, PATH: '/usr/bin:/bin' } });
  runInUserHome(join(relocatedPath, 'register'));
  lab.command = [join(home, '.local/bin/likeness')];
  lab.env.PATH = '/usr/bin:/bin';

  const gate = new WorkerGate(lab);
  gate.closeAt('train-on-drawn-shapes');
  const demo = lab.start('demo', 'demo.likeness');
  await expect.poll(() => demo.output.stderr, { intervals: [100] }).toContain('from scratch');
  let memoryMaps = '';
  const readMaps = () => {
    // cat skips a worker that has exited in the meantime.
    const maps = listDescendantWorkers(demo.child.pid, 'worker.js engine').map((pid) => `/proc/${pid}/maps`);
    return (memoryMaps = spawnSync('cat', maps, { encoding: 'utf8' }).stdout);
  };
  await expect.poll(readMaps).toContain('libtensorflow');
  expect(memoryMaps).not.toContain(`${root}/`);
  gate[Symbol.dispose]();
  const { code, stdout } = await demo.ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining('Simulated data')]);

  expect(runInUserHome('gio', 'info', lab.path('demo.likeness'))).toContain('content-type: application/x-likeness');
  // The query returns an application only if the desktop entry's program exists.
  expect(runInUserHome('gio', 'mime', 'application/x-likeness')).toMatch(/^Default application.*: likeness\.desktop/);

  await lab.run('export', 'demo.likeness', 'out');
  const standard = lab.csv('out/guided-focus/accuracy.csv').filter(({ condition }) => condition === 'STD');
  expect(computeMean(standard.map(({ accuracy }) => accuracy))).toBeGreaterThan(0.8);
  expect(readFileSync(lab.path('out/guided-focus/study.yaml'), 'utf8')).toMatch(/^# SIMULATED/);

  const { page, panel, button, captureAndCheckAccessibility } = await open({
    executablePath: join(relocatedPath, 'likeness-window'),
    project: lab.path('demo.likeness'),
  });
  await panel('Training');
  await page.getByLabel('Study name').fill('from the package');
  await page.getByLabel('Runs of each').fill('3');
  await button('Run study').click();
  await expect(page.getByText('Finished', { exact: true })).toHaveCount(2);
  await panel('Saliency');
  await expect(page.getByText(/^Correct in \d of 3 runs/)).toHaveCount(3);
  await captureAndCheckAccessibility('packaged');

  runInUserHome(join(relocatedPath, 'register'), '--remove');
  expect(runInUserHome('gio', 'info', lab.path('demo.likeness'))).not.toContain('x-likeness');
  expect(existsSync(lab.command[0])).toBe(false);
});
