import { readFile, writeFile } from 'node:fs/promises';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { createOutputPath } from '../utils/files.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { deserialize } from '../io/serialization.ts';
import { renderFigures } from './render-figures.ts';
import { ReportPage } from './ReportPage.tsx';
import type { StudyReport } from './study-report.ts';

/** Writes report.html and figures/ into `outputDirectory`, from the serialized report at `serializedPath`. */
export default async function writeReport(
  { serializedPath, outputDirectory }: { serializedPath: string; outputDirectory: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<void> {
  const report = deserialize(await readFile(serializedPath)) as StudyReport;
  const renderedFigures = await renderFigures(report.figures, onProgress);
  for (const [figureIndex, { name }] of report.figures.entries()) {
    for (const format of ['svg', 'png'] as const)
      await writeFile(
        await createOutputPath(outputDirectory, `figures/${name}.${format}`),
        renderedFigures[figureIndex][format],
      );
  }
  const page = renderToStaticMarkup(
    createElement(ReportPage, { report, figureSvgs: renderedFigures.map(({ svg }) => svg) }),
  );
  await writeFile(await createOutputPath(outputDirectory, 'report.html'), `<!doctype html>\n${page}\n`);
}
