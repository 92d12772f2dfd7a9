// Reads an SQLite file's pages directly, as sqlite.org/fileformat.html describes them. SQLite itself stops reading a table
// at its first corrupt page, and rejects the file if its beginning or its end is missing.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { range } from 'es-toolkit';
import { LIMITS } from '../../utils/limits.ts';

export type SqliteValue = null | number | string | Buffer;

export interface RawRow {
  rowid: number;
  values: SqliteValue[];
}

const PAGE_KINDS = { indexBranch: 2, tableBranch: 5, indexLeaf: 10, tableLeaf: 13 };
const FILE_HEADER_BYTES = 100;
const DEFAULT_PAGE_BYTES = 4096;
const MAX_ROW_BYTES = 2.5 * LIMITS.imageBytes;
const INTEGER_BYTES = [0, 1, 2, 3, 4, 6, 8];

function readVarint(bytes: Buffer, start: number): [value: number, end: number] {
  let value = 0;
  for (let offset = start; offset < start + 8; offset++) {
    const byte = bytes.readUInt8(offset);
    value = value * 128 + (byte & 127);
    if (byte < 128) return [value, offset + 1];
  }
  return [value * 256 + bytes.readUInt8(start + 8), start + 9];
}

function decodeValue(serialType: number, bytes: Buffer): SqliteValue {
  if (serialType >= 12) return serialType % 2 === 0 ? bytes : bytes.toString();
  if (serialType === 0) return null;
  if (serialType < 6) return bytes.readIntBE(0, bytes.length);
  if (serialType === 6) return Number(bytes.readBigInt64BE());
  return serialType === 7 ? bytes.readDoubleBE() : serialType - 8;
}

function decodeRecord(record: Buffer): SqliteValue[] {
  const [headerEnd, firstTypeOffset] = readVarint(record, 0);
  const values: SqliteValue[] = [];
  let bodyOffset = headerEnd;
  for (let offset = firstTypeOffset; offset < headerEnd && values.length < 100;) {
    const [serialType, nextOffset] = readVarint(record, offset);
    const size =
      serialType >= 12 ? Math.floor((serialType - 12) / 2) : serialType === 7 ? 8 : (INTEGER_BYTES.at(serialType) ?? 0);
    values.push(decodeValue(serialType, record.subarray(bodyOffset, (bodyOffset += size))));
    offset = nextOffset;
  }
  if (bodyOffset !== record.length)
    throw new RangeError(`The record's values occupy ${bodyOffset} of its ${record.length} bytes.`);
  return values;
}

export class PageReader {
  readonly pageCount: number;
  /** Null if the file does not begin with an SQLite header. */
  readonly header: { applicationId: number; version: number } | null;
  private readonly descriptor: number;
  private readonly pageBytes: number;
  /** The row that owns each overflow page. One owner per page ends cycles, and keeps a small file from expanding into a huge one. */
  private readonly overflowOwners = new Map<number, string>();

