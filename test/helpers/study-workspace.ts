// A workspace that runs guided-focus studies on copies of the small simulated project.
import { readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import { TestWorkspace, toOptionArgs } from './workspace.ts';
import { importSmallStudy, SMALL_STUDY_OPTIONS } from './small-study.ts';
import { loadStudyTables } from './study-tables.ts';

/** Added to `SMALL_STUDY_OPTIONS`, these options train all layers for one run. */
export const FULL_NETWORK_OPTIONS = {
  conditions: ['STD'],
  runs: 1,
  trainable: 'all',
  optimiser: 'adam',
  batchSize: 4,
  epochs: 3,
};

export class StudyWorkspace extends TestWorkspace {
  files: Awaited<ReturnType<typeof importSmallStudy>>;
  readonly studyOptions: object;

  /** Registers the hooks that import the project and remove the workspace. `defaults` are study options. */
  constructor(defaults = {}) {
    super();
    this.studyOptions = { ...SMALL_STUDY_OPTIONS, windows: 2, ...defaults };
    beforeAll(async () => void (this.files = await importSmallStudy(this, 'imported.likeness')));
    afterAll(() => this.remove());
  }

  copyProject(name: string) {
    return this.copy('imported.likeness', `${name}.likeness`);
  }

  getRunArgs(project: string, changes = {}) {
    return ['run', project, 'guided-focus', ...toOptionArgs({ ...this.studyOptions, ...changes })];
  }

  runStudy(project: string, changes = {}) {
    return this.run(...this.getRunArgs(project, changes));
  }

  /** Runs the study, and returns how many steps that computed. */
  async countComputedSteps(project: string, changes = {}) {
    const { stdout } = await this.runStudy(project, changes);
    return stdout.includes('Nothing to compute') ? 0 : Number(/computed (\d+) step/.exec(stdout)[1]);
  }

  async runAndExport(project: string, changes = {}) {
    const { stderr } = await this.runStudy(project, changes);
    await this.run('export', project, `${project}.out`);
    const getPath = (file: string) => this.path(`${project}.out`, 'guided-focus', file);
    return {
      stderr,
      path: getPath,
      text: (file: string) => readFileSync(getPath(file), 'utf8'),
      csv: (file: string) => this.csv(`${project}.out`, 'guided-focus', file),
    };
  }

  loadTables(project: string, studyName?: string) {
    return loadStudyTables(this.path(project), studyName);
  }

  clearStepCache() {
    rmSync(this.path('home/cache/steps'), { recursive: true, force: true });
  }
}
