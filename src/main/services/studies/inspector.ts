import { getAnalysedRegion } from '../../geometry/fit.ts';
import type { Size } from '../../geometry/placement.ts';
import type { Project } from '../../project/project.ts';
import { getCached } from '../../project/query-cache.ts';
import { loadStoredImages } from '../../project/repositories/images.ts';
import { loadSavedStudy } from './saved-studies.ts';
import { UserError } from '../../utils/errors.ts';
import type { InspectorModel } from '../../recipes/inspector-model.ts';
import { getRecipe } from '../../recipes/registry.ts';

export interface OpenInspection extends InspectorModel {
  /** Returns the index of an image in `images`. Throws if the study does not include it. */
  getImageIndex(imageId: string): number;
  /** Returns the size of the region that an image's maps cover. If the image has been removed, that of its first map. */
  getRegionSize(imageIndex: number): Size;
}

/** The most recently inspected study stays in memory, so that switching images needs no database read. */
const inspectionCache = new WeakMap<Project, { version: string; inspection: OpenInspection }>();

function loadImagesById(project: Project): Map<string, Size> {
  return getCached(
    project,
    ['images by id'],
    () => new Map(loadStoredImages(project).map((image) => [image.id, image])),
  );
}

export function loadStudyInspection(project: Project, studyName: string): OpenInspection {
  const version = `${studyName} ${project.queryValue('SELECT started_at FROM studies WHERE name = ?', studyName) as string}`;
  const cached = inspectionCache.get(project);
  if (cached?.version === version) return cached.inspection;
  const saved = loadSavedStudy(project, studyName);
  const inspection = getRecipe(saved).buildInspector(project, saved);
  const indexByImageId = new Map(inspection.images.map(({ id }, index) => [id, index]));
  const getImageIndex = (imageId: string): number => {
    const index = indexByImageId.get(imageId);
    if (index === undefined) throw new UserError(`Image "${imageId}" is not in study "${studyName}".`);
    return index;
  };
  const getRegionSize = (imageIndex: number): Size => {
    if (inspection.imageSize) return inspection.imageSize;
    const image = loadImagesById(project).get(inspection.images[imageIndex].id);
    if (image) return getAnalysedRegion(image, inspection.fit);
    const [key] = inspection.views[0].tiles.flatMap(({ address }) => address ?? []);
    return inspection.getMap(key, { image: imageIndex, run: 1 });
  };
  inspectionCache.set(project, { version, inspection: { ...inspection, getImageIndex, getRegionSize } });
  return loadStudyInspection(project, studyName);
}
