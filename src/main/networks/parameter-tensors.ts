// Converts parameters between a weights file's layout and the engine's.
import { range } from 'es-toolkit';
import { kernels } from '../engine/device.ts';
import { tf, computeTensorValues, type Tensor } from '../engine/tensorflow.ts';
import { concatFloat32, getMatrixRow, getElementCount } from '../utils/arrays.ts';
import type { ModelInfo, ParameterInfo } from './model-info.ts';
import type { ParameterSource } from './weights/parameters.ts';

/** Returns a parameter by name. A matrix that exceeds the device's tensor size is split by rows into several shards. */
export type TensorSource = (name: string) => Tensor[];

/** For each of the engine's axes, the file's axis. */
const AXIS_PERMUTATIONS: Partial<Record<ParameterInfo['kind'], number[]>> = {
  filter: [2, 3, 1, 0],
  depthwise: [2, 3, 0, 1],
};

export function createParameterTensors(values: Float32Array, { shape, kind }: ParameterInfo): Tensor[] {
  const permutation = AXIS_PERMUTATIONS[kind];
  if (permutation) return [tf.tidy(() => tf.tensor(values, shape).transpose(permutation))];
  if (kind !== 'matrix') return [tf.tensor(values, shape)];
  const width = getElementCount(shape.slice(1));
  const rowsPerShard = Math.min(shape[0], Math.floor(kernels.maxTensorElementCount / width));
  return range(Math.ceil(shape[0] / rowsPerShard)).map((shardIndex) => {
    const shard = getMatrixRow(values, shardIndex, rowsPerShard * width);
    return tf.tensor2d(shard, [shard.length / width, width]);
  });
}

export async function readParameterValues(
  shardReaders: (() => Tensor)[],
  { kind }: ParameterInfo,
): Promise<Float32Array> {
  const inversePermutation = AXIS_PERMUTATIONS[kind]?.map((_, axis, permutation) => permutation.indexOf(axis));
  const shards = await Promise.all(
    shardReaders.map((readShard) =>
      computeTensorValues(() => (inversePermutation ? readShard().transpose(inversePermutation) : readShard())),
    ),
  );
  return shards.length === 1 ? shards[0] : concatFloat32(shards);
}

function getParameterInfo({ parameters }: ModelInfo, name: string): ParameterInfo {
  const info = parameters.get(name);
  if (!info) throw new Error(`The model has no parameter "${name}".`);
  return info;
}

export function createTensorSource(modelInfo: ModelInfo, parameters: ParameterSource): TensorSource {
  return (name) => {
    const info = getParameterInfo(modelInfo, name);
    return createParameterTensors(parameters(name, info.shape), info);
  };
}
