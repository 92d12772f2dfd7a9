import type { Architecture, NetworkBlock } from '../architecture.ts';

const createConvBlock = (name: string, filterCount: number, size: number, stride: number): NetworkBlock => [
  name,
  (layers, x) => layers.convolution(name, x, { filters: filterCount, size, stride, activation: 'relu' }),
];

/** The network is small enough to train from scratch in seconds, so that the demo needs no download. */
export function defineDemoNet(): Architecture {
  return {
    pytorch: 'a torch.nn.Sequential of four rectified convolutions, a spatial mean and a linear layer',
    input: { order: 'RGB', mean: [180, 180, 180], sd: [50, 50, 50] },
    epsilon: 0,
    blocks: [
      createConvBlock('conv1', 16, 5, 2),
      createConvBlock('conv2', 32, 3, 2),
      createConvBlock('conv3', 48, 3, 2),
      createConvBlock('conv4', 64, 3, 1),
      [null, (layers, x) => layers.globalAverage(x)],
    ],
    head: 'fc',
    stages: ['input', 'conv1', 'conv2', 'conv3', 'conv4'],
    saliencyLayer: 'conv4',
    hasPooledHead: true,
  };
}
