// Import settings are a saved mapping with a name. They are applied automatically only to files of the layouts they were used for.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { uniq } from 'es-toolkit';
import { hashValue } from '../utils/digest.ts';
import { quoteName, formatTruncatedList } from '../../shared/format.ts';
import { getColumnKey } from '../io/tables/header.ts';
import { listVariables } from './mapping-fields.ts';
import type { GazeMapping } from './mapping.ts';
import { isDefaultColumnName } from './readers/table-columns.ts';
import type { TrackerFile } from './recording.ts';
import { hasImagePlacements } from './trials/find-trials.ts';
import { resolveScreen } from './trials/screen.ts';
import { hasMessage, findTrialIntervals, applyMessageOffset } from './trials/intervals.ts';
import { resolveTrialList } from './trials/trial-list.ts';

/** Saved in the project, and compared by value: the wording of `description` is part of the file format. */
export interface FileLayout {
  family: string;
  /** Null for a mapping from project formats 1 to 4, which saved only the family. */
  description: string | null;
}

/** @saved settings.mappings */
export interface ImportSettings {
  name: string;
  /** Whether the user gave the name. Such settings are replaced only by name. */
  isNamed: boolean;
  layouts: FileLayout[];
  mapping: GazeMapping;
}

export interface SettingsSelection {
  settings?: ImportSettings;
  /** Names the settings of the file's family that were not applied. */
  note?: string;
}

export const TABLE_FAMILY = 'Table';

export function getTableLayout(header: string[]): FileLayout {
  return {
    family: TABLE_FAMILY,
    description: `columns ${uniq(header.map(getColumnKey)).filter(Boolean).sort().join(', ')}`,
  };
}

export function getTrackerLayout(family: string, data: TrackerFile): FileLayout {
  const screen = data.streams.length > 0 ? resolveScreen(data.streams[0], {}).tracked : null;
  const size = screen ? `screen ${screen.width} x ${screen.height}` : 'no screen size';
  return { family, description: `${size}, ${hasImagePlacements(data) ? 'with' : 'without'} image positions` };
}

export const isEmptyMapping = (mapping: GazeMapping): boolean => Object.keys(mapping).length === 0;

const isSameLayout = (a: FileLayout, b: FileLayout): boolean =>
  a.family === b.family && a.description === b.description;

function hasLayout({ layouts }: ImportSettings, layout: FileLayout): boolean {
  return layouts.some((saved) => isSameLayout(saved, layout));
}

/** Returns the messages and variables that a file must have for `mapping`. They distinguish one experiment from another. */
function listMarkers(mapping: GazeMapping): string[] {
  return [mapping.onsetMessage, mapping.offsetMessage, mapping.trialList, ...listVariables(mapping)].flatMap(
    (marker) => marker?.toLowerCase() ?? [],
  );
}

/** An untrusted project must not make Likeness contact another computer, so a UNC path (\\server) is never accessed. */
function hasTrialList(file: string, trialList: string): boolean {
  return !/^[\\/]{2}/.test(trialList) && existsSync(resolveTrialList(file, trialList));
}

function formatNote(skipped: ImportSettings[], reason: string): string | undefined {
  const names = skipped.filter(({ mapping }) => !isEmptyMapping(mapping)).map(({ name }) => quoteName(name));
  if (names.length === 0) return undefined;
  return `the saved import settings ${formatTruncatedList(names, 3)} were not applied, because ${reason}. To apply them, choose them in the import dialog or with --settings.`;
}

/** `saved` is ordered from the most recently used. Settings that name messages or variables come before those that name none. */
function selectSettings(
  saved: ImportSettings[],
  family: string,
  isMatch: (settings: ImportSettings) => boolean,
): SettingsSelection {
  const candidates = saved.filter(({ layouts }) => layouts.some((layout) => layout.family === family));
  const matching = candidates.filter(isMatch);
  const settings = matching.find(({ mapping }) => listMarkers(mapping).length > 0) ?? matching.at(0);
  return settings ? { settings } : { note: formatNote(candidates, 'they were saved for files of another layout') };
}

/** A header of only default column names means image pixels, and a name that ends in "ms" means milliseconds. */
function contradictsHeader(
  { coordinates = 'image', placement, timeUnit = 'ms' }: GazeMapping,
  header: string[],
): boolean {
  const defaultNames = header.filter(isDefaultColumnName);
  const isDefaultHeader = defaultNames.length === header.filter(Boolean).length;
  return (
    (isDefaultHeader && (coordinates !== 'image' || placement !== undefined)) ||
    (timeUnit !== 'ms' && defaultNames.some((name) => getColumnKey(name).endsWith('ms')))
  );
}

