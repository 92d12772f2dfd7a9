// Records the dispatches of one call, with their buffers, and replays them. Sending an op through
// tfjs costs far more JavaScript than most ops take on the GPU.
import type { TensorInfo } from '@tensorflow/tfjs';
import type { CompiledFunction } from '../kernels.ts';
import { tf, type Tensor } from '../tensorflow.ts';
import { backend } from './backend.ts';
import { ScratchPool } from './scratch-pool.ts';

interface Dispatch {
  pipeline: GPUComputePipeline;
  bindGroup: GPUBindGroup;
  workgroupCounts: [number, number, number];
}

interface Recording {
  /** Fixed tensors, into which each call's inputs are copied. */
  inputs: Tensor[];
  dispatches: Dispatch[];
  outputs: (Pick<TensorInfo, 'shape' | 'dtype'> & { buffer: GPUBuffer })[];
  pool: ScratchPool;
}

/** The private parts of tfjs's backend that recording uses. */
interface BackendInternals {
  commandEncoder: GPUCommandEncoder;
  bufferManager: unknown;
  recordAndSubmit: (
    program: { pipeline: GPUComputePipeline; dispatch: Dispatch['workgroupCounts'] },
    ...rest: unknown[]
  ) => void;
}

const internals = backend as unknown as BackendInternals;
const { device } = backend;
/** The GPU starts on one submission while the next is encoded. */
const DISPATCHES_PER_SUBMISSION = 256;
let isInsideFusedCall = false;

function getEncoder(): GPUCommandEncoder {
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  return internals.commandEncoder;
}

/** tfjs releases the buffers of disposed tensors only when it submits. */
export function submitCommands(): void {
  getEncoder();
  backend.submitQueue();
}

function getBuffer({ dataId }: TensorInfo): GPUBuffer {
  backend.uploadToGPU(dataId);
  return backend.tensorMap.get(dataId).resource as GPUBuffer;
}

function createTensor({ shape, dtype }: Pick<TensorInfo, 'shape' | 'dtype'>): Tensor {
  return tf.engine().makeTensorFromTensorInfo(backend.makeTensorInfo(shape, dtype));
}

function copyBuffer(source: GPUBuffer, target: Tensor): Tensor {
  const destination = getBuffer(target);
  getEncoder().copyBufferToBuffer(source, 0, destination, 0, source.size);
  return target;
}

/** Runs `compute`, and returns the dispatches that it made. */
function captureDispatches(pool: ScratchPool, compute: () => void): Dispatch[] {
  const dispatches: Dispatch[] = [];
  const { bufferManager, recordAndSubmit } = internals;
  const createBindGroup = device.createBindGroup.bind(device);
  let bindGroup: GPUBindGroup;
  submitCommands();
  internals.bufferManager = pool;
  device.createBindGroup = (descriptor) => (bindGroup = createBindGroup(descriptor));
  internals.recordAndSubmit = (program, ...rest) => {
    recordAndSubmit.call(backend, program, ...rest);
    dispatches.push({ pipeline: program.pipeline, bindGroup, workgroupCounts: program.dispatch });
  };
  try {
    compute();
    return dispatches;
  } finally {
    submitCommands();
    Object.assign(internals, { bufferManager, recordAndSubmit });
    Reflect.deleteProperty(device, 'createBindGroup');
  }
}

/** The call also takes effect, and leaves its results in the outputs' buffers. */
function recordCall(compute: CompiledFunction['run'], callInputs: Tensor[]): Recording {
  const inputs = callInputs.map((tensor) => tf.keep(copyBuffer(getBuffer(tensor), createTensor(tensor))));
  const pool = new ScratchPool();
  let outputs: Recording['outputs'] = [];
  const dispatches = captureDispatches(pool, () =>
    tf.tidy(() => {
      outputs = compute(inputs).map((tensor) => ({
        shape: tensor.shape,
        dtype: tensor.dtype,
        buffer: getBuffer(tensor),
      }));
    }),
  );
  pool.assertAllReleased();
  return { inputs, dispatches, outputs, pool };
}

function replayCall({ inputs, dispatches }: Recording, callInputs: Tensor[]): void {
  for (const [index, tensor] of callInputs.entries()) copyBuffer(getBuffer(tensor), inputs[index]);
  for (let startIndex = 0; startIndex < dispatches.length; startIndex += DISPATCHES_PER_SUBMISSION) {
    const pass = getEncoder().beginComputePass();
    for (const { pipeline, bindGroup, workgroupCounts } of dispatches.slice(
      startIndex,
      startIndex + DISPATCHES_PER_SUBMISSION,
    )) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindGroup);
      pass.dispatchWorkgroups(...workgroupCounts);
    }
    pass.end();
    submitCommands();
  }
}

/**
 * For each signature of the inputs, the first call runs op by op, which prepares the frozen weights. The second is
 * recorded, and later ones are replayed. All three run the same shaders, and so give the same numbers.
 */
export function fuse(compute: CompiledFunction['run']): CompiledFunction {
  const recordings = new Map<string, Recording | null>();
  const runOutermost = (callInputs: Tensor[]): Tensor[] => {
    const signature = callInputs.map(({ dtype, shape }) => dtype + shape.join()).join(' ');
    let recording = recordings.get(signature);
    if (recording === undefined) {
      recordings.set(signature, null);
      return compute(callInputs);
    }
    if (recording) replayCall(recording, callInputs);
    else recordings.set(signature, (recording = recordCall(compute, callInputs)));
    const results = recording.outputs.map((output) => copyBuffer(output.buffer, createTensor(output)));
    submitCommands();
    return results;
  };
  return {
    run(callInputs) {
      if (isInsideFusedCall) return compute(callInputs);
      isInsideFusedCall = true;
      try {
        return runOutermost(callInputs);
      } finally {
        isInsideFusedCall = false;
      }
    },
    dispose() {
      for (const recording of recordings.values()) {
        tf.dispose(recording?.inputs);
        recording?.pool.dispose();
      }
      recordings.clear();
    },
  };
}
