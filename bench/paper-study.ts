// Times the complete guided-focus recipe at the paper's size, from an imported project with cold caches to the statistics.
import { execFileSync } from 'node:child_process';
import { copyFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { compareConditionMeans, createCommandBuilder } from './guided-focus.ts';
import type { BenchCase } from './main.ts';
import { ensurePaperProject } from './paper-project.ts';
import { toOptionArguments, PYTHON_ENVIRONMENT, root } from './environment.ts';

/** The peer times only a few runs, with different splits and initial weights. */
const AGREEMENT_CHECKS = [
  ['similarity.csv', 'fisher_z', 0.05],
  ['accuracy.csv', 'accuracy', 0.1],
] as const;

export function definePaperStudyCase(frozenDropout: boolean): BenchCase {
  let source = '';
  return {
    peerName: 'PyTorch',

    async buildCommands(directory) {
      source = await ensurePaperProject();
      const project = join(directory, 'study.likeness');
      copyFileSync(join(source, 'imported.likeness'), project);
      // No run stops early, so that both sides do the same work.
      const study = toOptionArguments({ weights: join(source, 'alexnet.safetensors'), patience: 30, frozenDropout });
      return {
        run: createCommandBuilder(directory)('run', project, 'guided-focus', ...study),
      };
    },

    buildPeerCommand: (directory, python) => ({
      program: python,
      args: [join(root, 'bench/peers/paper_study.py'), source, join(directory, 'peer'), String(frozenDropout)],
      env: PYTHON_ENVIRONMENT,
      selfTimed: true,
    }),

    findDisagreements(directory) {
      const project = join(directory, 'study.likeness');
      console.error(`The finished project has ${Math.round(statSync(project).size / 1e6)} MB.`);
      const { program, args, env } = createCommandBuilder(join(directory, 'exporting'))(
        'export',
        project,
        join(directory, 'ours'),
      );
      execFileSync(program, args, { env: { ...process.env, ...env }, stdio: 'ignore' });
      return compareConditionMeans(directory, AGREEMENT_CHECKS);
    },
  };
}
