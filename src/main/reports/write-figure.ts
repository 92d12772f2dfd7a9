import { readFile, writeFile } from 'node:fs/promises';
import type { FigureSpec } from '../../shared/figures/spec.ts';
import { writeFileAtomic } from '../utils/files.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { deserialize } from '../io/serialization.ts';
import { renderFigures } from './render-figures.ts';

/** Writes the serialized figure as SVG if `path` ends in .svg, and otherwise as PNG. */
export default async function writeFigure(
  { serializedPath, path }: { serializedPath: string; path: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<void> {
  const [{ svg, png }] = await renderFigures([deserialize(await readFile(serializedPath)) as FigureSpec], onProgress);
  await writeFileAtomic(path, (temporaryPath) => writeFile(temporaryPath, /\.svg$/i.test(path) ? svg : png));
}
