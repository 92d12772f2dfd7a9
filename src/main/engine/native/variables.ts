// TensorFlow's resource variables, which its optimisers update in place and in one pass.
import { ADAM_BETAS, type Kernels, type EngineVariable } from '../kernels.ts';
import { tf, type Tensor } from '../tensorflow.ts';
import { FLOAT, runRawOpWithOutputs, createShapeAttribute } from './binding.ts';

export interface ResourceVariable extends EngineVariable {
  handle: Tensor;
}

/** TensorFlow's name for a variable that lives as long as its handle. */
const ANONYMOUS_NAME = 'cd2c89b7-88b7-44c8-ad83-06c2a9158347';

// Passing zero for the powers of beta disables the op's own bias correction.
const [ZERO, ...BETAS] = [0, ...ADAM_BETAS].map((value) => tf.keep(tf.scalar(value)));

export const nativeVariableKernels: Pick<
  Kernels<ResourceVariable>,
  'createVariable' | 'applyMomentumUpdate' | 'applyAdamUpdate'
> = {
  createVariable(initial) {
    const attributes = { dtype: FLOAT, shape: createShapeAttribute(initial.shape), shared_name: ANONYMOUS_NAME };
    const handle = tf.keep(runRawOpWithOutputs('VarHandleOp', attributes, [], 1)[0]);
    const assign = (value: Tensor): void =>
      void runRawOpWithOutputs('AssignVariableOp', { dtype: FLOAT }, [handle, value], 0);
    assign(initial);
    return {
      handle,
      assign,
      read: () => runRawOpWithOutputs('ReadVariableOp', { dtype: FLOAT }, [handle], 1)[0],
      dispose: () => handle.dispose(),
    };
  },

  applyMomentumUpdate(weights, velocity, gradient, learningRate, momentum) {
    runRawOpWithOutputs(
      'ResourceApplyMomentum',
      { T: FLOAT },
      [weights.handle, velocity.handle, learningRate, gradient, momentum],
      0,
    );
  },

  applyAdamUpdate(weights, [firstMoment, secondMoment], gradient, learningRate, epsilon) {
    const inputs = [
      weights.handle,
      firstMoment.handle,
      secondMoment.handle,
      ZERO,
      ZERO,
      learningRate,
      ...BETAS,
      epsilon,
      gradient,
    ];
    runRawOpWithOutputs('ResourceApplyAdam', { T: FLOAT }, inputs, 0);
  },
};
