// Guided focus on wide, tall and square images, with each kind of network and each way of training.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openMixedSizeProject } from '../helpers/mixed-sizes.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
let project: Awaited<ReturnType<typeof openMixedSizeProject>>;
beforeAll(async () => void (project = await openMixedSizeProject(workspace, 2)));
afterAll(async () => {
  await project[Symbol.asyncDispose]();
  workspace.remove();
});

const SHORT_STUDY = { conditions: ['STD'], runs: 1, ratios: [], epochs: 1, learningRate: 1e-5, metrics: false };
const SUPERVISED = { conditions: ['STD', 'gaze-supervised'], gazeWeight: 3, gazeViews: 1 };

/** Each case has its options, the map sizes of the tall, square and wide images, and a part of the methods text. */
const CASES = {
  'every condition and analysis': [
    {
      network: 'demo-net',
      conditions: ['STD', 'HS', 'AS', 'gaze-supervised', 'controls'],
      runs: 2,
      ratios: [0, 0.5, 1],
      ratioRuns: 2,
      gazeWeights: [3],
      gazeViews: 3,
      splitBy: ['shape'],
      metrics: true,
      checkImages: 3,
    },
    ['8x16', '8x8', '24x8'],
    'Both correlations covered only the image',
  ],
  'the mean map of a method at the input': [
    { network: 'demo-net', runs: 2, saliency: 'smoothgrad', similarityOf: 'mean-map', saliencyClass: 'predicted' },
    ['56x112', '56x56', '168x56'],
    '(from 56 × 112 to 168 × 56 as saved)',
  ],
  'an augmented head': [
    { network: 'demo-net', augment: ['crop'], balance: true, saliency: 'layer-cam', layer: 'stage3' },
    ['16x32', '16x16', '48x16'],
    'a canvas of 192 × 128 px',
  ],
  'the last stage of a MobileNet': [
    { network: 'mobilenetv3-small', trainable: 'last-stage', ...SUPERVISED },
    ['7x14', '7x7', '21x7'],
    'a canvas of 672 × 448 px',
  ],
  'a ResNet’s head': [{ network: 'resnet18' }, ['7x14', '7x7', '21x7'], '(from 224 × 448 to 672 × 224 px).'],
  'AlexNet with frozen dropout': [
    {
      network: 'alexnet',
      frozenDropout: true,
      ...SUPERVISED,
      conditions: ['HS', 'gaze-supervised'],
      metrics: true,
      checkImages: 0,
    },
    ['7x13', '13x13', '13x5'],
    'centred on a square of 227 × 227 px',
  ],
  'the ViT': [{ network: 'vit-b16', ...SUPERVISED }, ['7x14', '14x14', '14x5'], 'with the padding removed'],
};

test.each(Object.entries(CASES))('%s', async (_, [options, [tall, square, wide], sentence]) => {
  const study = await project.runStudy({ ...SHORT_STUDY, ...options });
  expect(study.violations).toEqual([]);
  expect(study.methodsText).toContain(sentence);
  const formatSizes = (sizes) => sizes.map(({ width, height }) => `${width}x${height}`);
  const expectedSizes = study.testImages.map(({ shape }) => ({ tall, square, wide })[shape]);
  expect(formatSizes(study.manifest.geometry.mapSizes)).toEqual(expectedSizes);
  for (const { name } of study.manifest.variants)
    expect(formatSizes(study.loadFirstRunMaps(name)), name).toEqual(expectedSizes);
  expect(study.tables['similarity.csv'].some(({ pearson_r }) => Number.isFinite(pearson_r))).toBe(true);
});
