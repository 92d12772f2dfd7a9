// Lazy evaluation: ops only extend the graph, and reading a value compiles and runs what it depends on.
import { getElementCount } from '../../utils/arrays.ts';
import { convert } from './builder.ts';
import { client } from './client.ts';
import { computeModuleKey, getExecutable } from './executables.ts';
import { printModule, sortTopologically, type Node } from './graph.ts';
import { freeUnusedBuffers, getBuffer, release, retain, setBuffer } from './memory.ts';

/**
 * Computes the pending ones of `nodes` in one executable. It also keeps each intermediate that a tensor still holds,
 * such as a prepared weight, which would otherwise be computed again.
 */
export function materialize(nodes: Node[]): void {
  const requested = new Set(nodes.filter(({ operation }) => operation));
  if (requested.size === 0) return;
  const outputs = sortTopologically(requested).filter(
    (node) => node.operation && (requested.has(node) || node.referenceCount > 0),
  );
  const { text, parameters } = printModule(outputs);
  const inputs = BigUint64Array.from(parameters, getBuffer);
  const buffers = client.execute(getExecutable(computeModuleKey(text), text), inputs, outputs.length);
  for (const [index, node] of outputs.entries()) setBuffer(node, buffers[index]);
}

/** A reshape does not change the bytes, so reading one needs no executable. */
function skipReshapes(node: Node): Node {
  return node.operation?.name === 'stablehlo.reshape' ? skipReshapes(node.operation.operands[0]) : node;
}

let queued: { nodes: Node[]; materialized: Promise<void> } | null = null;

/** Reads that are requested in the same tick share one executable. */
function materializeSoon(node: Node): Promise<void> {
  if (!queued) {
    const nodes: Node[] = [];
    const materialized = Promise.resolve().then(() => {
      queued = null;
      freeUnusedBuffers();
      materialize(nodes);
    });
    queued = { nodes, materialized };
  }
  queued.nodes.push(node);
  return queued.materialized;
}

export async function readNode(source: Node): Promise<Float32Array | Int32Array> {
  const node = retain(convert(skipReshapes(source), source.type === 'i32' ? 'i32' : 'f32'));
  try {
    await materializeSoon(node);
    if (node.values) return node.values as Float32Array | Int32Array;
    const values = new (node.type === 'i32' ? Int32Array : Float32Array)(getElementCount(node.shape));
    await client.download(getBuffer(node), values);
    return values;
  } finally {
    release(node);
    freeUnusedBuffers();
  }
}
