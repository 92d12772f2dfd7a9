// Variables, and the optimisers' updates. Inside a trace they become part of the step's executable.
import { ADAM_BETAS, type Kernels, type EngineVariable } from '../kernels.ts';
import type { Tensor } from '../tensorflow.ts';
import { toNode, toTensor } from './backend.ts';
import { add, applyUnary, convert, divide, multiply, subtract, transpose } from './builder.ts';
import { getFilterPermutation, invertPermutation } from './contractions.ts';
import { createPlaceholder, type Node } from './graph.ts';
import { release, retain } from './memory.ts';
import { getActiveTrace, type VariableState } from './trace-state.ts';

/** Always float32. A filter is stored in cuDNN's layout, which saves two transposes in every step. */
export class XlaVariable implements EngineVariable, VariableState {
  node: Node;
  private readonly permutation: number[] | null;

  constructor(initial: Tensor) {
    this.permutation = initial.rank === 4 ? getFilterPermutation(initial.shape[3] === 1) : null;
    this.node = retain(this.toDeviceLayout(initial));
  }

  /** In the device's layout. */
  get value(): Node {
    return this.findTraced()?.value ?? this.node;
  }

  set value(node: Node) {
    const traced = this.findTraced();
    if (traced) {
      traced.value = node;
      return;
    }
    release(this.node);
    this.node = retain(node);
  }

  toDeviceLayout(tensor: Tensor): Node {
    const node = convert(toNode(tensor), 'f32');
    return this.permutation ? transpose(node, this.permutation) : node;
  }

  read(): Tensor {
    return toTensor(this.permutation ? transpose(this.value, invertPermutation(this.permutation)) : this.value);
  }

  assign(tensor: Tensor): void {
    this.value = this.toDeviceLayout(tensor);
  }

  dispose(): void {
    release(this.node);
  }

  private findTraced(): { value: Node } | undefined {
    return getActiveTrace()?.getOrInsertComputed(this, () => {
      const placeholder = createPlaceholder(this.node);
      return { placeholder, value: placeholder };
    });
  }
}

function updateMovingAverage(average: XlaVariable, sample: Node, decay: number): void {
  average.value = add(average.value, multiply(subtract(sample, average.value), 1 - decay));
}

export const xlaVariableKernels: Pick<
  Kernels<XlaVariable>,
  'createVariable' | 'applyMomentumUpdate' | 'applyAdamUpdate'
> = {
  createVariable: (initial) => new XlaVariable(initial),

  applyMomentumUpdate(weights, velocity, gradient, learningRate, momentum) {
    velocity.value = add(multiply(velocity.value, toNode(momentum)), weights.toDeviceLayout(gradient));
    weights.value = subtract(weights.value, multiply(velocity.value, toNode(learningRate)));
  },

  applyAdamUpdate(weights, [firstMoment, secondMoment], gradient, learningRate, epsilon) {
    const sample = weights.toDeviceLayout(gradient);
    updateMovingAverage(firstMoment, sample, ADAM_BETAS[0]);
    updateMovingAverage(secondMoment, multiply(sample, sample), ADAM_BETAS[1]);
    const scale = add(applyUnary('sqrt', secondMoment.value), toNode(epsilon));
    weights.value = subtract(weights.value, divide(multiply(firstMoment.value, toNode(learningRate)), scale));
  },
};
