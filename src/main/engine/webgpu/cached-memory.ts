// tfjs keeps every buffer size and every pipeline that it has used, and each input size needs different ones.
import { backend } from './backend.ts';
import { submitCommands } from './replay.ts';
import { shaderKeys } from './shaders.ts';

/** Enough for the largest network's forward and backward passes at several input sizes. */
const MAX_PIPELINE_COUNT = 4000;

/** The private parts of tfjs's backend that hold the caches. */
interface BackendCaches {
  bufferManager: { freeBuffers: Map<string, GPUBuffer[]> };
  pipelineCache: Record<string, unknown>;
}

/** A recording holds references to its buffers and pipelines, so it stays valid. */
export function releaseCachedMemory(): void {
  const caches = backend as unknown as BackendCaches;
  submitCommands();
  for (const buffers of caches.bufferManager.freeBuffers.values())
    for (const buffer of buffers.splice(0)) buffer.destroy();
  if (Object.keys(caches.pipelineCache).length <= MAX_PIPELINE_COUNT) return;
  caches.pipelineCache = {};
  shaderKeys.clear();
}
