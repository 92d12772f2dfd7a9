// Checks each GPU route against the CPU's results, and times it beside PyTorch.
// Usage: CPU_RESULTS [SECTION...] [NETWORK...] [PRECISION...]. Where none of a kind is named, all are run.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { PRECISIONS, type Precision } from '../../src/main/engine/environment.ts';
import { getPluginPath } from '../../src/main/engine/xla/plugin.ts';
import { TIMED_NETWORKS } from '../networks/protocol.ts';
import { checkAgreement } from './agreement.ts';
import { SMALL_GROUPS, type DeviceResults } from './compare.ts';
import { reportFailure, SECTIONS } from './sections.ts';

const CHECKS = { 'check-cuda': 'cuda', 'check-webgpu': 'webgpu' } as const;
const [cpuFile, ...names] = process.argv.slice(2);
const sectionNames = [...Object.keys(CHECKS), ...Object.keys(SECTIONS)];
const knownNames: string[] = [...sectionNames, ...TIMED_NETWORKS, ...PRECISIONS];
const unknownName = names.find((name) => !knownNames.includes(name));
if (unknownName) throw new Error(`"${unknownName}" is not one of: ${knownNames.join(', ')}.`);

function selectNamed<Name extends string>(candidates: readonly Name[], defaults = candidates): Name[] {
  const selected = candidates.filter((name) => names.includes(name));
  return selected.length > 0 ? selected : [...defaults];
}

/** The bundle has no XLA plugin. If Likeness has none installed, it uses the one of JAX in the peer's Python. */
function findJaxPlugin(): string | undefined {
  const script =
    'import glob, sys; print(*[p for d in sys.path for p in glob.glob(d + "/jax_plugins/*/xla_cuda_plugin.so")][:1])';
  const { output } = spawnSync(process.env.LIKENESS_PYTHON ?? 'python3', ['-c', script], { encoding: 'utf8' });
  return (output as string[] | null)?.[1].trim();
}

if (!existsSync(getPluginPath())) process.env.LIKENESS_XLA_PLUGIN = findJaxPlugin() ?? '';
const sections = selectNamed(sectionNames);
const networks = selectNamed(TIMED_NETWORKS);
const precisions = selectNamed<Precision>(PRECISIONS, ['tf32', 'bfloat16']);
const cpuResults = JSON.parse(readFileSync(cpuFile, 'utf8')) as Record<string, DeviceResults>;
const expected = Object.fromEntries([...SMALL_GROUPS, ...networks].map((group) => [group, cpuResults[group]]));

console.log(`The CPU is ${cpus().length} cores of ${cpus()[0].model.trim()}.`);
const outcomes: boolean[] = [];
for (const [name, device] of Object.entries(CHECKS)) {
  if (!sections.includes(name)) continue;
  await checkAgreement(device, expected).then(
    (agrees) => outcomes.push(agrees),
    (error: unknown) => reportFailure(name, error),
  );
}
for (const [name, runSection] of Object.entries(SECTIONS))
  if (sections.includes(name)) await runSection({ networks, precisions });

const isCheckMissing = outcomes.length === 0 && sections.some((name) => name in CHECKS);
process.exitCode = isCheckMissing || outcomes.includes(false) ? 1 : 0;
