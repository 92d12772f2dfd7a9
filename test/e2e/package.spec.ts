import { execFileSync } from 'node:child_process';
import { globSync } from 'node:fs';
import { expect } from '@playwright/test';
import { root } from '../helpers/workspace.ts';
import { test } from '../helpers/window.ts';

test('npm installs the tarball without a download, and the command runs its setup outside npm’s directory', async ({
  lab,
}) => {
  const runNpm = (...args: string[]) =>
    execFileSync('npm', ['--silent', '--offline', '--cache=cache', ...args], { cwd: lab.directory, encoding: 'utf8' });
  runNpm('install', '--global', '--prefix', lab.path('npm'), lab.path(runNpm('pack', root).trim()));
  lab.command = [lab.path('npm/bin/likeness')];
  // Offline and with an empty cache, setup stops at its first download. `npm run test:install` tests the rest.
  Object.assign(lab.env, {
    LIKENESS_PROGRAMS: lab.path('programs'),
    npm_config_offline: 'true',
    npm_config_cache: lab.path('cache'),
  });
  expect(await lab.fail('--version')).toMatch(
    /Setting Likeness up in .*programs[^]*Installing npm packages[^]*ENOTCACHED/,
  );
  expect(globSync('programs/*/src/main/cli/main.ts', { cwd: lab.directory })).toHaveLength(1);
});
