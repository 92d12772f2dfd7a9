// Tan and Le (2021), arXiv:2104.00298. timm's weights come from TensorFlow, with its padding and its input range.
import { range } from 'es-toolkit';
import { CENTRED_INPUT, IMAGENET_INPUT, type Architecture, type NetworkBlock } from '../architecture.ts';
import { createInvertedResidual } from './inverted-residual.ts';

const STEM_FILTER_COUNT = 24;
const GROUPS = [
  { count: 2, expansion: 1, filters: 24, stride: 1, fused: true },
  { count: 4, expansion: 4, filters: 48, stride: 2, fused: true },
  { count: 4, expansion: 4, filters: 64, stride: 2, fused: true },
  { count: 6, expansion: 4, filters: 128, stride: 2, fused: false },
  { count: 9, expansion: 6, filters: 160, stride: 1, fused: false },
  { count: 15, expansion: 6, filters: 256, stride: 2, fused: false },
];
const MAX_DROP_RATE = 0.2;

export function defineEfficientNetV2S(weightsFormat: 'torchvision' | 'timm'): Architecture {
  const isTimm = weightsFormat === 'timm';
  const pad = isTimm ? 'same' : undefined;
  const residuals = GROUPS.flatMap(({ count }, group) => range(count).map((index) => ({ group, index }))).map(
    ({ group, index }, blockIndex, allBlocks): NetworkBlock => {
      const { expansion, filters, stride, fused } = GROUPS[group];
      const inputChannelCount = index > 0 ? filters : (GROUPS[group - 1]?.filters ?? STEM_FILTER_COUNT);
      const layer = `features.${group + 1}.${index}`;
      const run = createInvertedResidual({
        name: isTimm ? `blocks.${group}.${index}` : layer,
        weightsFormat,
        size: 3,
        stride: index === 0 ? stride : 1,
        pad,
        expanded: expansion * inputChannelCount,
        filters,
        activation: 'swish',
        fused,
        squeeze: fused ? undefined : { units: inputChannelCount / 4, activation: 'swish', gate: 'sigmoid' },
        dropRate: (MAX_DROP_RATE * blockIndex) / allBlocks.length,
      });
      return [layer, run];
    },
  );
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
      (layers, x) => layers.convolution(name, x, { filters, size, stride, pad, norm, activation: 'swish' }),
    ];
  };
  return {
    pytorch: isTimm ? 'timm.models.tf_efficientnetv2_s' : 'torchvision.models.efficientnet_v2_s',
    input: isTimm ? CENTRED_INPUT : IMAGENET_INPUT,
    epsilon: 1e-3,
    blocks: [
      createConvBlock('features.0', ['conv_stem', 'bn1'], STEM_FILTER_COUNT, 3, 2),
      ...residuals,
      createConvBlock('features.7', ['conv_head', 'bn2'], 1280, 1, 1),
      [null, (layers, x) => layers.dropout(layers.globalAverage(x), 0.2, 'units')],
    ],
    head: isTimm ? 'classifier' : 'classifier.1',
    stages: ['1.1', '3.3', '4.5', '5.8', '6.14'].map((suffix) => `features.${suffix}`),
    saliencyLayer: 'features.7',
    hasPooledHead: true,
  };
}
