// The lifetime of device buffers. A buffer is freed when nothing holds its node or a pending node that depends on it.
import { client } from './client.ts';
import { sortTopologically, type Node } from './graph.ts';
import type { Pointer } from './pjrt.ts';

/** Pending nodes that something holds. */
const heldPending = new Set<Node>();
/** Nodes with a buffer that nothing holds. A pending node may still depend on them. */
const unheldResident = new Set<Node>();

export function retain(node: Node): Node {
  node.referenceCount++;
  if (node.operation) heldPending.add(node);
  else unheldResident.delete(node);
  return node;
}

export function release(node: Node): void {
  if (--node.referenceCount > 0) return;
  heldPending.delete(node);
  if (node.buffer !== null) unheldResident.add(node);
}

/** Turns the node into a leaf that owns `buffer`. */
export function setBuffer(node: Node, buffer: Pointer): Node {
  node.buffer = buffer;
  node.operation = null;
  node.values = null;
  heldPending.delete(node);
  if (node.referenceCount === 0) unheldResident.add(node);
  return node;
}

/** Returns a leaf's buffer, and uploads its host values first if necessary. */
export function getBuffer(leaf: Node): Pointer {
  if (leaf.values) setBuffer(leaf, client.upload(leaf.values, leaf.shape));
  if (leaf.buffer === null) throw new Error('A tensor was used outside the trace that created it, or after disposal.');
  return leaf.buffer;
}

/** Returns every node that a held pending node depends on. */
export function findPendingDependencies(): Set<Node> {
  return new Set(sortTopologically(heldPending));
}

export function freeUnusedBuffers(): void {
  if (unheldResident.size === 0) return;
  for (const node of unheldResident.difference(findPendingDependencies())) {
    client.destroyBuffer(getBuffer(node));
    node.buffer = null;
    unheldResident.delete(node);
  }
}
