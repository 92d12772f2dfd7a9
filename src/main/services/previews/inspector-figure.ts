import { writeFile } from 'node:fs/promises';
import { z } from 'zod';
import type { FigureSpec } from '../../../shared/figures/spec.ts';
import { serialize } from '../../io/serialization.ts';
import { writeFigureTask } from '../../reports/worker-tasks.ts';
import type { Session } from '../session.ts';
import { buildWatermark } from '../studies/report.ts';
import { computeStudyStatus, loadSavedStudy } from '../studies/saved-studies.ts';

const index = z.int().min(0);
const labels = z.array(z.string()).min(1).max(200);

export const imageGridSchema = z.object({
  title: z.string(),
  imageUrl: z.string().regex(/^data:image\/(png|jpeg);base64,[\w+/=]*$/),
  names: z.object({ rows: labels, columns: labels }),
  /** The [row, column] indices of the tiles that have no map. */
  empty: z.array(z.tuple([index, index])),
  aspect: z.number().positive(),
  /** The maximum width of a tile, in figure units. */
  maxTileWidth: z.number().positive(),
  scales: z.array(z.object({ kind: z.enum(['map', 'difference']), label: z.string() })),
});

/** Starts a job that adds vector labels and colour bars to the tiles that the window drew, and returns the job's id. */
export function startInspectorFigureExport(
  session: Session,
  { study, path, sheets }: { study: string; path: string; sheets: z.output<typeof imageGridSchema>[] },
): string {
  const project = session.openProject;
  return session.queue.add({ title: 'Export the figure', queueName: 'data' }, async ({ workers }) => {
    const savedStudy = loadSavedStudy(project, study);
    const watermark = buildWatermark(project, savedStudy, (await computeStudyStatus(project, savedStudy)).outOfDate);
    const panels = sheets.map((grid) => ({ ...grid, kind: 'sheet' as const, columns: 12 }));
    const figure: FigureSpec = { name: '', topic: '', title: '', caption: '', legend: [], watermark, panels };
    const serializedPath = workers.createScratchPath();
    await writeFile(serializedPath, serialize(figure));
    await workers.runTask(writeFigureTask, { serializedPath, path });
    return { summary: `Wrote ${path}.`, warnings: [] };
  });
}
