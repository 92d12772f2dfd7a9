import { cpSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { origin, root } from './paths.ts';
import { computeDigest, runStage } from './stages.ts';

function listFiles(path: string): string[] {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => listFiles(join(path, name))) : [path];
}

/** Copies an npm installation to `root`, and again after an upgrade. A checkout is used in place. */
export function ensureSources(): void {
  if (root === origin) return;
  const { files } = JSON.parse(readFileSync(join(origin, 'package.json'), 'utf8')) as { files: string[] };
  const names = ['package.json', ...files];
  const paths = names.flatMap((name) => listFiles(join(origin, name)));
  const inputs = computeDigest(...paths.flatMap((path) => [path, readFileSync(path, 'latin1')]));
  const outputPath = join(root, 'package.json');
  runStage({ name: 'sources', inputs, outputPath, message: `Setting Likeness up in ${root}` }, () => {
    for (const name of names) {
      rmSync(join(root, name), { recursive: true, force: true });
      cpSync(join(origin, name), join(root, name), { recursive: true });
    }
  });
}
