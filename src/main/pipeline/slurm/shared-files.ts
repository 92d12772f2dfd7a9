// The inputs and outputs of steps, in a directory that all nodes share. A file is valid only with its receipt, which is
// written after it, so a killed task or a full disk leaves no partial result.
import { readFileSync, statSync } from 'node:fs';
import { rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { hashBytes, hashFile } from '../../utils/digest.ts';
import { writeFileAtomic } from '../../utils/files.ts';
import type { ExecutionInfo } from '../../jobs/worker-messages.ts';

const receiptSchema = z.object({
  key: z.string(),
  bytes: z.int(),
  digest: z.string(),
  /** The device and engine build. Only a file that a task computed has it. */
  ranOn: z.object({ device: z.string(), engine: z.string() }).optional(),
});

/** @saved Slurm receipt */
type Receipt = z.output<typeof receiptSchema>;

export class SharedFiles {
  private readonly directory: string;

  constructor(directory: string) {
    this.directory = directory;
  }

  /** No value of `key` can give a path outside the directory. */
  getPath(key: string): string {
    return join(this.directory, key.replace(/\W/g, '_'));
  }

  /** Checks the receipt and the file's size, without reading the file. */
  has(key: string): boolean {
    return this.readReceipt(key) !== null;
  }

  /** Checks the file's digest. If it differs, the receipt is removed so that the file is recomputed. */
  async verify(key: string): Promise<Receipt | null> {
    const savedReceipt = this.readReceipt(key);
    if (!savedReceipt || savedReceipt.digest === (await hashFile(this.getPath(key)))) return savedReceipt;
    await rm(`${this.getPath(key)}.json`, { force: true });
    return null;
  }

  /** The file at `getPath(key)` must be complete. */
  async writeReceipt(key: string, executionInfo?: ExecutionInfo): Promise<void> {
    const path = this.getPath(key);
    const newReceipt: Receipt = {
      key,
      bytes: (await stat(path)).size,
      digest: await hashFile(path),
      ranOn: executionInfo,
    };
    await writeFileAtomic(`${path}.json`, (temporaryPath) =>
      writeFile(temporaryPath, JSON.stringify(newReceipt), { flush: true }),
    );
  }

  /** An identical existing file is not rewritten, because a task may be reading it. */
  async put(key: string, bytes: Uint8Array): Promise<void> {
    if (this.readReceipt(key)?.digest === hashBytes(bytes)) return;
    await writeFileAtomic(this.getPath(key), (temporaryPath) => writeFile(temporaryPath, bytes));
    await this.writeReceipt(key);
  }

  private readReceipt(key: string): Receipt | null {
    try {
      const savedReceipt = receiptSchema.parse(JSON.parse(readFileSync(`${this.getPath(key)}.json`, 'utf8')));
      return savedReceipt.key === key && savedReceipt.bytes === statSync(this.getPath(key)).size ? savedReceipt : null;
    } catch (error) {
      // An I/O error must not be mistaken for a missing result.
      const { code = 'ENOENT' } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT') return null;
      throw error;
    }
  }
}
