import { readFile } from 'node:fs/promises';
import { describeError, createFileError, type LineNumber } from '../../utils/errors.ts';
import { checkFileSize, LIMITS } from '../../utils/limits.ts';

/** This is added for each ZIP entry, so that a very large number of empty entries also exceeds the limit. */
const ENTRY_OVERHEAD_BYTES = 4096;

export interface Worksheet {
  name: string;
  rows: string[][];
}

export function isWorkbook(bytes: Buffer): boolean {
  return bytes.toString('latin1', 0, 4) === 'PK\x03\x04';
}

async function parseWorkbook(bytes: Uint8Array<ArrayBuffer>): Promise<{ sheet: string; data: unknown[][] }[]> {
  // The package's streaming reader for Node hangs on some corrupt files.
  const [{ unzipSync }, { default: readWorkbook }] = await Promise.all([
    import('fflate'),
    import('read-excel-file/universal'),
  ]);
  let decompressedBytes = 0;
  const checkEntrySize = ({ originalSize }: { originalSize: number }): boolean => {
    decompressedBytes += originalSize + ENTRY_OVERHEAD_BYTES;
    if (decompressedBytes > LIMITS.spreadsheetUnpackedBytes)
      throw new Error(`it decompresses to more than ${LIMITS.spreadsheetUnpackedBytes / 1e6} MB, which is the limit`);
    return false;
  };
  unzipSync(bytes, { filter: checkEntrySize });
  return readWorkbook(bytes.buffer);
}

/** Reads every sheet of an .xlsx file as rows of text. */
export async function readSheets(file: string): Promise<Worksheet[]> {
  await checkFileSize(file, LIMITS.spreadsheetBytes);
  const workbook = await parseWorkbook(new Uint8Array(await readFile(file))).catch((error: unknown) => {
    throw createFileError(file, `this is not a readable .xlsx workbook (${describeError(error)}).`);
  });
  const formatCell = (cell: unknown): string =>
    cell instanceof Date ? cell.toISOString() : String((cell as string | number | boolean | null) ?? '');
  return workbook.map(({ sheet, data }) => ({ name: sheet, rows: data.map((cells) => cells.map(formatCell)) }));
}

/** Returns the line number of `rowIndex`, with the sheet's name if the workbook has several sheets. */
export function formatSheetLine(sheets: Worksheet[], { name }: Worksheet, rowIndex: number): LineNumber {
  return sheets.length > 1 ? `${rowIndex + 1} of sheet "${name}"` : rowIndex + 1;
}
