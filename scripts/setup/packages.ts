import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.ts';
import { runNpm } from './programs.ts';
import { computeDigest, runStage } from './stages.ts';

export function ensurePackages(): void {
  // npm never packs the lock file. Without it the exact versions in package.json apply.
  const isLocked = existsSync(join(root, 'package-lock.json'));
  const inputs = computeDigest(readFileSync(join(root, isLocked ? 'package-lock.json' : 'package.json'), 'utf8'));
  const outputPath = join(root, 'node_modules', '.package-lock.json');
  runStage({ name: 'packages', inputs, outputPath, message: 'Installing npm packages' }, () => {
    // Electron's and TensorFlow's install scripts download binaries; later stages do that, with fallbacks.
    runNpm([...(isLocked ? ['ci'] : ['install', '--no-save']), '--ignore-scripts', '--include=dev']);
  });
}
