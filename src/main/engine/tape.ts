// Extends tfjs's gradient tape: an op declares the tensors that it saves, and the backward pass frees them as it goes.
import { tf, type Tensor } from './tensorflow.ts';

type Gradients = Record<string, () => Tensor>;

interface TapeNode {
  inputs: Record<string, Tensor>;
  outputs: Tensor[];
  saved: Tensor[];
  gradient: (this: TapeNode, gradOutputs: (Tensor | null)[]) => Gradients;
}

/** The internals of `tf.customGrad`, which itself computes the gradient of every input, requested or not. */
interface TapeEngine {
  state: { activeTape: TapeNode[]; kernelDepth: number };
  isTapeOn(): boolean;
  runKernelFunc(op: {
    inputs: Record<string, Tensor>;
    forwardFunc(backend: unknown, save: (tensors: Tensor[]) => void): Tensor;
    backwardsFunc(gradOutput: Tensor, saved: Tensor[]): Gradients;
  }): Tensor;
}

const engine = tf.engine() as unknown as TapeEngine;

/**
 * Records one op. `forward` returns the output, then the tensors for `backward`. Only requested gradients are computed.
 */
export function defineCustomGradient<Name extends string>(
  inputs: Record<Name, Tensor>,
  forward: (isRecording: boolean) => [value: Tensor, ...saved: Tensor[]],
  backward: (gradOutput: Tensor, saved: Tensor[]) => Record<Name, () => Tensor>,
): Tensor {
  const isRecording = engine.isTapeOn();
  return engine.runKernelFunc({
    inputs,
    forwardFunc(_backend, save) {
      const [value, ...saved] = forward(isRecording);
      save(saved);
      return value;
    },
    backwardsFunc: backward,
  });
}

/** Runs `compute` without recording it, so that the tape does not retain its intermediates. */
export function withoutGradients(compute: () => Tensor[]): Tensor[] {
  engine.state.kernelDepth++;
  try {
    return tf.tidy(compute);
  } finally {
    engine.state.kernelDepth--;
  }
}

/**
 * By default tfjs retains every activation and gradient until the backward pass ends, which takes twice PyTorch's
 * memory.
 */
function freeDuringBackward(tape: TapeNode[], requestedIds: Set<number>): void {
  const visitedIds = new Set<number>();
  let summands: Tensor[] = [];
  for (const node of tape) {
    const { gradient } = node;
    // tfjs calls this on a copy of the node, which lists only the inputs that lead to a requested gradient.
    node.gradient = function (gradOutputs) {
      tf.dispose(summands);
      const inputs = Object.entries(this.inputs);
      const results = tf.tidy(() => {
        const gradientFunctions = gradient.call(this, gradOutputs);
        return inputs.map(([name]) => gradientFunctions[name]().clone());
      });
      tf.dispose([
        node.saved,
        gradOutputs.flatMap((gradOutput, index) =>
          gradOutput && !requestedIds.has(node.outputs[index].id) ? gradOutput : [],
        ),
      ]);
      summands = results.filter((_, index) => {
        const { id } = inputs[index][1];
        return visitedIds.has(id) || !visitedIds.add(id);
      });
      return Object.fromEntries(inputs.map(([name], index) => [name, () => results[index]]));
    };
  }
}

/**
 * Returns the gradient of the sum of `value` with respect to each tensor in `of`, which may be intermediates that exist
 * only once `compute` has run. Any other tensor that must outlive the forward pass needs `tf.keep`.
 */
export function computeGradients(compute: () => { value: Tensor; of: Tensor[] }): {
  value: Tensor;
  gradients: Tensor[];
} {
  return tf.tidy(() => {
    const sources: Tensor[] = [tf.scalar(0)];
    const { value, grads } = tf.engine().gradients(() => {
      const result = compute();
      sources.splice(0, 1, ...result.of);
      freeDuringBackward(engine.state.activeTape, new Set(result.of.map(({ id }) => id)));
      return result.value;
    }, sources);
    return { value, gradients: grads };
  });
}
