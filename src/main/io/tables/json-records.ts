// JSON files that hold one object per row, as jsPsych saves its trials.
import { describeError, createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';

export type JsonRecord = Record<string, unknown>;

export function isJsonRecord(value: unknown): value is JsonRecord {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns whether `text` starts with a JSON object or an array of objects. */
export function isJsonText(text: string): boolean {
  return /^\s*(\[\s*)*\{\s*"/.test(text);
}

/** Parses one JSON document, or one document per line (JSON Lines, and JATOS's export of several results). */
function parseDocuments(file: string, text: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch (error) {
    try {
      return text.split(/[\r\n]+/).flatMap((line) => (line.trim() === '' ? [] : [JSON.parse(line) as unknown]));
    } catch {
      throw createFileError(file, `this is not valid JSON (${describeError(error)}).`);
    }
  }
}

/** Returns the objects of `text` in order. A serialized jsPsych DataCollection keeps them under "trials". */
export function parseJsonRecords(file: string, text: string): JsonRecord[] {
  const values = parseDocuments(file, text)
    .flat(2)
    .flatMap((value) => (isJsonRecord(value) && Array.isArray(value.trials) ? (value.trials as unknown[]) : [value]));
  if (values.every(isJsonRecord)) return values;
  const index = values.findIndex((value) => !isJsonRecord(value));
  throw createFileError(file, `a JSON table must be an array of objects, but element ${index + 1} is not an object.`);
}

/** Formats a value as jsPsych's CSV export does: arrays and objects stay JSON. */
function formatCell(value: unknown): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Returns a header row with every key of any record, followed by one row of text per record. */
export function parseJsonRows(file: string, text: string): string[][] {
  const records = parseJsonRecords(file, text);
  const header = [...new Set(records.flatMap((record) => Object.keys(record)))];
  if (records.length * header.length > LIMITS.jsonTableCells)
    throw createFileError(
      file,
      `its ${records.length} objects and ${header.length} keys exceed the limit of ${LIMITS.jsonTableCells / 1e6} million cells. Split it into several files.`,
    );
  const rows = records.map((record) =>
    header.map((key) => (Object.hasOwn(record, key) ? formatCell(record[key]) : '')),
  );
  return [header, ...rows];
}
