import { join } from 'node:path';
import { toolchain } from './paths.ts';
import { createCondaEnvironment, hasMicromamba } from './programs.ts';
import { runStage } from './stages.ts';

const PACKAGES = ['mesa-lavapipe=26', 'libvulkan-loader'];
const prefix = join(toolchain, 'vulkan');

/** Installs the software Vulkan driver on which the tests run WebGPU. Dawn rejects the older one in Debian 12. */
export function ensureSoftwareVulkan(): void {
  if (process.platform !== 'linux' || !hasMicromamba()) return;
  const outputPath = join(prefix, 'lib', 'libvulkan_lvp.so');
  runStage(
    { name: 'vulkan', inputs: PACKAGES.join(), outputPath, message: 'Installing software Vulkan from conda-forge' },
    () => createCondaEnvironment(prefix, ...PACKAGES),
  );
}
