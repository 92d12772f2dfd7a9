// The entry point of every npm script and of the installed command: it sets up what is missing, then runs the task.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { ensureBuild } from './setup/build.ts';
import { electronPath, ensureElectron } from './setup/electron.ts';
import { ensurePackages } from './setup/packages.ts';
import { root } from './setup/paths.ts';
import { getNodeEnvironment } from './setup/programs.ts';
import { ensureSources } from './setup/sources.ts';
import { acquireSetupLock, logMessage } from './setup/stages.ts';
import { ensureTensorFlow, tryEnsureTensorFlow } from './setup/tensorflow.ts';
import { ensureSoftwareVulkan } from './setup/vulkan.ts';
import { ensureXlaCpuPlugin } from './setup/xla.ts';

interface Command {
  script: string;
  args: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  needsDisplay?: boolean;
}

const [taskName, ...taskArgs] = process.argv.slice(2);

function defineTool(path: string, ...args: string[]): Command {
  return { script: join(root, 'node_modules', path), args };
}

function defineScript(path: string): Command {
  return { script: join(root, path), args: taskArgs };
}

function defineVitest(project: string, ...filters: string[]): Command {
  return defineTool('vitest/vitest.mjs', 'run', '--project', project, ...filters, ...taskArgs);
}

function definePlaywright(project: string): Command {
  const filters = taskArgs.length > 0 ? ['--pass-with-no-tests', ...taskArgs] : [];
  return { ...defineTool('@playwright/test/cli.js', 'test', `--project=${project}`, ...filters), needsDisplay: true };
}

function definePrettier(mode: '--check' | '--write'): Command {
  return defineTool('prettier/bin/prettier.cjs', mode, '--log-level=warn', '.');
}

const likeness = { ...defineScript('out/main/cli.js'), cwd: process.env.INIT_CWD ?? process.cwd() };
const lint = [
  definePrettier('--check'),
  defineTool('eslint/bin/eslint.js', '--max-warnings=0', '.'),
  defineTool('typescript/bin/tsc', '-p', 'tsconfig.json'),
  defineTool('dependency-cruiser/bin/dependency-cruiser.mjs', 'src'),
];
const windowTests = [definePlaywright('window'), definePlaywright('tasks')];

const TASKS: Record<string, Command[]> = {
  setup: [],
  electron: [],
  start: [likeness],
  likeness: [likeness],
  lint,
  format: [definePrettier('--write')],
  test: [...lint, defineVitest('reference'), defineVitest('unit'), defineVitest('integration'), ...windowTests],
  'test:unit': [defineVitest('unit')],
  'test:integration': [defineVitest('integration')],
  'test:window': windowTests,
  'test:reference': [defineVitest('reference')],
  'test:real': [defineVitest('real'), definePlaywright('real')],
  'test:slow': [defineVitest('slow', '--passWithNoTests'), definePlaywright('slow')],
  'test:calibration': [defineVitest('calibration')],
  'test:kills': [{ ...defineVitest('integration', 'kills'), env: { LIKENESS_KILLS: '200' } }],
  'test:install': [defineScript('test/install/run.ts')],
  'reference-values': [defineScript('test/reference/oracles/generate.ts')],
  bench: [{ ...defineScript('bench/main.ts'), needsDisplay: true }],
  'bench:gpu': [defineScript('bench/gpu/bundle.ts')],
  package: [defineScript('scripts/package.ts')],
};

async function setUp(): Promise<void> {
  using _ = await acquireSetupLock();
  ensureSources();
  if (taskName === 'electron') return ensureElectron();
  ensurePackages();
  if (taskName === 'lint' || taskName === 'format') return;
  if (taskName === 'start' || taskName === 'likeness') {
    // Electron is installed when the window opens, so a server that cannot download it still runs every command.
    tryEnsureTensorFlow();
  } else {
    ensureTensorFlow();
    ensureElectron({ retryOfficial: taskName === 'setup' });
  }
  if (taskName.startsWith('test') || taskName === 'bench:gpu') ensureSoftwareVulkan();
  if (taskName.startsWith('test')) await ensureXlaCpuPlugin();
  ensureBuild();
}

/** Returns the exit code. */
async function runCommand({ script, args, cwd = root, env, needsDisplay }: Command): Promise<number> {
  const usesXvfb = needsDisplay && process.platform === 'linux' && !process.env.DISPLAY;
  const wrapper = usesXvfb ? ['xvfb-run', '-a', '-s', '-screen 0 1600x1000x24'] : [];
  const [program, ...programArgs] = [...wrapper, process.execPath, script, ...args];
  const child = spawn(program, programArgs, {
    cwd,
    stdio: 'inherit',
    env: {
      ...getNodeEnvironment(),
      LIKENESS_ELECTRON: electronPath,
      LIKENESS_SET_UP: join(root, 'scripts', 'run.ts'),
      ...env,
    },
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

try {
  await setUp();
  for (const command of TASKS[taskName]) {
    process.exitCode = await runCommand(command);
    if (process.exitCode !== 0) break;
  }
} catch (error) {
  logMessage((error as Error).message);
  process.exitCode = 1;
}
