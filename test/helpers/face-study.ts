// A human benchmark on the simulated faces, whose only cue is the mouth.
import { expect } from 'vitest';
import { simulateParticipants, TINY_BENCHMARK_OPTIONS, writeFaces } from './drawn-faces.ts';
import { toOptionArgs, type TestWorkspace } from './workspace.ts';

export const SIMULATED_PARTICIPANTS = simulateParticipants(12, 50, 6);

/** Creates faces.likeness, with landmarks on every face. */
export async function importFaces(workspace: TestWorkspace) {
  const { images, table } = await writeFaces(workspace);
  expect((await workspace.run('import', 'stimuli', 'faces.likeness', images, '--metadata', table)).stdout).toContain(
    'landmarks for 31',
  );
  expect(await workspace.fail('faces', 'morph', 'faces.likeness', 'closed/model', 'open/model')).toContain(
    '1 image has no landmarks: open/model.png',
  );
  await workspace.run('faces', 'copy-landmarks', 'faces.likeness');
}

/** The tests' expected curves are those of networks that are trained on the paper's square inputs. */
export function runBenchmark(workspace: TestWorkspace, project: string, settings = {}) {
  return workspace.run(
    'run',
    project,
    'human-benchmark',
    ...toOptionArgs({ ...TINY_BENCHMARK_OPTIONS, fit: 'crop', ...settings }),
  );
}

/** Runs the study in a copy of faces.likeness, exports it to the directory `out`, and returns the run's stderr. */
export async function runMouthStudy(workspace: TestWorkspace, project: string) {
  workspace.copy('faces.likeness', project);
  await workspace.run(
    'faces',
    'morph',
    project,
    'closed/model',
    'open/model',
    '--no-align',
    '--mask',
    'none',
    '--match',
    'none',
  );
  await workspace.run(
    'import',
    'responses',
    project,
    workspace.write('people.csv', SIMULATED_PARTICIPANTS.csv),
    '--simulated',
    '--condition',
    'Gray',
  );
  const { stderr } = await runBenchmark(workspace, project);
  await workspace.run('export', project, 'out');
  return stderr;
}
