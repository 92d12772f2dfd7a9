// The coordinates in which heads are trained. SGD only adds examples to a head and scales it, so a head is always a
// linear combination of the examples and the initial heads. If those are far fewer than the features, its coefficients
// are trained.
import { tf, type Tensor, type Tensor3D } from '../../engine/tensorflow.ts';

export interface HeadSpace {
  /** [rows, coordinates]. A logit is the dot product of a head and one of these rows. */
  forwardRows: Tensor;
  /** [rows, coordinates]. The direction in which each example updates a head. */
  updateRows: Tensor;
  /** [runs, classes, coordinates]. */
  initialHeads: Tensor3D;
  /** [coordinates, features]. Absent if the coordinates are the features. */
  basis?: Tensor;
}

export function createFeatureSpace(inputs: Tensor, heads: Tensor3D): HeadSpace {
  return { forwardRows: inputs, updateRows: inputs, initialHeads: heads };
}

export function createSmallestSpace(inputs: Tensor, heads: Tensor3D): HeadSpace {
  const [rowCount] = inputs.shape;
  const [runCount, classCount, featureCount] = heads.shape;
  const dimensionCount = rowCount + runCount * classCount;
  if (3 * dimensionCount > featureCount) return createFeatureSpace(inputs, heads);
  const basis = tf.concat([inputs, heads.reshape([-1, featureCount])]);
  const [updateRows, initialHeads] = tf.split(
    tf.oneHot(tf.range(0, dimensionCount, 1, 'int32'), dimensionCount).toFloat(),
    [rowCount, runCount * classCount],
  );
  return {
    forwardRows: tf.matMul(inputs, basis, false, true),
    updateRows,
    initialHeads: initialHeads.reshape([runCount, classCount, dimensionCount]),
    basis,
  };
}
