// Runs complete studies on the device "cuda", with XLA's CPU plugin instead of the GPU plugin.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { XLA_ON_CPU } from '../helpers/xla.ts';

const lab = new TestWorkspace();
beforeAll(() => importSmallStudy(lab));
afterAll(() => lab.remove());

const STUDY = { ...SMALL_STUDY_OPTIONS, runs: 2, epochs: 3, conditions: ['STD'], metrics: false };
const buildCommand = (settings) => ['run', 'p.likeness', 'guided-focus', ...toOptionArgs({ ...STUDY, ...settings })];

function expectSameAsOnCpu(name: string) {
  for (const [file, column] of [
    ['details/training.csv', 'validation_loss'],
    ['details/scores.csv', 'pearson_r'],
  ]) {
    const [actual, expected] = ['cuda', 'cpu'].map((device) =>
      lab.csv('out', `${name}-${device}`, file).map((row) => row[column]),
    );
    expect(expected.filter(Number.isFinite).length).toBeGreaterThan(5);
    expect(actual).toEqual(expected.map((value) => (value === null ? null : expect.closeTo(value, 3))));
  }
}

test('without the plugin, a study fails with installation instructions', async () => {
  expect(await lab.fail(...buildCommand({ name: 'missing', device: 'cuda' }))).toContain('likeness cuda install');
});

test(
  'studies give the CPU’s results, also when cancelled while compiling and resumed',
  { timeout: 900_000 },
  async () => {
    Object.assign(lab.env, XLA_ON_CPU);
    const variants = {
      head: {},
      all: {
        trainable: 'all',
        augment: ['crop', 'flip'],
        conditions: ['STD', 'gaze-supervised'],
        gazeWeight: 1,
        gazeEpochs: 2,
        gazeViews: 2,
      },
    };
    const buildCudaCommand = (name) =>
      buildCommand({ ...variants[name], name: `${name}-cuda`, device: 'cuda', precision: 'float32' });
    const cancelled = lab.start(...buildCudaCommand('all'));
    await expect
      .poll(() => cancelled.output.stderr, { timeout: 600_000, interval: 20 })
      .toContain('Compiling for the GPU');
    cancelled.child.kill('SIGINT');
    expect((await cancelled.ended).code).toBe(130);

    for (const [name, settings] of Object.entries(variants)) {
      await lab.run(...buildCudaCommand(name));
      await lab.run(...buildCommand({ ...settings, name: `${name}-cpu`, device: 'cpu' }));
    }
    await lab.run('export', 'p.likeness', 'out');
    expectSameAsOnCpu('head');
    expectSameAsOnCpu('all');
    expect(
      lab.csv('out', 'all-cuda', 'details/provenance.csv').find(({ step }) => step === 'train-network'),
    ).toMatchObject({
      device: 'cuda',
      engine: expect.stringMatching(/^XLA .*float32/),
    });
    expect(readFileSync(lab.path('out', 'all-cuda', 'report.html'), 'utf8')).toMatch(/on XLA [^<]*float32/);
  },
);
