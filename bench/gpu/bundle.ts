// Makes dist/likeness-gpu-bench.tar.xz, which needs a GPU's driver, and for CUDA an XLA plugin on that machine. With --here it runs the same in this checkout.
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { copyNode, copyPackage, root } from '../../scripts/copying.ts';
import { TIMED_NETWORKS } from '../networks/protocol.ts';
import { computeOnDevice, SMALL_GROUPS, type DeviceResults } from './compare.ts';

const NAME = 'likeness-gpu-bench';
const MAX_BUNDLE_MIB = 50;
const SOURCES = [
  'src/main',
  'bench/gpu',
  'bench/networks',
  'bench/peers/networks.py',
  'test/reference/oracles/models.py',
];
/** Of tfjs's packages, Node loads one file each. */
const UNNEEDED =
  /\.(map|d\.ts|md)$|\/core-js\/|\/@tensorflow\/[^/]+\/(?!package\.json$|LICENSE|dist$|dist\/[^/]+\.node\.js$)/;

const LAUNCHER = `#!/bin/sh
here=$(dirname "$(readlink -f "$0")")
ldconfig -p | grep -q 'libvulkan\\.so\\.1' || export LD_LIBRARY_PATH="\${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/vulkan"
exec "$here/runtime/bin/node" "$here/bench/gpu/main.ts" "$here/cpu.json" "$@"
`;

function packBundle(bundle: string, archive: string): void {
  for (const source of SOURCES) cpSync(join(root, source), join(bundle, source), { recursive: true });
  for (const name of [
    '@tensorflow/tfjs',
    '@tensorflow/tfjs-backend-webgpu',
    'webgpu',
    'pure-rand',
    'env-paths',
    'es-toolkit',
  ])
    copyPackage(name, bundle, UNNEEDED);
  copyNode(join(bundle, 'runtime'));
  mkdirSync(join(bundle, 'vulkan'));
  copyFileSync(join(root, '.toolchain', 'vulkan', 'lib', 'libvulkan.so.1'), join(bundle, 'vulkan', 'libvulkan.so.1'));
  writeFileSync(join(bundle, 'package.json'), '{ "type": "module" }\n');
  writeFileSync(join(bundle, 'run'), LAUNCHER, { mode: 0o755 });
  mkdirSync(join(root, 'dist'), { recursive: true });
  execFileSync('tar', ['-cJf', archive, '-C', join(bundle, '..'), NAME], {
    env: { ...process.env, XZ_OPT: '--x86 --lzma2=preset=6 -T0' },
  });
}

const [mode, ...names] = process.argv.slice(2);
const directory = mkdtempSync(join(tmpdir(), 'likeness-gpu-'));
try {
  const bundle = join(directory, NAME);
  mkdirSync(bundle);
  console.error('Computing the CPU’s results');
  const results: Record<string, DeviceResults> = {};
  for (const group of [...SMALL_GROUPS, ...TIMED_NETWORKS]) results[group] = await computeOnDevice('cpu', [group]);
  writeFileSync(join(bundle, 'cpu.json'), JSON.stringify(results));
  if (mode === '--here') {
    const args = [join(import.meta.dirname, 'main.ts'), join(bundle, 'cpu.json'), ...names];
    process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1;
  } else {
    if (process.platform !== 'linux') throw new Error('The bundle is made on Linux. Elsewhere, use --here.');
    console.error('Packing');
    const archive = join(root, 'dist', `${NAME}.tar.xz`);
    packBundle(bundle, archive);
    const sizeMib = statSync(archive).size / 2 ** 20;
    if (sizeMib > MAX_BUNDLE_MIB)
      throw new Error(`The bundle has ${sizeMib.toFixed(1)} MiB, more than ${MAX_BUNDLE_MIB}.`);
    console.log(`${archive} (${sizeMib.toFixed(1)} MiB). On the GPU machine: tar -xf ${NAME}.tar.xz && ${NAME}/run`);
  }
} finally {
  rmSync(directory, { recursive: true });
}
