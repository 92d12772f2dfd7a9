// The provenance of images that were generated in the project.
import type { FaceGenerationSettings } from '../../stimuli/faces/settings.ts';
import type { Project } from '../project.ts';

/** @saved origins */
export interface ImageProvenance {
  /** The digests of all images from which this one was generated, directly or indirectly. */
  sources: string[];
  /** The generation settings. `counts` is the number of faces at each end of the continuum, or in the average. */
  making: FaceGenerationSettings & { counts: number[] };
}

export function loadProvenance(project: Project, imageId: string): ImageProvenance | null {
  const row = project
    .queryRows<Record<keyof ImageProvenance, string>>('SELECT * FROM origins WHERE image_id = ?', imageId)
    .at(0);
  if (!row) return null;
  return { sources: JSON.parse(row.sources) as string[], making: JSON.parse(row.making) as ImageProvenance['making'] };
}

export function saveProvenance(
  project: Project,
  imageId: string,
  { sources, making: settings }: ImageProvenance,
): void {
  project.database
    .prepare('INSERT OR REPLACE INTO origins VALUES (?, ?, ?)')
    .run(imageId, JSON.stringify(sources), JSON.stringify(settings));
}
