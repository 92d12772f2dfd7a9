// tfjs's WebGPU backend, with every error made fatal. By default a shader that fails to run yields zeros.
import type * as WebGpu from '@tensorflow/tfjs-backend-webgpu';
import { OutOfMemoryError, UserError } from '../../utils/errors.ts';
import { requirePackage, tf } from '../tensorflow.ts';
import { adapter } from './adapter.ts';

const { WebGPUBackend } = requirePackage('@tensorflow/tfjs-backend-webgpu') as typeof WebGpu;

const { maxStorageBufferBindingSize, maxBufferSize } = adapter.limits;
const device = await adapter.requestDevice({ requiredLimits: { maxStorageBufferBindingSize, maxBufferSize } });

/** The maximum size of one tensor. The shaders index with 32-bit integers. */
export const MAX_WEBGPU_ELEMENT_COUNT = Math.floor(Math.min(maxStorageBufferBindingSize, maxBufferSize, 2 ** 32) / 4);
export const build = `WebGPU on ${adapter.info.device || adapter.info.vendor} (${adapter.info.description}), tfjs ${tf.version.tfjs}`;

const ERROR_FILTERS = ['out-of-memory', 'internal', 'validation'] as const;
let failure: Error | undefined;

function pushErrorScopes(): void {
  for (const filter of ERROR_FILTERS) device.pushErrorScope(filter);
}

/** Throws if anything that was sent to the GPU so far has failed. */
async function assertNoErrors(): Promise<void> {
  const pendingErrors = ERROR_FILTERS.map(() => device.popErrorScope()).reverse();
  pushErrorScopes();
  const [memoryError, ...otherErrors] = await Promise.all(pendingErrors);
  const otherError = otherErrors.find((error) => error !== null);
  if (memoryError) failure ??= new OutOfMemoryError('The GPU’s memory ran out.');
  if (otherError)
    failure ??= new UserError(`WebGPU failed: ${otherError.message.split('\n')[0]} Choose the device "cpu".`);
  if (failure) throw failure;
}

class StrictBackend extends WebGPUBackend {
  override uploadToGPU(dataId: object): void {
    const elementCount = tf.util.sizeFromShape(this.tensorMap.get(dataId).shape);
    if (elementCount > MAX_WEBGPU_ELEMENT_COUNT) {
      const [requiredMiB, maxMiB] = [elementCount, MAX_WEBGPU_ELEMENT_COUNT].map((elementCount) =>
        Math.round((4 * elementCount) / 2 ** 20),
      );
      throw new OutOfMemoryError(
        `One layer needs ${requiredMiB} MiB in one buffer, and this GPU allows ${maxMiB} MiB.`,
      );
    }
    super.uploadToGPU(dataId);
  }

  override read(dataId: object): ReturnType<WebGpu.WebGPUBackend['read']> {
    const pendingRead = super.read(dataId);
    return Promise.allSettled([pendingRead, assertNoErrors()]).then(() =>
      failure ? Promise.reject(failure) : pendingRead,
    );
  }
}

void device.lost.then(({ message }) => {
  failure ??= new UserError(
    `The GPU stopped responding (${message.split('\n')[0]}). Run this again, or choose the device "cpu".`,
  );
});
pushErrorScopes();
export const backend = new StrictBackend(device, adapter.info);

// tfjs would cache a tensor's values after the first read, but variables are updated in place.
Object.assign(backend, { convertAndCacheOnCPU: () => undefined });

tf.env().set('WEBGPU_CPU_FORWARD', false);
// Only the backend's factory is replaced, because removing the backend would unregister its kernels.
tf.engine().registryFactory.webgpu = { factory: () => backend, priority: 3 };
await tf.setBackend('webgpu');