/** `getHeader` returns the table's header row as it is found under a mapping's column names. */
export function selectTableSettings(
  saved: ImportSettings[],
  file: string,
  getHeader: (mapping: GazeMapping) => string[],
): SettingsSelection {
  const isMatch = (settings: ImportSettings): boolean => {
    const { mapping } = settings;
    const header = getHeader(mapping);
    if (mapping.trialList && !hasTrialList(file, mapping.trialList)) return false;
    if (hasLayout(settings, getTableLayout(header))) return true;
    // With no saved layout, only the columns that the mapping names can identify its tables.
    const names = [...Object.values(mapping.columns ?? {}), ...listVariables(mapping)];
    return (
      hasLayout(settings, { family: TABLE_FAMILY, description: null }) &&
      names.length > 0 &&
      names.every((name) => header.map(getColumnKey).includes(getColumnKey(name)))
    );
  };
  const contradicting = saved.filter(
    (settings) => contradictsHeader(settings.mapping, getHeader(settings.mapping)) && isMatch(settings),
  );
  if (contradicting.length === 0) return selectSettings(saved, TABLE_FAMILY, isMatch);
  return { note: formatNote(contradicting, 'its default column names mean image pixels and milliseconds') };
}

function hasMarkers({ streams }: TrackerFile, mapping: GazeMapping): boolean {
  if (![mapping.onsetMessage, mapping.offsetMessage].every((prefix) => !prefix || hasMessage(streams, prefix)))
    return false;
  const missing = new Set(listVariables(mapping).map((name) => name.toLowerCase()));
  for (const stream of streams) {
    if (missing.size === 0) break;
    for (const { variables } of findTrialIntervals(
      stream,
      stream.intervals ? stream.messages : stream.messages.map(applyMessageOffset),
      mapping,
    ))
      for (const name of Object.keys(variables)) missing.delete(name.toLowerCase());
  }
  return missing.size === 0;
}

/** `hasDefaultTrialList` says whether a list beside the recording may supply the mapping's variables. */
export function selectTrackerSettings(
  saved: ImportSettings[],
  file: string,
  layout: FileLayout,
  data: TrackerFile,
  hasDefaultTrialList: boolean,
): SettingsSelection {
  return selectSettings(saved, layout.family, (settings) => {
    if (!hasLayout(settings, layout) && !hasLayout(settings, { ...layout, description: null })) return false;
    const mapping = { ...data.conventions, ...settings.mapping };
    if (mapping.trialList) return hasTrialList(file, mapping.trialList);
    const { onsetMessage, offsetMessage } = mapping;
    return hasMarkers(data, hasDefaultTrialList ? { onsetMessage, offsetMessage } : mapping);
  });
}

export function findSettings(saved: ImportSettings[], name: string): ImportSettings | undefined {
  return saved.find((settings) => settings.name.toLowerCase() === name.toLowerCase());
}

export function createUniqueName(saved: ImportSettings[], base: string): string {
  let name = base;
  for (let suffix = 2; findSettings(saved, name); suffix++) name = `${base} (${suffix})`;
  return name;
}

/**
 * Returns `saved` with `mapping` first, as the settings for the files' layouts. Without a `name`, it joins settings
 * with an equal mapping, or else replaces the unnamed settings of the same layouts, messages and variables.
 */
export function addSettings(
  saved: ImportSettings[],
  mapping: GazeMapping,
  files: { file: string; layout: FileLayout }[],
  name?: string,
): ImportSettings[] {
  const layouts = files.map(({ layout }) => layout);
  const hasEqualMapping = (settings: ImportSettings): boolean => hashValue(settings.mapping) === hashValue(mapping);
  const isEarlierVersion = (settings: ImportSettings): boolean =>
    !settings.isNamed &&
    !isEmptyMapping(mapping) &&
    settings.layouts.every((layout) => layouts.some((other) => isSameLayout(layout, other))) &&
    listMarkers(settings.mapping).join('\0') === listMarkers(mapping).join('\0');
  const replaced =
    name === undefined ? (saved.find(hasEqualMapping) ?? saved.find(isEarlierVersion)) : findSettings(saved, name);
  const allLayouts = [...layouts, ...(replaced && hasEqualMapping(replaced) ? replaced.layouts : [])];
  const defaultName = isEmptyMapping(mapping) ? 'As the file says' : `${layouts[0].family}, ${basename(files[0].file)}`;
  const settings = {
    name: replaced?.name ?? name ?? createUniqueName(saved, defaultName),
    isNamed: name !== undefined || replaced?.isNamed === true,
    layouts: allLayouts.filter(
      (layout, index) => allLayouts.findIndex((other) => isSameLayout(layout, other)) === index,
    ),
    mapping,
  };
  return [settings, ...saved.filter((other) => other !== replaced)];
}
