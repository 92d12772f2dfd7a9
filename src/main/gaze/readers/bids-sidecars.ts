import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '../../utils/limits.ts';
import { readJson } from '../../io/text.ts';

const makeOptional = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);
const unitsSchema = makeOptional(z.object({ Units: z.string() }));

const sidecarSchema = z.object({
  Columns: makeOptional(z.array(z.string())),
  PhysioType: makeOptional(z.string()),
  OnsetSource: makeOptional(z.string()),
  RecordedEye: makeOptional(z.string()),
  SampleCoordinateSystem: makeOptional(z.string()),
  SamplingFrequency: makeOptional(z.number().positive()),
  StartTime: makeOptional(z.number()),
  AverageCalibrationError: makeOptional(z.number()),
  timestamp: unitsSchema,
  x_coordinate: unitsSchema,
  StimulusPresentation: makeOptional(
    z.object({
      ScreenResolution: makeOptional(z.array(z.number())),
      ScreenSize: makeOptional(z.array(z.number())),
      ScreenDistance: makeOptional(z.number()),
      ScreenOrigin: makeOptional(z.array(z.string())),
    }),
  ),
});

export type BidsSidecar = z.output<typeof sidecarSchema>;

/** The levels are the data set's root, the subject, the session and the modality. */
const MAX_DIRECTORY_LEVELS = 4;

/** Merges the JSON files that apply to `tableFile`: those in or above its directory whose name parts it shares. The nearest takes precedence. */
export async function readSidecar(tableFile: string): Promise<BidsSidecar> {
  const parts = basename(tableFile)
    .replace(/\.tsv(\.gz)?$/i, '')
    .split('_');
  const directories = [dirname(tableFile)];
  while (directories.length < MAX_DIRECTORY_LEVELS && !existsSync(join(directories[0], 'dataset_description.json')))
    directories.unshift(dirname(directories[0]));
  if (!existsSync(join(directories[0], 'dataset_description.json'))) directories.splice(0, directories.length - 1);

  const merged = {};
  for (const directory of directories) {
    const isApplicable = (name: string): boolean =>
      name.endsWith(`${parts.at(-1) ?? ''}.json`) &&
      name
        .slice(0, -5)
        .split('_')
        .every((part) => parts.includes(part));
    for (const name of (await readdir(directory)).filter(isApplicable).sort((a, b) => a.length - b.length))
      Object.assign(merged, await readJson(join(directory, name), LIMITS.settingsBytes));
  }
  return sidecarSchema.parse(merged);
}
