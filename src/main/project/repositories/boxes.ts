import type { Rectangle } from '../../geometry/placement.ts';
import { resolveFaceBoxes } from '../../manipulations/boxes.ts';
import { findPupilError } from '../../stimuli/faces/landmarks.ts';
import { findContinua, loadMeanShape } from './continua.ts';
import { loadStoredImages, type StoredImage } from './images.ts';
import { loadLandmarks } from './landmarks.ts';
import type { Project } from '../project.ts';

/** Returns a function from an image to its boxes. In a continuum they are computed from the mean shape, as in a study. */
export function createBoxLookup(
  project: Project,
  customBoxes: Record<string, Rectangle>,
  set?: string,
): (image: StoredImage) => Map<string, Rectangle> {
  const continua = findContinua(loadStoredImages(project, set)).filter(({ validationError }) => !validationError);
  const shapes = new Map(
    continua.flatMap((continuum) => {
      const shape = loadMeanShape(project, continuum);
      return continuum.images.map(({ id }) => [id, shape] as const);
    }),
  );
  return ({ id }) => {
    const points = shapes.get(id) ?? loadLandmarks(project, id)?.points;
    return resolveFaceBoxes(points && !findPupilError(points) ? points : null, customBoxes);
  };
}
