import { existsSync, globSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { writeExport } from '../../../src/main/services/export/export-directory.ts';
import { hashBytes } from '../../../src/main/utils/digest.ts';
import { writeCsv } from '../../../src/main/io/tables/write-csv.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const job = { signal: new AbortController().signal, update: () => undefined };

function writeFiles(directory: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
}

const readFiles = (directory: string) =>
  Object.fromEntries(
    globSync('**/*.txt', { cwd: directory }).map((path) => [path, readFileSync(join(directory, path), 'utf8')]),
  );

const exportFiles = (directory: string, files: Record<string, string>, { overwrite = false, kind = 'test' } = {}) =>
  writeExport({ directory, overwrite }, { kind }, job, async (stagingDirectory) => {
    writeFiles(stagingDirectory, files);
    return { summary: '', warnings: [] };
  });

test('after any exports and edits, the user’s files are intact and the only other files are the last export’s', async () => {
  const files = fc.dictionary(fc.constantFrom('a.txt', 'b.txt', 'c/d.txt', 'c/e/f.txt'), fc.constantFrom('1', '2'));
  let runCount = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.boolean(), files), { minLength: 3, maxLength: 6 }), async (steps) => {
      const directory = workspace.path(`run-${++runCount}`);
      const userFiles = {};
      let exportedFiles = {};
      for (const [isUser, stepFiles] of steps) {
        const paths = Object.keys(stepFiles);
        if (isUser) {
          Object.assign(userFiles, Object.fromEntries(paths.slice(0, 1).map((path) => [path, 'mine'])));
          writeFiles(directory, userFiles);
        } else if (paths.some((path) => path in userFiles))
          await expect(exportFiles(directory, stepFiles)).rejects.toThrow('--overwrite');
        else await exportFiles(directory, (exportedFiles = stepFiles));
        expect(readFiles(directory)).toEqual({ ...exportedFiles, ...userFiles });
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('an export keeps other kinds of export and the user’s identical files, and names stale files that were edited', async () => {
  const directory = workspace.path('mixed');
  writeFiles(directory, { 'mine.txt': 'same', 'forced.txt': 'mine' });
  await exportFiles(directory, { 'other.txt': '1' }, { kind: 'other' });
  await exportFiles(
    directory,
    { 'mine.txt': 'same', 'forced.txt': '1', 'edited.txt': '1', 'old/stale.txt': '1' },
    { overwrite: true },
  );
  writeFiles(directory, { 'edited.txt': 'mine' });
  const { warnings } = await exportFiles(directory, { 'forced.txt': '2' });
  expect(readFiles(directory)).toEqual({
    'mine.txt': 'same',
    'forced.txt': '2',
    'edited.txt': 'mine',
    'other.txt': '1',
  });
  expect(warnings).toEqual([expect.stringMatching(/have been edited: edited\.txt/)]);
  expect(existsSync(join(directory, 'old'))).toBe(false);
});

test('a failed export changes nothing, and a manifest cannot name a file outside its directory', async () => {
  const directory = workspace.path('failing', 'out');
  await exportFiles(directory, { 'a.txt': '1' });
  const failingExport = writeExport({ directory }, { kind: 'test' }, job, async (stagingDirectory) => {
    writeFiles(stagingDirectory, { 'a.txt': '2' });
    throw new Error('disk full');
  });
  await expect(failingExport).rejects.toThrow('disk full');
  expect(readdirSync(directory).sort()).toEqual(['.likeness-export.json', 'a.txt']);

  const outside = workspace.write('failing/outside.txt', 'mine');
  const manifest = [{ kind: 'test', path: '../outside.txt', digest: hashBytes(Buffer.from('mine')) }];
  writeFiles(directory, { '.likeness-export.json': JSON.stringify(manifest) });
  await exportFiles(directory, { 'b.txt': '1' });
  expect(readFiles(dirname(outside))).toEqual({ 'outside.txt': 'mine', 'out/a.txt': '1', 'out/b.txt': '1' });
});

test('a signed number in a text cell is written as a number, and a formula as text', async () => {
  const numbers = ['-45', '-0.5', '-.5', '-1e-3', '+45', '-45%'];
  const formulas = ['-45+A1', '-A1', '=1', '@A1', '+SUM(A1)', '-', '-1\n=2'];
  const path = workspace.path('cells.csv');
  await writeCsv(
    path,
    ['cell'],
    [...numbers, ...formulas].map((cell) => [cell]),
  );
  expect(readFileSync(path, 'utf8')).toBe(
    `${['cell', ...numbers, ...formulas.map((cell) => `"'${cell}"`)].join('\n')}\n`,
  );
});
