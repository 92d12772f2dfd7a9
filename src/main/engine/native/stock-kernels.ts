// Faster kernels for some of tfjs's own ops.
import type { ClipByValueAttrs } from '@tensorflow/tfjs';
import type { TransposeOptions } from '../kernels.ts';
import { replaceKernel, tf } from '../tensorflow.ts';
import { FLOAT, INT32, runRawOp, runRawOpWithOutputs } from './binding.ts';

/** For this many rows times a transposed matrix, oneDNN is 4 times as fast with the operands swapped. */
const SWAPPED_ROW_COUNTS = { min: 8, max: 256 };

export function replaceStockKernels(): void {
  // The stock kernel first checks every index in JavaScript. Only floats are gathered here.
  replaceKernel('tensorflow', tf.GatherV2, ({ x, indices }, { axis }: { axis: number }) => {
    const types = { Tparams: FLOAT, Tindices: INT32, Taxis: INT32 };
    return runRawOpWithOutputs('GatherV2', types, [x, indices, tf.scalar(axis, 'int32')], 1)[0];
  });
  // The stock kernel takes two passes.
  replaceKernel('tensorflow', tf.ClipByValue, ({ x }, { clipValueMin, clipValueMax }: ClipByValueAttrs) =>
    runRawOp('ClipByValue', {}, x, tf.scalar(clipValueMin), tf.scalar(clipValueMax)),
  );
  // oneDNN has a faster path for an unbatched multiplication, which the stock kernel never takes.
  replaceKernel('tensorflow', tf.BatchMatMul, ({ a, b }, { transposeA, transposeB }: TransposeOptions) => {
    if (a.rank > 2 || b.rank > 2) return runRawOp('BatchMatMulV2', { adj_x: transposeA, adj_y: transposeB }, a, b);
    const flags = { transpose_a: transposeA, transpose_b: transposeB };
    const rowCount = a.shape[0];
    const shouldSwap =
      transposeB &&
      !transposeA &&
      rowCount >= SWAPPED_ROW_COUNTS.min &&
      rowCount <= SWAPPED_ROW_COUNTS.max &&
      b.shape[0] > rowCount;
    return shouldSwap ? runRawOp('MatMul', flags, b, a).transpose() : runRawOp('MatMul', flags, a, b);
  });
}
