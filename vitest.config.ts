import { defineConfig } from 'vitest/config';
import { getEngineEnvironment } from './src/main/engine/environment.ts';

/** Timeouts only end a test that hangs. They are far above what a slow, busy machine needs. */
const TIMEOUT_MS = 15 * 60_000;

const project = (name: string, directories: string[]) => ({
  extends: true as const,
  test: { name, include: directories.map((directory) => `test/${directory}/*.test.ts`) },
});

export default defineConfig({
  test: {
    // Tests that load TensorFlow themselves need what a worker is given.
    env: getEngineEnvironment('cpu'),
    setupFiles: 'src/main/utils/disable-maglev.ts',
    // By default two cores would get one worker, and many tests use only one.
    maxWorkers: 2,
    testTimeout: TIMEOUT_MS,
    hookTimeout: TIMEOUT_MS,
    projects: [
      project('unit', ['unit/*']),
      project('integration', ['integration', 'compatibility']),
      project('reference', ['reference']),
      project('real', ['real-data']),
      {
        extends: true,
        test: { name: 'calibration', include: ['test/calibration/*.test.ts'], testTimeout: 24 * TIMEOUT_MS },
      },
      {
        extends: true,
        test: {
          name: 'slow',
          include: ['test/slow/**/*.test.ts', 'test/integration/formats.test.ts'],
          env: { LIKENESS_FUZZ_RUNS: process.env.LIKENESS_FUZZ_RUNS ?? '120' },
          testTimeout: 4 * TIMEOUT_MS,
          hookTimeout: 4 * TIMEOUT_MS,
        },
      },
    ],
  },
});
