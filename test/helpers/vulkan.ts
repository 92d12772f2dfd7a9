import { join } from 'node:path';
import { root } from './workspace.ts';

const prefix = join(root, '.toolchain', 'vulkan');

/** The environment in which WebGPU finds lavapipe, which set-up installs, and no other GPU. */
export const SOFTWARE_VULKAN = {
  VK_DRIVER_FILES: join(
    prefix,
    'share',
    'vulkan',
    'icd.d',
    `lvp_icd.${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.json`,
  ),
  CUDA_VISIBLE_DEVICES: undefined,
  LD_LIBRARY_PATH: join(prefix, 'lib'),
};
