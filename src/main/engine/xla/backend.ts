// A tfjs backend whose tensors are nodes of a graph. tfjs still defines and differentiates the networks.
import type { DataType, TensorInfo } from '@tensorflow/tfjs';
import { tf, type Tensor } from '../tensorflow.ts';
import { createConstant } from './builder.ts';
import { readNode } from './evaluation.ts';
import { Node, type ElementType } from './graph.ts';
import { release, retain } from './memory.ts';
import { isTracing } from './trace-state.ts';

export const BACKEND_NAME = 'xla';

/** Each tensor has a separate DataId, so tfjs's reference counts are always 1. */
interface DataId {
  node: Node;
}

const DTYPES: Record<ElementType, DataType> = {
  f32: 'float32',
  bf16: 'float32',
  i32: 'int32',
  ui8: 'int32',
  i1: 'bool',
};

class XlaBackend extends tf.KernelBackend {
  /** Host values are arguments, so that other values need no new executable. A trace's scalars are constants. */
  override write(values: Float32Array | Int32Array, shape: number[], dtype: DataType): DataId {
    if (dtype !== 'float32' && dtype !== 'int32') throw new TypeError(`XLA tensors cannot have the dtype "${dtype}".`);
    const type = dtype === 'int32' ? 'i32' : 'f32';
    const isConstant = shape.length === 0 && isTracing();
    const node = isConstant
      ? createConstant([values[0]], shape, type)
      : Object.assign(new Node({ shape, type }), { values });
    return { node: retain(node) };
  }

  override read({ node }: DataId): Promise<Float32Array | Int32Array> {
    return readNode(node);
  }

  override disposeData({ node }: DataId): boolean {
    release(node);
    return true;
  }

  override refCount(): number {
    return 1;
  }

  override floatPrecision(): 32 {
    return 32;
  }

  /** Only tfjs's own tests use this. */
  override numDataIds(): number {
    return tf.engine().state.numDataBuffers;
  }

  override memory(): { unreliable: boolean } {
    return { unreliable: true };
  }
}

tf.registerBackend(BACKEND_NAME, () => new XlaBackend(), 3);
await tf.setBackend(BACKEND_NAME);

export function toNode({ dataId }: TensorInfo): Node {
  return (dataId as DataId).node;
}

export function createTensorInfo(node: Node): TensorInfo {
  return { dataId: { node: retain(node) } satisfies DataId, shape: node.shape, dtype: DTYPES[node.type] };
}

export function toTensor(node: Node): Tensor {
  return tf.engine().makeTensorFromTensorInfo(createTensorInfo(node));
}
