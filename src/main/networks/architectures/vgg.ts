// Simonyan and Zisserman (2015), without batch norm.
import { IMAGENET_INPUT, type Architecture, type NetworkBlock } from '../architecture.ts';

const FILTER_COUNTS = [64, 128, 256, 512, 512];
const CONVOLUTION_COUNTS = { 11: [1, 1, 2, 2, 2], 13: [2, 2, 2, 2, 2], 16: [2, 2, 3, 3, 3] };
const POOL = { size: 2, stride: 2 };

export function defineVgg(depth: keyof typeof CONVOLUTION_COUNTS, weightsFormat: 'torchvision' | 'timm'): Architecture {
  const blocks: NetworkBlock[] = [];
  const stages: string[] = [];
  let moduleIndex = 0;
  const takeNextName = (): string => `features.${moduleIndex++}`;
  CONVOLUTION_COUNTS[depth].forEach((count, stageIndex) => {
    for (let index = 1; index <= count; index++) {
      const name = takeNextName();
      const relu = takeNextName();
      if (index === count) stages.push(takeNextName());
      // The last ReLU ends a separate block, so that its activations can be cached.
      const pool = index === count && stageIndex < 4 ? { ...POOL, after: relu } : undefined;
      const settings = { filters: FILTER_COUNTS[stageIndex], size: 3, activation: 'relu', pool } as const;
      blocks.push([pool ? stages[stageIndex] : relu, (layers, x) => layers.convolution(name, x, settings)]);
    }
  });
  const isTimm = weightsFormat === 'timm';
  const denseNames = isTimm ? ['pre_logits.fc1', 'pre_logits.fc2'] : ['classifier.0', 'classifier.3'];
  const createHiddenBlocks = (name: string, size: number): NetworkBlock[] => [
    [
      null,
      (layers, x) =>
        layers.dense(name, x, { units: 4096, activation: 'relu', asConvolution: isTimm ? size : undefined }),
    ],
    [null, (layers, x) => layers.dropout(x, 0.5, 'units')],
  ];
  return {
    pytorch: isTimm ? `timm.models.vgg${depth}` : `torchvision.models.vgg${depth}`,
    input: IMAGENET_INPUT,
    epsilon: 0,
    blocks: [
      ...blocks,
      [stages[4], (layers, x) => layers.maxPool(x, POOL)],
      [null, (layers, x) => layers.flatten(x)],
      ...createHiddenBlocks(denseNames[0], 7),
      ...createHiddenBlocks(denseNames[1], 1),
    ],
    head: isTimm ? 'head.fc' : 'classifier.6',
    stages,
    saliencyLayer: `features.${moduleIndex - 2}`,
    hasPooledHead: false,
    hidden: denseNames,
  };
}
