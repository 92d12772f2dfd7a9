import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.ts';
import { getNodeEnvironment, runProgram } from './programs.ts';
import { computeDigest, runStage } from './stages.ts';

export function ensureBuild(): void {
  // The manual is built into the app.
  const sources = ['src', 'docs'].flatMap((directory) =>
    readdirSync(join(root, directory), { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name)),
  );
  const files = [
    ...sources.sort(),
    'electron.vite.config.ts',
    'scripts/native-packages.ts',
    'README.md',
    'package.json',
    join('node_modules', '.package-lock.json'),
  ];
  const inputs = computeDigest(...files.map((file) => `${file} ${statSync(join(root, file)).mtimeMs}`));
  const outputPath = join(root, 'out', 'main', 'cli.js');
  runStage({ name: 'build', inputs, outputPath, message: 'Building Likeness' }, () => {
    const builder = join(root, 'node_modules', 'electron-vite', 'bin', 'electron-vite.js');
    runProgram(process.execPath, [builder, 'build'], { env: { ...getNodeEnvironment(), NODE_ENV: 'production' } });
  });
}
