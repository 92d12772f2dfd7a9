import { defineConfig } from '@playwright/test';

export default defineConfig({
  workers: 2,
  outputDir: 'test-results/runs',
  // Timeouts only end a test that hangs. Many waits are for real training, on cores that another test shares.
  timeout: 20 * 60_000,
  expect: { timeout: 5 * 60_000 },
  reporter: 'list',
  forbidOnly: true,
  testMatch: '*.spec.ts',
  projects: [
    { name: 'window', testDir: 'test/e2e', testIgnore: 'tasks.spec.ts' },
    // A task needs the display, the keyboard and steady frames to itself.
    { name: 'tasks', testDir: 'test/e2e', testMatch: 'tasks.spec.ts' },
    { name: 'real', testDir: 'test/real-data' },
    { name: 'slow', testDir: 'test/slow' },
  ],
});
