import { memoize } from 'es-toolkit';
import type { SizedMap } from '../../geometry/fit.ts';
import { blurOnGrid } from '../../metrics/blur.ts';
import { getBlurFactor } from '../../steps/analysis/blur-fit.ts';
import type { Project } from '../../project/project.ts';
import { decodeImportedMap } from '../../steps/saliency/imported-maps.ts';
import { splitMaps } from '../../steps/saliency/map-sizes.ts';
import { UserError } from '../../utils/errors.ts';
import { isNetworkEntry, type LeaderboardEntry } from './entries.ts';
import { openImportedMaps } from './imported-entries.ts';
import type { LeaderboardResults } from './results.ts';

type EntryMapLoader = (entry: LeaderboardEntry, imageIndex: number) => SizedMap;

/** Returns a function that loads an entry's map of an image, as it was scored. */
export function createEntryMapLoader(
  project: Project,
  { study, manifest, surveys, blur }: LeaderboardResults,
): EntryMapLoader {
  const openMaps = memoize((entry: LeaderboardEntry): ((imageIndex: number) => SizedMap) => {
    if (isNetworkEntry(entry)) {
      const maps = splitMaps(surveys[manifest.entries.indexOf(entry)], manifest.test.length);
      return (imageIndex) => maps[imageIndex];
    }
    if (!entry.maps) throw new UserError(`The entry "${entry.name}" has no maps.`);
    const loadEncodedMap = openImportedMaps(project, manifest, entry.maps);
    return (imageIndex) =>
      decodeImportedMap(loadEncodedMap(imageIndex), { fit: study.fit === 'whole' ? study.fit : undefined });
  });
  return (entry, imageIndex) => {
    const map = openMaps(entry)(imageIndex);
    return blur ? blurOnGrid(map, blur.grids[imageIndex], getBlurFactor(blur, entry.name, imageIndex)) : map;
  };
}
