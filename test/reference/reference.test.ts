// Checks every field of every reference case, in all JSON files of the reference directory.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { root } from '../helpers/workspace.ts';
import { PROCEDURES } from './procedures.ts';

const directory = resolve(root, process.env.LIKENESS_REFERENCE ?? 'test/reference/statistics');
const files = readdirSync(directory).filter((name) => name.endsWith('.json'));

function expectWithin(actual, expected, tolerance, field = '') {
  if (expected === null) {
    for (const value of [actual].flat()) if (value !== null) expect(value, field).toBeNaN();
  } else if (typeof expected === 'string') expect(String(actual), field).toBe(expected);
  else if (typeof expected === 'number') {
    const defaultTolerance = field === 'p' && tolerance.pRel ? { rel: tolerance.pRel, abs: tolerance.pAbs } : tolerance;
    const { abs = 0, rel = 0 } = tolerance.fields?.[field] ?? defaultTolerance;
    expect(Math.abs(actual - expected), `${field}: ${actual} for ${expected}`).toBeLessThanOrEqual(
      abs + rel * Math.abs(expected),
    );
  } else if ('recomputed' in expected) expectWithin(actual, expected.recomputed, tolerance, field);
  else {
    if (Array.isArray(expected)) expect(actual, field).toHaveLength(expected.length);
    for (const [key, value] of Object.entries(expected))
      expectWithin(actual[key], value, tolerance, Array.isArray(expected) ? field : key);
  }
}

describe.each(files)('%s', (file) => {
  const { procedure, cases, tolerance } = JSON.parse(readFileSync(join(directory, file), 'utf8'));
  test.each(cases)('$name', ({ input, kind, expected }) =>
    expectWithin(PROCEDURES[procedure](input, kind), expected, tolerance),
  );
});
