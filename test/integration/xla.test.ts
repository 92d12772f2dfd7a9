// The engine of the device "cuda", on XLA's CPU plugin.
import { execFile } from 'node:child_process';
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { computeOnDevice, computeRelativeErrors } from '../../bench/gpu/compare.ts';
import { getEngineEnvironment } from '../../src/main/engine/environment.ts';
import { TestWorkspace, root } from '../helpers/workspace.ts';
import { XLA_ON_CPU } from '../helpers/xla.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

const IMPORTS = {
  'src/main/engine/device.ts': 'kernels',
  'src/main/engine/tensorflow.ts': 'tf, computeTensorValues',
  'src/main/engine/xla/client.ts': 'client',
  'src/main/engine/compilation-events.ts': 'compilationChannel',
  'src/main/networks/network.ts': 'Network',
  'src/main/networks/model-info.ts': 'inferModelInfo',
  'src/main/networks/training/trainer.ts': 'Trainer',
  'src/main/networks/training/fit.ts': 'computeRowLogits',
  'bench/networks/seeded.ts': 'createSeededParameters, createSeededImages',
};

/** Runs a function's body in an engine process, and returns its result. */
async function runInEngine(body: string, { precision = 'float32', home = lab.home } = {}) {
  const imports = Object.entries(IMPORTS).map(
    ([path, names]) => `import { ${names} } from ${JSON.stringify(join(root, path))};`,
  );
  const script = `${imports.join('\n')}
    const events = [];
    compilationChannel.subscribe(({ state }) => events.push(state));
    const network = Network.create({ modelInfo: inferModelInfo('demo-net', 3, undefined, 16), parameters: createSeededParameters });
    const images = createSeededImages(40, 16);
    const settings = { optimiser: 'adam', learningRate: 1e-3, bodyLearningRate: 1e-3, momentum: 0, weightDecay: 0, from: 0 };
    const createTrainer = () => new Trainer(network, createSeededParameters, settings);
    const runStep = (trainer) => trainer.step(() => network.createBlockInput(images.slice(0, 2)), [0, 1]);
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const env = { ...process.env, ...getEngineEnvironment('cuda', precision), ...XLA_ON_CPU, LIKENESS_HOME: home };
  const args = ['--expose-gc', '--input-type=module', '-e', script];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { env })).stdout);
}

test.for(['layers', 'small'])('XLA matches the CPU engine: %s', { timeout: 900_000 }, async (group) => {
  const actual = await computeOnDevice('cuda', [group], { ...XLA_ON_CPU, LIKENESS_HOME: lab.home });
  expect(actual.build).toMatch(/^XLA/);
  const errors = Object.entries(computeRelativeErrors(actual, await computeOnDevice('cpu', [group])));
  expect(errors.length).toBeGreaterThan(15);
  expect(errors.filter(([, error]) => !(error < 1e-4))).toEqual([]);
});

test('1,000 steps compile nothing more, and use no more buffers or memory', async () => {
  const [before, after, bufferCountAtEnd] = await runInEngine(`
    const trainer = createTrainer();
    const measure = async (stepCount) => {
      for (let step = 0; step < stepCount; step++) await runStep(trainer);
      gc();
      return { bufferCount: client.bufferCount, eventCount: events.length, tensorCount: tf.memory().numTensors, ...process.memoryUsage() };
    };
    const measurements = [await measure(300), await measure(1000)];
    trainer.dispose();
    await computeTensorValues(() => tf.scalar(1));
    return [...measurements, client.bufferCount];`);
  expect(after).toMatchObject({
    bufferCount: before.bufferCount,
    eventCount: before.eventCount,
    tensorCount: before.tensorCount,
  });
  expect(after.heapUsed - before.heapUsed).toBeLessThan(1e6);
  // One copy of the trainer's state is 0.6 MB.
  expect(after.rss - before.rss).toBeLessThan(40e6);
  expect(before.bufferCount).toBeGreaterThan(30);
  expect(bufferCountAtEnd).toBe(0);
});

test('executables are cached on disk, and a corrupt one is compiled again', async () => {
  const home = lab.path('cache test');
  const runTrainingStep = () => runInEngine('return { loss: await runStep(createTrainer()), events };', { home });
  const first = await runTrainingStep();
  expect(first.events).toEqual(['started', 'compiled', 'started', 'compiled']);
  expect(await runTrainingStep()).toEqual({ loss: first.loss, events: ['loaded', 'loaded'] });
  const [path] = globSync(join(home, 'cache', 'steps', '*.executable'));
  const bytes = readFileSync(path);
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(path, bytes);
  const repaired = await runTrainingStep();
  expect(repaired.loss).toBe(first.loss);
  expect(repaired.events.toSorted()).toEqual(['compiled', 'loaded', 'started']);
});

test('batches of any size share one executable', async () => {
  const newEvents = await runInEngine(`
    const classify = (count) => computeRowLogits(network, { from: 0, load: async (row) => images[row] }, [...Array(count).keys()]);
    await classify(32);
    await classify(32);
    events.length = 0;
    for (const count of [1, 7, 33, 40]) await classify(count);
    return events;`);
  expect(newEvents).toEqual([]);
});

test('a step does not change a tensor that was read from a variable before it', async () => {
  const values = await runInEngine(`
    const variable = kernels.createVariable(tf.tensor1d([1, 2]));
    const double = kernels.fuse(() => (variable.assign(variable.read().mul(2)), []));
    double.run([]);
    const held = variable.read();
    double.run([]);
    const pending = tf.tidy(() => variable.read().add(1));
    double.run([]);
    return Promise.all([held, pending, variable.read()].map(async (tensor) => [...(await tensor.data())]));`);
  expect(values).toEqual([
    [2, 4],
    [5, 9],
    [8, 16],
  ]);
});

test('bfloat16 rounds a network’s layers, but neither its weights nor other matrix multiplications', async () => {
  const body = `
    const trainer = createTrainer();
    const losses = [await runStep(trainer), await runStep(trainer), await runStep(trainer)];
    const weightBits = new Uint32Array((await trainer.readParameters())['conv2.weight'].buffer);
    const [product] = await computeTensorValues(() => tf.matMul(tf.tensor2d([[1 + 2 ** -20]]), tf.tensor2d([[1]])));
    return { losses, product, roundedFraction: weightBits.filter((bits) => bits % 2 ** 16 === 0).length / weightBits.length };`;
  const exact = await runInEngine(body);
  const reduced = await runInEngine(body, { precision: 'bfloat16' });
  expect(reduced.losses).not.toEqual(exact.losses);
  for (const [step, loss] of exact.losses.entries())
    expect(Math.abs(reduced.losses[step] / loss - 1)).toBeLessThan(0.02);
  expect(reduced.product).toBe(1 + 2 ** -20);
  expect(reduced.roundedFraction).toBeLessThan(0.01);
});

test('a failed allocation throws an error instead of returning a value', async () => {
  const message = await runInEngine(`
    const column = tf.tensor(new Float32Array(2 ** 21), [2 ** 21, 1]);
    return computeTensorValues(() => tf.matMul(tf.matMul(column, column, false, true).exp(), column)).catch((error) => error.message);`);
  expect(message).toMatch(/memory/i);
});
