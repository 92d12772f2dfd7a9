// A continuum consists of the images of a set that have a "level". The column "continuum" lets one set hold several.
import type { Size } from '../../geometry/placement.ts';
import { computeWeightedMeanShape, type Point } from '../../geometry/points.ts';
import { findPupilError } from '../../stimuli/faces/landmarks.ts';
import { parseLevelCells } from '../../stimuli/levels.ts';
import { LIMITS } from '../../utils/limits.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import { getMetadataValue, type StoredImage } from './images.ts';
import { loadLandmarks } from './landmarks.ts';
import type { Project } from '../project.ts';

/** `width` and `height` are those of its images, in pixels. */
export interface Continuum extends Size {
  name: string;
  set: string;
  /** In ascending order of level. */
  images: StoredImage[];
  levels: number[];
  /** The categories of the lowest and the highest level, if both have one and they differ. */
  ends: [string, string] | null;
  /** The reason why networks cannot be tested on the continuum, or null. */
  validationError: string | null;
}

function findValidationError(images: StoredImage[], levels: number[]): string | null {
  const invalidIndex = levels.findIndex(Number.isNaN);
  if (invalidIndex >= 0)
    return `the level "${images[invalidIndex].metadata.level}" of ${images[invalidIndex].path} is not a number`;
  const duplicateIndex = levels.findIndex((level, index) => level === levels[index - 1]);
  if (duplicateIndex >= 0)
    return `${images[duplicateIndex - 1].path} and ${images[duplicateIndex].path} have the same level. If they are of different continua, add a column "continuum"`;
  if (levels.length < 3 || levels.length > LIMITS.levels)
    return `it has ${levels.length} levels, and needs 3 to ${LIMITS.levels}`;
  const mismatchedImage = images.find(({ width, height }) => width !== images[0].width || height !== images[0].height);
  return mismatchedImage ? `${mismatchedImage.path} and ${images[0].path} differ in size` : null;
}

export function findContinua(allSetImages: StoredImage[]): Continuum[] {
  const getContinuumName = (image: StoredImage): string =>
    isMissing(getMetadataValue(image, 'continuum')) ? image.set : image.metadata.continuum;
  const imagesWithLevel = allSetImages.filter(
    (image) => image.excluded === null && !isMissing(getMetadataValue(image, 'level')),
  );
  const groups = [
    ...Map.groupBy(imagesWithLevel, (image) =>
      JSON.stringify([image.set, getContinuumName(image).toLowerCase()]),
    ).values(),
  ];
  return groups.map((members) => {
    const memberLevels = parseLevelCells(members.map(({ metadata }) => metadata.level));
    const order = [...members.keys()].sort((a, b) => memberLevels[a] - memberLevels[b]);
    const images = order.map((index) => members[index]);
    const levels = order.map((index) => memberLevels[index]);
    const { set, width, height, category: lowCategory } = images[0];
    const { category: highCategory } = images[images.length - 1];
    const name = getContinuumName(members[0]);
    const isNameAmbiguous = groups.some(([other]) => other.set !== set && getContinuumName(other) === name);
    const ends: Continuum['ends'] =
      lowCategory !== null && highCategory !== null && lowCategory !== highCategory
        ? [lowCategory, highCategory]
        : null;
    return {
      name: isNameAmbiguous ? `${set}/${name}` : name,
      set,
      width,
      height,
      images,
      levels,
      ends,
      validationError: findValidationError(images, levels),
    };
  });
}

/** Returns the mean landmarks of the levels whose landmarks start with the pupils, so that boxes are constant along the continuum. */
export function loadMeanShape(project: Project, { images }: Continuum): Point[] | null {
  const shapes = images
    .flatMap(({ id }) => loadLandmarks(project, id) ?? [])
    .map(({ points }) => points)
    .filter((points) => !findPupilError(points));
  return shapes.length > 0
    ? computeWeightedMeanShape(shapes.filter(({ length }) => length === shapes[0].length))
    : null;
}