  constructor(path: string) {
    this.descriptor = openSync(path, 'r');
    const headerBytes = this.readBytes(0, FILE_HEADER_BYTES);
    const isDatabase = headerBytes.toString('latin1', 0, 16) === 'SQLite format 3\0';
    const declaredPageBytes = headerBytes.readUInt16BE(16) === 1 ? 65536 : headerBytes.readUInt16BE(16);
    this.header = isDatabase
      ? { version: headerBytes.readInt32BE(60), applicationId: headerBytes.readInt32BE(68) }
      : null;
    this.pageBytes =
      isDatabase && declaredPageBytes >= 512 && Number.isInteger(Math.log2(declaredPageBytes))
        ? declaredPageBytes
        : DEFAULT_PAGE_BYTES;
    this.pageCount = Math.floor(fstatSync(this.descriptor).size / this.pageBytes);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  /** Returns the numbers of the pages that hold rows. Likeness zeroes a page when it frees it, so they hold no deleted rows. */
  findTableLeaves(): number[] {
    return range(this.pageCount)
      .map((index) => index + 1)
      .filter((pageNumber) => this.parsePage(pageNumber)?.kind === PAGE_KINDS.tableLeaf);
  }

  /** Returns the leaf pages that are reachable from `root`, and the tree's entry count. `isIntact` is false if any page is corrupt. */
  traverseTree(root: number): { leaves: number[]; entryCount: number; isIntact: boolean } {
    const tree = { leaves: [] as number[], entryCount: 0, isIntact: true };
    const visitedPages = new Set([root]);
    for (const pageNumber of visitedPages) {
      const page = this.parsePage(pageNumber);
      tree.isIntact &&= page !== null;
      if (!page) continue;
      if (page.kind !== PAGE_KINDS.tableBranch) tree.entryCount += page.cells.length;
      if (page.kind === PAGE_KINDS.tableLeaf) tree.leaves.push(pageNumber);
      for (const child of page.children) visitedPages.add(child);
    }
    return tree;
  }

  /** Yields the rows of a leaf page, with null for each row that cannot be read. */
  *readRows(pageNumber: number): Generator<RawRow | null> {
    const page = this.parsePage(pageNumber);
    for (const cell of page?.cells ?? []) {
      let row: RawRow | null = null;
      try {
        if (page) row = this.readRow(page.bytes, cell, `${pageNumber} ${cell}`);
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
      yield row;
    }
  }

  private readBytes(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    try {
      readSync(this.descriptor, bytes, 0, length, position);
    } catch (error) {
      // A bad sector reads as zeros.
      if ((error as NodeJS.ErrnoException).code !== 'EIO') throw error;
    }
    return bytes;
  }

  private readPage(pageNumber: number): Buffer | null {
    return pageNumber >= 1 && pageNumber <= this.pageCount
      ? this.readBytes((pageNumber - 1) * this.pageBytes, this.pageBytes)
      : null;
  }

  private parsePage(pageNumber: number): { bytes: Buffer; kind: number; cells: number[]; children: number[] } | null {
    const bytes = this.readPage(pageNumber);
    const start = pageNumber === 1 ? FILE_HEADER_BYTES : 0;
    if (!bytes || !Object.values(PAGE_KINDS).includes(bytes[start])) return null;
    const kind = bytes[start];
    const isBranch = kind === PAGE_KINDS.indexBranch || kind === PAGE_KINDS.tableBranch;
    const cellCount = bytes.readUInt16BE(start + 3);
    const pointerOffset = start + (isBranch ? 12 : 8);
    if (pointerOffset + 2 * cellCount > this.pageBytes) return null;
    const cells = range(cellCount).map((cell) => bytes.readUInt16BE(pointerOffset + 2 * cell));
    const readChildPageNumber = (cell: number): number => (cell + 4 <= this.pageBytes ? bytes.readUInt32BE(cell) : 0);
    return { bytes, kind, cells, children: isBranch ? [...cells, start + 8].map(readChildPageNumber) : [] };
  }

  private readRow(page: Buffer, cell: number, owner: string): RawRow | null {
    const [length, nextOffset] = readVarint(page, cell);
    const [rowid, start] = readVarint(page, nextOffset);
    if (length > MAX_ROW_BYTES) return null;
    const maxLocalBytes = this.pageBytes - 35;
    const minLocalBytes = Math.floor(((this.pageBytes - 12) * 32) / 255) - 23;
    const candidateLocalBytes = minLocalBytes + ((length - minLocalBytes) % (this.pageBytes - 4));
    const localBytes =
      length <= maxLocalBytes ? length : candidateLocalBytes <= maxLocalBytes ? candidateLocalBytes : minLocalBytes;
    const parts = [page.subarray(start, start + localBytes)];
    const visited = new Set<number>();
    let pageNumber = localBytes < length ? page.readUInt32BE(start + localBytes) : 0;
    for (let remainingBytes = length - localBytes; remainingBytes > 0; remainingBytes -= this.pageBytes - 4) {
      const overflow = this.readPage(pageNumber);
      if (!overflow || visited.has(pageNumber) || (this.overflowOwners.get(pageNumber) ?? owner) !== owner) return null;
      visited.add(pageNumber);
      this.overflowOwners.set(pageNumber, owner);
      parts.push(overflow.subarray(4, 4 + remainingBytes));
      pageNumber = overflow.readUInt32BE(0);
    }
    const record = Buffer.concat(parts);
    return record.length === length ? { rowid, values: decodeRecord(record) } : null;
  }
}
