// Lists the NVIDIA GPUs, and determines which of them this process may use.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface GpuAvailability {
  /** For each usable GPU, the value of CUDA_VISIBLE_DEVICES that selects it alone. */
  usable: string[];
  /** The number of other GPUs that the driver lists. */
  hidden: number;
}

/** `listing` is the output of `nvidia-smi -L`, and `visibleDevices` is the value of CUDA_VISIBLE_DEVICES. */
export function parseGpuListing(listing: string, visibleDevices: string | undefined): GpuAvailability {
  const listedUuids = [...listing.matchAll(/\(UUID: ([^)\s]+)\)/g)].map(([, uuid]) => uuid);
  // A partitioned GPU can be used only through its MIG instances, which are listed after it.
  const deviceUuids = listedUuids.filter(
    (uuid, index) => uuid.startsWith('MIG-') || !listedUuids.at(index + 1)?.startsWith('MIG-'),
  );
  if (visibleDevices === undefined) return { usable: deviceUuids, hidden: 0 };
  const requestedNames = visibleDevices.split(',').map((name) => name.trim());
  const isValidName = (name: string): boolean =>
    /^\d+$/.test(name)
      ? Number(name) < deviceUuids.length
      : name !== '' && listedUuids.some((uuid) => uuid.startsWith(name));
  // CUDA ignores the list from the first invalid name onwards.
  const firstInvalidIndex = requestedNames.findIndex((name) => !isValidName(name));
  const usable = [...new Set(firstInvalidIndex < 0 ? requestedNames : requestedNames.slice(0, firstInvalidIndex))];
  return { usable, hidden: deviceUuids.length - usable.length };
}

export async function listNvidiaGpus(): Promise<GpuAvailability> {
  const { stdout } = await promisify(execFile)('nvidia-smi', ['-L'], { timeout: 10_000, windowsHide: true }).catch(
    () => ({ stdout: '' }),
  );
  return parseGpuListing(stdout, process.env.CUDA_VISIBLE_DEVICES);
}
