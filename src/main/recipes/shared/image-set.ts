import { uniq } from 'es-toolkit';
import { formatTruncatedList } from '../../../shared/format.ts';
import type { StoredImage } from '../../project/repositories/images.ts';
import { UserError } from '../../utils/errors.ts';

/** Returns `requestedSet`, or if it is null the project's only set, or else the only set that has gaze. */
export function chooseSet(
  images: StoredImage[],
  requestedSet: string | null,
  hasGaze: (image: StoredImage) => boolean,
): string {
  const sets = uniq(images.map(({ set }) => set));
  if (sets.length === 0) throw new UserError('The project has no images. Import a directory of stimuli first.');
  if (requestedSet !== null) {
    if (sets.includes(requestedSet)) return requestedSet;
    throw new UserError(`There is no set "${requestedSet}". The project has: ${formatTruncatedList(sets)}.`);
  }
  const candidates = sets.length === 1 ? sets : uniq(images.filter(hasGaze).map(({ set }) => set));
  if (candidates.length !== 1)
    throw new UserError(
      `The project has several sets of images (${formatTruncatedList(sets)}). Choose one with the option "set".`,
    );
  return candidates[0];
}
