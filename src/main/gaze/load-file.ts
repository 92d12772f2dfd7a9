// Detects a file's format, reads it into gaze streams, and selects the mapping that applies to it.
import { createFileError } from '../utils/errors.ts';
import { checkFileSize, LIMITS } from '../utils/limits.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { readFileHead } from '../io/byte-stream.ts';
import { findHeader } from '../io/tables/header.ts';
import { readHeadText } from '../io/tables/stream-rows.ts';
import { listHeaderCandidates } from '../io/tables/text-table.ts';
import { fillFixationDurations, type AssumedDuration } from './fixation-durations.ts';
import {
  getTableLayout,
  getTrackerLayout,
  selectTableSettings,
  selectTrackerSettings,
  TABLE_FAMILY,
  type FileLayout,
  type ImportSettings,
  type SettingsSelection,
} from './import-settings.ts';
import { removeLostGazeCodes } from './lost-gaze.ts';
import type { GazeMapping } from './mapping.ts';
import { GAZE_FORMATS, UNSUPPORTED_FORMATS, TABLE_FORMAT, type GazeFormat } from './readers/index.ts';
import { getColumnSpecs } from './readers/table-columns.ts';
import type { TrackerFile } from './recording.ts';
import { moveOriginToTopLeft } from './screen-origin.ts';
import { addMessageFile } from './trials/find-trials.ts';
import { findSidecarTable } from './trials/trial-list.ts';

export interface GazeFileRequest {
  file: string;
  /** The mapping for this import. By default, the first of `saved` that matches the file's layout applies. */
  mapping?: GazeMapping;
  saved?: ImportSettings[];
}

export interface DetectedFormat {
  format: GazeFormat;
  mapping: GazeMapping;
  selection: SettingsSelection;
  /** The header row, if the format is a plain table. */
  header: string[];
}

export interface LoadedGazeFile extends DetectedFormat {
  data: TrackerFile;
  layout: FileLayout;
  assumedDuration?: AssumedDuration;
}

/** A plain table's settings are selected here, by its header. A tracker's are selected once its content is known. */
export async function detectFormat({ file, mapping, saved = [] }: GazeFileRequest): Promise<DetectedFormat> {
  await checkFileSize(file, LIMITS.recordingTextBytes);
  const bytes = await readFileHead(file);
  // Binary formats start with an ASCII signature, which encoding detection could corrupt.
  const head = /^(SR_RESEARCH|0 {7}|.BIOSEMI)/s.test(bytes.toString('latin1', 0, 11))
    ? bytes.toString('latin1', 0, 100)
    : await readHeadText(file, bytes);
  const detected =
    GAZE_FORMATS.find(({ signature, fileName }) => signature.test(head) && (fileName?.test(file) ?? true)) ??
    TABLE_FORMAT;
  let candidates: string[][] | undefined;
  const getHeader = (tableMapping: GazeMapping): string[] => {
    candidates ??= listHeaderCandidates(head);
    const specs = Object.values(getColumnSpecs(tableMapping));
    return (
      candidates.at(
        findHeader(
          candidates.map((cells) => [cells]),
          specs,
        ).candidateIndex,
      ) ?? []
    );
  };
  // A mapping that names columns selects the table reader, even for a table that a tracker wrote.
  const tableSettings = saved.filter(
    (settings) =>
      settings.layouts.some(({ family }) => family === TABLE_FAMILY) &&
      (detected === TABLE_FORMAT || settings.mapping.columns),
  );
  const selection = mapping ? {} : selectTableSettings(tableSettings, file, getHeader);
  const applied = mapping ?? selection.settings?.mapping ?? {};
  if (detected !== TABLE_FORMAT && !applied.columns)
    return { format: detected, mapping: applied, selection: {}, header: [] };
  const unsupported = UNSUPPORTED_FORMATS.find(([signature]) => signature.test(head));
  if (unsupported) throw createFileError(file, unsupported[1]);
  return { format: TABLE_FORMAT, mapping: applied, selection, header: getHeader(applied) };
}

/** Returns the file's streams with the origin at the top left, lost gaze missing, and a duration for every fixation. */
export async function loadGazeFile(
  request: GazeFileRequest,
  detectedFormat: DetectedFormat,
  onProgress: ProgressCallback,
): Promise<LoadedGazeFile> {
  const { file, saved = [] } = request;
  const { format, header } = detectedFormat;
  let { mapping, selection } = detectedFormat;
  const data = await (await format.load()).default(file, onProgress, mapping);
  await addMessageFile(file, data);
  const layout = format === TABLE_FORMAT ? getTableLayout(header) : getTrackerLayout(format.family, data);
  if (format !== TABLE_FORMAT && !request.mapping && saved.length > 0) {
    selection = selectTrackerSettings(
      saved,
      file,
      layout,
      data,
      (await findSidecarTable(file, 'trials')) !== undefined,
    );
    mapping = selection.settings?.mapping ?? {};
  }
  data.notes = [
    ...(selection.note ? [selection.note] : []),
    ...(data.notes ?? []),
    ...(format.marksLostGaze ? [] : removeLostGazeCodes(data.streams, mapping)),
    ...data.streams.flatMap((stream) => moveOriginToTopLeft(file, stream, mapping)),
  ];
  const { assumedDuration, warnings } = fillFixationDurations(data.streams, mapping);
  data.warnings.push(...warnings);
  return { format, header, mapping, selection, data, layout, assumedDuration };
}
