import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { toolchain } from './paths.ts';
import { logMessage } from './stages.ts';

const WHEEL = {
  fileName: 'xla_cpu_pjrt-0.0.1-py3-none-manylinux_2_27_x86_64.whl',
  sha256: '55837b6b7b47daa717f2d9a5a03563ea0ceaa338d06a81a1e2d3f060d960decc',
  byteCount: 63461052,
};

const directory = join(toolchain, `xla-cpu-${WHEEL.sha256.slice(0, 8)}`);
export const xlaCpuPluginPath = join(directory, 'xla_plugins', 'xla_cpu_pjrt', 'xla_cpu_pjrt.so');

/** Installs XLA's CPU plugin, on which the tests run the code of the device "cuda". */
export async function ensureXlaCpuPlugin(): Promise<void> {
  if (process.platform !== 'linux' || existsSync(xlaCpuPluginPath)) return;
  logMessage('Installing XLA’s CPU plugin');
  const { installWheels } = await import('../../src/main/engine/xla/install.ts');
  await installWheels({ wheels: [WHEEL], directory }, null, () => undefined);
}
