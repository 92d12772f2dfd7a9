// Times the real window on the projects that `compareScales` leaves.
import { copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createHomeDirectory } from './guided-focus.ts';
import {
  measureCosts,
  getPersistentDirectory,
  PROJECT_FILE_NAME,
  SCALE_FACTORS,
  type ScaleExperiment,
} from './scale.ts';
import { TimedWindow } from './timed-window.ts';

/** A scenario saves its files in `directory`. `persistentDirectory` has the experiment's other files. */
export type WindowScenario = (
  window: TimedWindow,
  directories: { directory: string; persistentDirectory: string },
) => Promise<void>;

export async function compareWindows(experiment: ScaleExperiment, runScenario: WindowScenario): Promise<void> {
  const table: Record<string, Record<string, number>> = {};
  for (const scaleFactor of SCALE_FACTORS) {
    const persistentDirectory = getPersistentDirectory(experiment, scaleFactor);
    if (!existsSync(persistentDirectory)) await measureCosts(experiment, scaleFactor);
    const directory = mkdtempSync(join(tmpdir(), 'likeness-bench-'));
    try {
      const project = join(directory, PROJECT_FILE_NAME);
      const home = createHomeDirectory(directory);
      copyFileSync(join(persistentDirectory, PROJECT_FILE_NAME), project);
      // The first start on a computer also compiles the app's code.
      await (await TimedWindow.launch(project, home)).close();
      const window = await TimedWindow.launch(project, home);
      await runScenario(window, { directory, persistentDirectory }).finally(() => window.close());
      for (const [name, ms] of Object.entries(window.durationsMs))
        table[name] = { ...table[name], [`${scaleFactor}x (ms)`]: Math.round(ms) };
    } finally {
      rmSync(directory, { recursive: true, maxRetries: 5 });
    }
  }
  console.table(table);
}
