// Finds the linear layer that gives a checkpoint's logits.
import { formatTruncatedList } from '../../../shared/format.ts';
import { getHeadBlockIndex } from '../model-info.ts';
import type { CheckpointContents } from './checkpoint-contents.ts';
import { findExtraNames, isInHead, type NetworkMatch } from './match.ts';

export type CheckpointHead =
  /** `layer` is its complete name in the file, up to `weight`. */
  | { layer: string; outputCount: number }
  /** Why the weights give no class probabilities, as a clause. */
  | { problem: string };

const getLayerName = (name: string): string => name.replace(/\.[^.]*$/, '');

/**
 * The head is one linear layer on the backbone's features, at any index of a Sequential. A head of several layers
 * cannot be run, because a state dict does not record the activation functions between them.
 */
export function findHead(
  arrays: CheckpointContents['arrays'],
  { modelInfo, stateDicts }: NetworkMatch,
  prefix: string,
): CheckpointHead {
  const getHeadNames = (root: string): string[] =>
    findExtraNames(arrays, modelInfo, root).flatMap((name) => (isInHead(name, modelInfo) ? root + name : []));
  const layers = [...new Set(getHeadNames(prefix).map(getLayerName))];
  if (layers.length === 0) return { problem: 'they have no last layer' };
  const shape = arrays.get(`${layers[0]}.weight`)?.shape ?? [];
  if (layers.length === 1) {
    const [featureCount] = modelInfo.shapes[getHeadBlockIndex(modelInfo)];
    if (shape.length !== 2 || shape[1] !== featureCount)
      return { problem: `"${layers[0]}" is not a linear layer on the backbone’s ${featureCount} features` };
    // A wrapper may put another layer after the network's own last one.
    const networkNames = new Set(
      stateDicts.flatMap(({ prefix: root }) => [
        ...getHeadNames(root),
        ...[...modelInfo.parameters.keys()].map((name) => root + name),
      ]),
    );
    for (const [name, array] of arrays)
      if (
        name.endsWith('.weight') &&
        !networkNames.has(name) &&
        array.shape.length === 2 &&
        array.shape[1] === shape[0]
      )
        layers.push(getLayerName(name));
  }
  return layers.length === 1
    ? { layer: layers[0], outputCount: shape[0] }
    : {
        problem: `their head has several layers (${formatTruncatedList(layers)}), and a weights file does not record the activation functions between them`,
      };
}

/** Returns the parameters of two logits, -z / 2 and z / 2, whose softmax is the sigmoid of the single logit z. */
export function splitSingleLogit(values: Float32Array): Float32Array {
  return Float32Array.from([...values.map((value) => -value / 2), ...values.map((value) => value / 2)]);
}
