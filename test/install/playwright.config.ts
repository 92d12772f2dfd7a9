import { defineConfig } from '@playwright/test';
import common from '../../playwright.config.ts';

export default defineConfig({
  ...common,
  timeout: 900_000,
  expect: { timeout: 60_000 },
  projects: [{ name: 'installed', testDir: '.' }],
  outputDir: '../../test-results/installed',
});
