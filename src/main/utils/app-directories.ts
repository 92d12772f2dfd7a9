import { join } from 'node:path';
import envPaths from 'env-paths';

const standardPaths = envPaths('likeness', { suffix: '' });

/** Returns the directory for data that belong to the user's account rather than to a project. */
export function getAppDirectory(kind: 'cache' | 'weights' | 'cuda' | 'settings' | 'log'): string {
  const home = process.env.LIKENESS_HOME;
  if (home) return join(home, kind);
  return {
    cache: standardPaths.cache,
    weights: join(standardPaths.data, 'weights'),
    cuda: join(standardPaths.data, 'cuda'),
    settings: standardPaths.config,
    log: standardPaths.log,
  }[kind];
}
