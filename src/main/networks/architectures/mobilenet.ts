// Howard and others (2019), arXiv:1905.02244, tables 1 and 2.
import { IMAGENET_INPUT, type Architecture, type NetworkBlock } from '../architecture.ts';
import { createInvertedResidual } from './inverted-residual.ts';

type BlockSpec = [size: number, expanded: number, filters: number, squeezed: number, stride: number];

/** Blocks are grouped as in timm. The groups from `firstHardSwishGroup` on use the hard swish. */
// prettier-ignore
const VARIANTS: Record<'large' | 'small', { groups: BlockSpec[][]; firstHardSwishGroup: number; lastFilterCount: number; hiddenUnitCount: number }> = {
  large: {
    groups: [
      [[3, 16, 16, 0, 1]],
      [[3, 64, 24, 0, 2], [3, 72, 24, 0, 1]],
      [[5, 72, 40, 24, 2], [5, 120, 40, 32, 1], [5, 120, 40, 32, 1]],
      [[3, 240, 80, 0, 2], [3, 200, 80, 0, 1], [3, 184, 80, 0, 1], [3, 184, 80, 0, 1]],
      [[3, 480, 112, 120, 1], [3, 672, 112, 168, 1]],
      [[5, 672, 160, 168, 2], [5, 960, 160, 240, 1], [5, 960, 160, 240, 1]],
    ],
    firstHardSwishGroup: 3, lastFilterCount: 960, hiddenUnitCount: 1280,
  },
  small: {
    groups: [
      [[3, 16, 16, 8, 2]],
      [[3, 72, 24, 0, 2], [3, 88, 24, 0, 1]],
      [[5, 96, 40, 24, 2], [5, 240, 40, 64, 1], [5, 240, 40, 64, 1]],
      [[5, 120, 48, 32, 1], [5, 144, 48, 40, 1]],
      [[5, 288, 96, 72, 2], [5, 576, 96, 144, 1], [5, 576, 96, 144, 1]],
    ],
    firstHardSwishGroup: 2, lastFilterCount: 576, hiddenUnitCount: 1024,
  },
};

export function defineMobileNetV3(variant: keyof typeof VARIANTS, weightsFormat: 'torchvision' | 'timm'): Architecture {
  const { groups, firstHardSwishGroup, lastFilterCount, hiddenUnitCount } = VARIANTS[variant];
  const isTimm = weightsFormat === 'timm';
  const residuals = groups
    .flatMap((rows, group) => rows.map((row, index) => ({ row, group, index })))
    .map(({ row: [size, expanded, filters, units, stride], group, index }, blockIndex): NetworkBlock => {
      const layer = `features.${blockIndex + 1}`;
      const squeeze = units > 0 ? ({ units, activation: 'relu', gate: 'hard-sigmoid' } as const) : undefined;
      const activation = group < firstHardSwishGroup ? 'relu' : 'hard-swish';
      const name = isTimm ? `blocks.${group}.${index}` : layer;
      return [
        layer,
        createInvertedResidual({ name, weightsFormat, size, stride, expanded, filters, activation, squeeze }),
      ];
    });
  const createConvBlock = (
    layer: string,
    timmNames: string[],
    filters: number,
    size: number,
    stride: number,
  ): NetworkBlock => {
    const [name, norm] = isTimm ? timmNames : [`${layer}.0`, `${layer}.1`];
    return [
      layer,
      (layers, x) => layers.convolution(name, x, { filters, size, stride, norm, activation: 'hard-swish' }),
    ];
  };
  const lastLayer = `features.${residuals.length + 1}`;
  const hiddenLayer = {
    units: hiddenUnitCount,
    activation: 'hard-swish',
    asConvolution: isTimm ? 1 : undefined,
  } as const;
  return {
    pytorch: isTimm ? `timm.models.mobilenetv3_${variant}_100` : `torchvision.models.mobilenet_v3_${variant}`,
    input: IMAGENET_INPUT,
    epsilon: isTimm ? 1e-5 : 1e-3,
    blocks: [
      createConvBlock('features.0', ['conv_stem', 'bn1'], 16, 3, 2),
      ...residuals,
      createConvBlock(
        lastLayer,
        [`blocks.${groups.length}.0.conv`, `blocks.${groups.length}.0.bn1`],
        lastFilterCount,
        1,
        1,
      ),
      [null, (layers, x) => layers.dense(isTimm ? 'conv_head' : 'classifier.0', layers.globalAverage(x), hiddenLayer)],
      [null, (layers, x) => layers.dropout(x, 0.2, 'units')],
    ],
    head: isTimm ? 'classifier' : 'classifier.3',
    stages: [...[0, 4, 8, Math.min(12, residuals.length)].map((blockIndex) => `features.${blockIndex}`), lastLayer],
    saliencyLayer: lastLayer,
    hasPooledHead: false,
  };
}
