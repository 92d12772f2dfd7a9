import { decodeScanpaths } from '../../../gaze/scanpaths.ts';
import type { CsvCell } from '../../../io/tables/write-csv.ts';
import type { Project } from '../../../project/project.ts';
import { loadStoredImages } from '../../../project/repositories/images.ts';
import { loadPresentations } from '../../../project/repositories/presentations.ts';
import type { ReportTable } from '../../../reports/report-table.ts';
import type { SavedGuidedFocusStudy } from '../results.ts';

const roundCoordinate = (value: number): number => Number(value.toFixed(3));

/** Returns one row for each fixation on the study's images, from the project's current gaze data. */
export function buildFixationTable(project: Project, { manifest, study }: SavedGuidedFocusStudy): ReportTable {
  const imageIds = new Set([...manifest.test, ...manifest.fineTuning].map(({ id }) => id));
  function* generateRows(): Generator<CsvCell[]> {
    for (const image of loadStoredImages(project).filter(({ id }) => imageIds.has(id))) {
      const scanpaths = decodeScanpaths(loadPresentations(project, image, { block: study.gazeBlock }));
      for (const { participant, timed, fixations } of scanpaths) {
        for (const [index, { x, y, onset, duration }] of fixations.entries())
          yield [
            participant,
            image.path,
            index,
            timed ? onset : null,
            duration,
            roundCoordinate(x),
            roundCoordinate(y),
          ];
      }
    }
  }
  return { columns: ['participant', 'image', 'index', 'onset_ms', 'duration_ms', 'x', 'y'], rows: generateRows() };
}
