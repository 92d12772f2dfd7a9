// The block that MobileNetV3 and EfficientNetV2 are built of.
import type { Activation } from '../../engine/ops/activations.ts';
import {
  getChannelCount,
  type NetworkBlock,
  type ConvolutionOptions,
  type LayerOps,
  type LayerValue,
} from '../architecture.ts';

export interface InvertedResidualOptions {
  /** The prefix of the block's parameter names. */
  name: string;
  weightsFormat: 'torchvision' | 'timm';
  size: number;
  stride: number;
  pad?: ConvolutionOptions['pad'];
  expanded: number;
  filters: number;
  activation: Activation;
  /** True replaces the expansion and the depthwise convolution with one full convolution. */
  fused?: boolean;
  squeeze?: { units: number; activation: Activation; gate: Activation };
  dropRate?: number;
}

function applySqueezeExcitation(
  layers: LayerOps,
  x: LayerValue,
  [reduceName, expandName]: string[],
  squeeze: NonNullable<InvertedResidualOptions['squeeze']>,
): LayerValue {
  const { units, activation, gate } = squeeze;
  const squeezed = layers.dense(reduceName, layers.globalAverage(x), { units, activation, asConvolution: 1 });
  return layers.gate(
    x,
    layers.dense(expandName, squeezed, { units: getChannelCount(x), activation: gate, asConvolution: 1 }),
  );
}

export function createInvertedResidual(block: InvertedResidualOptions): NetworkBlock[1] {
  const { name, size, stride, pad, expanded, filters, activation, fused, squeeze, dropRate } = block;
  const isTimm = block.weightsFormat === 'timm';
  return (layers, input) => {
    // torchvision numbers every part, and timm only the norms.
    let partCount = 0;
    let normCount = 0;
    const convolve = (timmName: string, x: LayerValue, settings: ConvolutionOptions): LayerValue => {
      const part = `${name}.block.${partCount++}`;
      const norm = `${name}.bn${++normCount}`;
      return layers.convolution(isTimm ? `${name}.${timmName}` : `${part}.0`, x, {
        ...settings,
        norm: isTimm ? norm : `${part}.1`,
      });
    };
    const expands = expanded !== getChannelCount(input);
    const spatial = { filters: expanded, size, stride, pad, activation };
    let x = input;
    if (fused) x = convolve(expands ? 'conv_exp' : 'conv', x, spatial);
    else {
      if (expands) x = convolve('conv_pw', x, { filters: expanded, size: 1, activation });
      x = convolve('conv_dw', x, { ...spatial, groups: expanded });
    }
    if (squeeze) {
      const part = `${name}.block.${partCount++}`;
      x = applySqueezeExcitation(
        layers,
        x,
        isTimm ? [`${name}.se.conv_reduce`, `${name}.se.conv_expand`] : [`${part}.fc1`, `${part}.fc2`],
        squeeze,
      );
    }
    if (expands || !fused) x = convolve(expands ? 'conv_pwl' : 'conv_pw', x, { filters, size: 1 });
    if (stride > 1 || filters !== getChannelCount(input)) return x;
    return layers.add(dropRate ? layers.dropout(x, dropRate, 'images') : x, input);
  };
}
