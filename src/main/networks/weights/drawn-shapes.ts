// Pretrains the demo network from random weights on generated drawings.
import { chunk, range } from 'es-toolkit';
import sharp from 'sharp';
import { DRAWN_CATEGORIES, drawScene, buildSvgStrip } from '../../stimuli/synthetic-scenes.ts';
import { getMatrixRow } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { createSeededRandom } from '../../utils/random.ts';
import { NETWORKS } from '../architectures/index.ts';
import { Network } from '../network.ts';
import { inferModelInfo } from '../model-info.ts';
import { Trainer } from '../training/trainer.ts';
import { createRandomParameters } from './parameters.ts';
import { saveModel } from './save.ts';

const DRAWING_COUNT = 2400;
const EPOCH_COUNT = 10;
const BATCH_SIZE = 32;
const LEARNING_RATE = 3e-3;
const INPUT_SIZE = NETWORKS['demo-net'].inputSize;
const CLASS_COUNT = DRAWN_CATEGORIES.length;

export default async function trainOnDrawnShapes(
  { path }: { path: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<void> {
  const random = createSeededRandom('drawn-shapes');
  const drawings = range(DRAWING_COUNT).map((index) => drawScene(DRAWN_CATEGORIES[index % CLASS_COUNT], random).svg);
  const strips = await Promise.all(
    chunk(drawings, 40).map((strip) => sharp(buildSvgStrip(strip, INPUT_SIZE)).removeAlpha().raw().toBuffer()),
  );
  const pixels = Buffer.concat(strips);

  const modelInfo = inferModelInfo('demo-net', CLASS_COUNT);
  const parameters = createRandomParameters(0);
  const network = Network.create({ modelInfo, parameters });
  const trainer = new Trainer(network, parameters, {
    from: 0,
    frozenDropout: false,
    optimiser: 'adam',
    learningRate: LEARNING_RATE,
    bodyLearningRate: LEARNING_RATE,
    momentum: 0,
    weightDecay: 0,
  });
  const batches = range(EPOCH_COUNT).flatMap(() => chunk(random.shuffle(range(DRAWING_COUNT)), BATCH_SIZE));
  for (const [stepIndex, batch] of batches.entries()) {
    const images = batch.map((index) => getMatrixRow(pixels, index, 3 * INPUT_SIZE ** 2));
    await trainer.step(
      () => network.createBlockInput(images),
      batch.map((index) => index % CLASS_COUNT),
    );
    onProgress({ fraction: stepIndex / batches.length });
  }
  const trained = await trainer.readParameters();
  trainer.dispose();
  await saveModel(path, { modelInfo, parameters: (name) => trained[name], classNames: [...DRAWN_CATEGORIES] });
}
