// Runs WGSL through tfjs's backend. Every tensor is a flat array there, and shapes are constants in the code.
import type { TensorInfo } from '@tensorflow/tfjs';
import { tf, type Tensor } from '../tensorflow.ts';
import { backend } from './backend.ts';

export interface Shader {
  shape: number[];
  inputs: Record<string, Tensor>;
  /** The inputs, and `result`, that are arrays of vec4f. */
  vectors?: string[];
  workgroups: number;
  threads: number;
  declarations?: string;
  /** WGSL in which `index` is the thread's global index. More workgroups than requested may be dispatched. */
  main: string;
  /** A tensor to overwrite and return, instead of a new one. */
  output?: Tensor;
}

/** By source code. The values are part of the keys of tfjs's pipeline cache. */
export const shaderKeys = new Map<string, string>();

function flatten({ dataId, dtype, size }: Tensor): TensorInfo {
  return { dataId, dtype, shape: [size] };
}

export function runShader({ shape, inputs, vectors = [], output, ...shader }: Shader): Tensor {
  // A binding that the code never reads would be left out of the layout.
  const code = `${shader.declarations ?? ''} fn main(index: i32) { _ = uniforms.NAN; ${shader.main} }`;
  const key = shaderKeys.getOrInsert(code + vectors.join(), `likeness${shaderKeys.size}`);
  const getComponentCount = (name: string): number => (vectors.includes(name) ? 4 : 1);
  const { dataId } = backend.runWebGPUProgram(
    {
      shaderKey: key,
      outputShape: [tf.util.sizeFromShape(shape)],
      outputComponent: getComponentCount('result'),
      variableNames: Object.keys(inputs),
      variableComponents: Object.keys(inputs).map(getComponentCount),
      dispatchLayout: { x: [0] },
      dispatch: [shader.workgroups, 1, 1],
      workgroupSize: [shader.threads, 1, 1],
      getUserCode: () => code,
    },
    Object.values(inputs).map(flatten),
    'float32',
    undefined,
    output && flatten(output),
  );
  return output ?? tf.engine().makeTensorFromTensorInfo({ dataId, shape, dtype: 'float32' });
}

const THREAD_COUNT = 256;

/** `body` is WGSL that returns element `i`. */
export function runElementwise(shape: number[], inputs: Shader['inputs'], body: string, output?: Tensor): Tensor {
  const size = tf.util.sizeFromShape(shape);
  return runShader({
    shape,
    inputs,
    output,
    workgroups: Math.ceil(size / THREAD_COUNT),
    threads: THREAD_COUNT,
    declarations: `fn element(i: i32) -> f32 { ${body} }`,
    main: `if (index < ${size}) { result[index] = element(index); }`,
  });
}

const ROWS_PER_THREAD = 128;

/**
 * Sums `term`, WGSL that returns the value at `row` and `column`, over the rows. Unlike atomics, the order is fixed.
 */
export function reduceColumns(rowCount: number, columnCount: number, inputs: Shader['inputs'], term: string): Tensor {
  const partCount = Math.ceil(rowCount / ROWS_PER_THREAD);
  const partialSums = runShader({
    shape: [partCount * columnCount],
    inputs,
    workgroups: Math.ceil((partCount * columnCount) / THREAD_COUNT),
    threads: THREAD_COUNT,
    declarations: `fn term(row: i32, column: i32) -> f32 { ${term} }`,
    main: `
      if (index >= ${partCount * columnCount}) { return; }
      var total = 0.0;
      for (var row = index / ${columnCount}; row < ${rowCount}; row += ${partCount}) { total += term(row, index % ${columnCount}); }
      result[index] = total;`,
  });
  return partCount === 1 ? partialSums : sumRows(partialSums, columnCount);
}

export function sumRows(values: Tensor, columnCount: number): Tensor {
  return reduceColumns(
    values.size / columnCount,
    columnCount,
    { values },
    `return values[row * ${columnCount} + column];`,
  );
}
