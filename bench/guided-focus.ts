// Times a study from photographs and a fixation table to exported results. Only the downloaded weights are cached.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

import { NETWORKS } from '../src/main/networks/architectures/index.ts';
import { mean } from '../src/main/statistics/descriptive.ts';
import { getAppDirectory } from '../src/main/utils/app-directories.ts';
import type { BenchCase } from './main.ts';
import type { BenchCommand } from './measure.ts';
import { dataDirectory, toOptionArguments, PYTHON_ENVIRONMENT, root, readCsvRows } from './environment.ts';

const osieDirectory = join(dataDirectory, 'osie-240');
const EPOCH_COUNT = 100;

function readColumnMean(file: string, column: string, condition: string): number {
  const rows = readCsvRows(file);
  return mean(
    rows.filter((row) => row.condition === condition && row[column] !== '').map((row) => Number(row[column])),
  );
}

/** Compares each condition's means in Likeness's export and the peer's. A check is [file, column, tolerance]. */
export function compareConditionMeans(
  directory: string,
  checks: readonly (readonly [string, string, number])[],
): string[] {
  return ['STD', 'HS', 'AS'].flatMap((condition) =>
    checks.flatMap(([file, column, tolerance]) => {
      const [ours, theirs] = ['ours/guided-focus', 'peer'].map((implementation) =>
        readColumnMean(join(directory, implementation, file), column, condition),
      );
      return Math.abs(ours - theirs) <= tolerance ? [] : [`${condition} ${column}: ${ours} against ${theirs}`];
    }),
  );
}

/** The two implementations use different validation splits and initial weights, so trained results agree only roughly. */
const AGREEMENT_CHECKS = [
  ['similarity.csv', 'centre_bias_r', 1e-4],
  ['similarity.csv', 'ceiling_r', 0.005],
  ['similarity.csv', 'fisher_z', 0.04],
  ['accuracy.csv', 'accuracy', 0.05],
] as const;

/** Creates a LIKENESS_HOME in `directory`. Only weights and compiled code persist between rounds, as they do for Python. */
export function createHomeDirectory(directory: string): string {
  const home = join(directory, 'home');
  const sharedDirectories = {
    weights: getAppDirectory('weights'),
    'cache/code': join(getAppDirectory('cache'), 'code'),
  };
  for (const path of [join(home, 'cache'), ...Object.values(sharedDirectories)]) mkdirSync(path, { recursive: true });
  for (const [link, target] of Object.entries(sharedDirectories)) symlinkSync(target, join(home, link));
  return home;
}

/** Returns a builder of `likeness` commands whose home is in `directory`. */
export function createCommandBuilder(directory: string): (...args: string[]) => BenchCommand {
  const home = createHomeDirectory(directory);
  return (...args) => ({
    program: process.execPath,
    args: [join(root, 'out/main/cli.js'), ...args],
    env: { LIKENESS_HOME: home },
  });
}

export function defineGuidedFocusCase(runCount: number): BenchCase {
  return {
    peerName: 'PyTorch',

    buildCommands(directory) {
      const likeness = createCommandBuilder(directory);
      const project = join(directory, 'bench.likeness');
      // The peer analyses the central square.
      const study = toOptionArguments({
        network: 'resnet18',
        fit: 'crop',
        runs: runCount,
        ratios: [],
        epochs: EPOCH_COUNT,
      });
      return {
        'import stimuli': likeness('import', 'stimuli', project, join(osieDirectory, 'images')),
        'import gaze': likeness('import', 'gaze', project, join(osieDirectory, 'fixations.csv')),
        run: likeness('run', project, 'guided-focus', ...study),
        export: likeness('export', project, join(directory, 'ours')),
      };
    },

    buildPeerCommand(directory, python) {
      const weights = join(getAppDirectory('weights'), NETWORKS.resnet18.defaultWeights, 'model.safetensors');
      const split = join(directory, 'ours/guided-focus/details/images.csv');
      return {
        program: python,
        args: [
          join(root, 'bench/peers/guided_focus.py'),
          osieDirectory,
          weights,
          split,
          join(directory, 'peer'),
          String(runCount),
          String(EPOCH_COUNT),
        ],
        env: PYTHON_ENVIRONMENT,
      };
    },

    findDisagreements: (directory) => compareConditionMeans(directory, AGREEMENT_CHECKS),
  };
}
