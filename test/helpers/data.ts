import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { root, type TestWorkspace } from './workspace.ts';

/** Returns the path of third-party data, which tests read without copying it. */
export function getDataPath(...parts: string[]) {
  const path = join(resolve(root, process.env.LIKENESS_DATA ?? '../shared/data'), ...parts);
  if (!existsSync(path))
    throw new Error(`${path} is missing. Set LIKENESS_DATA to the directory that contains osie-240 and trackers.`);
  return path;
}

export const getOsiePaths = () => ({
  images: getDataPath('osie-240', 'images'),
  table: getDataPath('osie-240', 'images.csv'),
  regions: getDataPath('osie-240', 'rois'),
  recordings: [getDataPath('osie-240', 'fixations.csv')],
});

export async function importOsie(workspace: TestWorkspace, project: string) {
  const { images, table, regions, recordings } = getOsiePaths();
  await workspace.run('import', 'stimuli', project, images, '--metadata', table, '--regions', regions);
  await workspace.run('import', 'gaze', project, ...recordings);
}
