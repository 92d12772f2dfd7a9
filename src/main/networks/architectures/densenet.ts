// Huang, Liu, van der Maaten and Weinberger (2017). torchvision and timm name its parameters alike.
import { range } from 'es-toolkit';
import { getChannelCount, IMAGENET_INPUT, type Architecture, type NetworkBlock } from '../architecture.ts';

const LAYER_COUNTS = [6, 12, 48, 32];
const GROWTH_RATE = 32;

function createDenseLayer(name: string): NetworkBlock[1] {
  return (layers, input) => {
    const bottleneck = { filters: 4 * GROWTH_RATE, size: 1, norm: `${name}.norm2`, activation: 'relu' } as const;
    const inner = layers.convolution(`${name}.conv1`, layers.batchNorm(`${name}.norm1`, input, 'relu'), bottleneck);
    return layers.concatenate([
      input,
      layers.convolution(`${name}.conv2`, inner, { filters: GROWTH_RATE, size: 3, bias: false }),
    ]);
  };
}

function createTransition(name: string): NetworkBlock {
  return [
    name,
    // Average pooling commutes with a 1 x 1 convolution, which then processes a quarter of the pixels.
    (layers, x) => {
      const pooled = layers.averagePool(layers.batchNorm(`${name}.norm`, x, 'relu'), 2);
      return layers.convolution(`${name}.conv`, pooled, { filters: getChannelCount(x) / 2, size: 1, bias: false });
    },
  ];
}

export function defineDenseNet201(): Architecture {
  const pool = { size: 3, stride: 2, pad: 1, after: 'features.relu0' };
  const stem = { filters: 64, size: 7, stride: 2, norm: 'features.norm0', activation: 'relu', pool } as const;
  const stageBlocks = LAYER_COUNTS.flatMap((layerCount, stageIndex) => {
    const name = `features.denseblock${stageIndex + 1}`;
    const denseLayers = range(layerCount).map((index): NetworkBlock => [
      index === layerCount - 1 ? name : null,
      createDenseLayer(`${name}.denselayer${index + 1}`),
    ]);
    return stageIndex < 3 ? [...denseLayers, createTransition(`features.transition${stageIndex + 1}`)] : denseLayers;
  });
  return {
    pytorch: 'torchvision.models.densenet201',
    input: IMAGENET_INPUT,
    epsilon: 1e-5,
    blocks: [
      ['features.pool0', (layers, x) => layers.convolution('features.conv0', x, stem)],
      ...stageBlocks,
      ['features.norm5', (layers, x) => layers.batchNorm('features.norm5', x)],
      ['relu', (layers, x) => layers.relu(x)],
      [null, (layers, x) => layers.globalAverage(x)],
    ],
    head: 'classifier',
    stages: ['pool0', 'transition1', 'transition2', 'transition3', 'norm5'].map((name) => `features.${name}`),
    saliencyLayer: 'relu',
    hasPooledHead: true,
  };
}
