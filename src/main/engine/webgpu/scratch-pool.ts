// The buffers of recorded dispatches. It stands in for tfjs's buffer manager while a function is recorded.
import { pull } from 'es-toolkit';
import { backend } from './backend.ts';

const sharedPool = backend.bufferManager;

/** By size. No intermediate outlives a replay, so all recordings use the same buffers for theirs. */
const freeScratch = new Map<number, GPUBuffer[]>();
/** The pools that use each scratch buffer. */
const allScratch = new Map<GPUBuffer, Set<ScratchPool>>();

export class ScratchPool {
  /** Uniforms and uploaded constants, which are written only once and must keep their contents. */
  private readonly constants = new Set<GPUBuffer>();

  /** `isMapped` is true for a buffer that is about to receive host values. */
  acquireBuffer(size: number, usage: number, isMapped = false): GPUBuffer {
    if (isMapped || (usage & GPUBufferUsage.UNIFORM) !== 0) {
      const constant = backend.device.createBuffer({ size, usage, mappedAtCreation: isMapped });
      this.constants.add(constant);
      return constant;
    }
    const buffer = freeScratch.get(size)?.pop() ?? sharedPool.acquireBuffer(size, usage);
    allScratch.getOrInsert(buffer, new Set()).add(this);
    return buffer;
  }

  releaseBuffer(buffer: GPUBuffer): void {
    if (allScratch.has(buffer)) freeScratch.getOrInsert(buffer.size, []).push(buffer);
    else if (!this.constants.has(buffer)) sharedPool.releaseBuffer(buffer);
  }

  /** A tensor that still held a scratch buffer would be overwritten by the next replay. */
  assertAllReleased(): void {
    const heldCount = allScratch.size - [...freeScratch.values()].flat().length;
    if (heldCount > 0) throw new Error(`A fused function kept ${heldCount} tensors that it created.`);
  }

  dispose(): void {
    for (const constant of this.constants) constant.destroy();
    for (const [buffer, pools] of allScratch) {
      if (!pools.delete(this) || pools.size > 0) continue;
      allScratch.delete(buffer);
      pull(freeScratch.get(buffer.size) ?? [], [buffer]);
      sharedPool.releaseBuffer(buffer);
    }
  }
}
