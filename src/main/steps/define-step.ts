import type { CostContext, CostEstimate, StepDefinition } from '../pipeline/graph.ts';
import type { ProgressCallback } from '../utils/progress.ts';

/** A step's definition, with the parameter, input and output types of the function that `load` imports. */
interface TypedStepDefinition<Name extends string, Parameters, Inputs, Output> extends StepDefinition {
  /** It is saved in projects and hashed into step keys. */
  name: Name;
  /** A dynamic import, because planning a study must not load TensorFlow or sharp. */
  load(): Promise<{
    default: (parameters: Parameters, inputs: Inputs, onProgress: ProgressCallback, checkpointPath: string) => Output;
  }>;
  lazyInputs?: NoInfer<keyof Inputs & string>[];
  estimateCost?(parameters: NoInfer<Parameters>, context: CostContext): CostEstimate;
}

/** `engine` defaults to false. registry.ts must list the result. */
export function defineStep<Name extends string, Parameters, Inputs, Output>(
  definition: Omit<TypedStepDefinition<Name, Parameters, Inputs, Output>, 'engine'> & { engine?: true },
): TypedStepDefinition<Name, Parameters, Inputs, Output> {
  return { engine: false, ...definition };
}
