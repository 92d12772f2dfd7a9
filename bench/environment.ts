import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import Papa from 'papaparse';
import { MALLOC_SETTINGS } from '../src/main/engine/environment.ts';

export const root = resolve(import.meta.dirname, '..');
export const dataDirectory = resolve(root, process.env.LIKENESS_DATA ?? '../shared/data');

/** Peers run with Likeness's allocator settings, and NumPy selects its BLAS kernels itself. */
export const PYTHON_ENVIRONMENT = {
  GLIBC_TUNABLES: MALLOC_SETTINGS,
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
};

export const toOptionArguments = (values: object): string[] =>
  Object.entries(values).flatMap(([key, value]) => ['--option', `${key}=${JSON.stringify(value)}`]);

export const readCsvRows = (...path: string[]): Record<string, string>[] =>
  Papa.parse<Record<string, string>>(readFileSync(join(...path), 'utf8'), { header: true, skipEmptyLines: true }).data;
