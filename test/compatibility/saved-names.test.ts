import { difference } from 'es-toolkit';
import { expect, test } from 'vitest';
import { listSavedNames, readSavedNames } from '../../scripts/list-saved-names.ts';

test('every saved name is still declared in the source', () => {
  const declaredNames = listSavedNames();
  const listedNames = readSavedNames();
  const missingNames = Object.entries(listedNames).flatMap(([path, names]) =>
    difference(names, declaredNames[path] ?? []).map((name) => `${path}: ${name}`),
  );
  expect(listedNames['step.baselines.output']).toContain('splitHalf');
  expect(missingNames, 'see "Saved names" in docs/development.md').toEqual([]);
});
