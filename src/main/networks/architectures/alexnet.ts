import { IMAGENET_INPUT, type Architecture, type NetworkBlock, type ConvolutionOptions } from '../architecture.ts';

const POOL = { size: 3, stride: 2 };

const createConvReluBlock = (layer: string, name: string, settings: ConvolutionOptions): NetworkBlock => [
  layer,
  (layers, x) => layers.convolution(name, x, { ...settings, activation: 'relu' }),
];
const createPoolBlock = (layer: string): NetworkBlock => [layer, (layers, x) => layers.maxPool(x, POOL)];
const HIDDEN_LAYER = { units: 4096, activation: 'relu' } as const;

/**
 * Krizhevsky, Sutskever and Hinton (2012), as in Caffe and MATLAB: with two groups and local response normalisation.
 */
export function defineOriginalAlexNet(): Architecture {
  const createHiddenBlock = (name: string): NetworkBlock => [null, (layers, x) => layers.dense(name, x, HIDDEN_LAYER)];
  const dropout: NetworkBlock = [null, (layers, x) => layers.dropout(x, 0.5, 'units')];
  return {
    pytorch: 'a torch.nn.Sequential with the layers and names of Caffe’s bvlc_alexnet',
    input: { order: 'BGR', mean: [104, 117, 123], sd: [1, 1, 1] },
    epsilon: 0,
    blocks: [
      createConvReluBlock('relu1', 'conv1', { filters: 96, size: 11, stride: 4, pad: 0 }),
      ['norm1', (layers, x) => layers.responseNorm(x)],
      createPoolBlock('pool1'),
      createConvReluBlock('relu2', 'conv2', { filters: 256, size: 5, groups: 2 }),
      ['norm2', (layers, x) => layers.responseNorm(x)],
      createPoolBlock('pool2'),
      createConvReluBlock('relu3', 'conv3', { filters: 384, size: 3 }),
      createConvReluBlock('relu4', 'conv4', { filters: 384, size: 3, groups: 2 }),
      createConvReluBlock('relu5', 'conv5', { filters: 256, size: 3, groups: 2 }),
      createPoolBlock('pool5'),
      [null, (layers, x) => layers.flatten(x)],
      createHiddenBlock('fc6'),
      dropout,
      createHiddenBlock('fc7'),
      dropout,
    ],
    head: 'fc8',
    stages: ['pool1', 'pool2', 'relu3', 'relu4', 'pool5'],
    saliencyLayer: 'relu5',
    hidden: ['fc6', 'fc7'],
    hasPooledHead: false,
  };
}

/** The single-GPU variant of Krizhevsky (2014). */
export function defineTorchvisionAlexNet(): Architecture {
  const createHiddenBlock = (name: string): NetworkBlock => [
    null,
    (layers, x) => layers.dense(name, layers.dropout(x, 0.5, 'units'), HIDDEN_LAYER),
  ];
  const poolAfter = (after: string): ConvolutionOptions['pool'] => ({ ...POOL, after });
  return {
    pytorch: 'torchvision.models.alexnet',
    input: IMAGENET_INPUT,
    epsilon: 0,
    blocks: [
      createConvReluBlock('features.2', 'features.0', {
        filters: 64,
        size: 11,
        stride: 4,
        pad: 2,
        pool: poolAfter('features.1'),
      }),
      createConvReluBlock('features.5', 'features.3', { filters: 192, size: 5, pool: poolAfter('features.4') }),
      createConvReluBlock('features.7', 'features.6', { filters: 384, size: 3 }),
      createConvReluBlock('features.9', 'features.8', { filters: 256, size: 3 }),
      createConvReluBlock('features.11', 'features.10', { filters: 256, size: 3 }),
      createPoolBlock('features.12'),
      [null, (layers, x) => layers.flatten(x)],
      createHiddenBlock('classifier.1'),
      createHiddenBlock('classifier.4'),
    ],
    head: 'classifier.6',
    stages: ['features.2', 'features.5', 'features.7', 'features.9', 'features.12'],
    saliencyLayer: 'features.11',
    hidden: ['classifier.1', 'classifier.4'],
    hasPooledHead: false,
  };
}
