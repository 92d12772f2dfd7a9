#!/usr/bin/env node
// The `likeness` command of an npm installation. It is JavaScript because Node strips no types below node_modules.
import { readFileSync } from 'node:fs';
import module from 'node:module';

const { engines } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const minimumVersion = engines.node.replace('>=', '');
if (process.versions.node.localeCompare(minimumVersion, 'en', { numeric: true }) < 0) {
  console.error(`Likeness needs Node ${minimumVersion} or later, and this is ${process.version}.`);
  process.exit(1);
}

// Suppresses the ExperimentalWarning of stripTypeScriptTypes. The command itself runs in a child process.
process.removeAllListeners('warning');
module.registerHooks({
  load(url, context, nextLoad) {
    if (!url.endsWith('.ts')) return nextLoad(url, context);
    const source = module.stripTypeScriptTypes(readFileSync(new URL(url), 'utf8'));
    return { format: 'module', source, shortCircuit: true };
  },
});

const args = process.argv.slice(2);
process.argv.splice(2, args.length, ...(args[0] === '--set-up' ? ['setup'] : ['likeness', ...args]));
// When another project's npm script calls this command, paths are still relative to the working directory.
delete process.env.INIT_CWD;
await import('./run.ts');
