// All the images are simulated.
import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { FINGERPRINT_SIZE, groupNearDuplicates } from '../../../src/main/stimuli/near-duplicates.ts';
import { DuplicateGroups } from '../../../src/main/recipes/shared/duplicates.ts';
import { buildStudyDesign } from '../../../src/main/recipes/guided-focus/design.ts';
import { LeakageGuard } from '../../../src/main/recipes/shared/leakage-guard.ts';
import { parseStudy } from '../../../src/main/recipes/registry.ts';
import { splitRunRows } from '../../../src/main/steps/training/run-rows.ts';
import { DisjointSets } from '../../../src/main/utils/disjoint-sets.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

const random = createSeededRandom('fingerprints');

/** Returns random grey levels in blocks of 4 x 4 pixels. */
function createFingerprint() {
  const blocks = range(64).map(() => 40 + random.below(176));
  return new Uint8Array(FINGERPRINT_SIZE ** 2).map((_, pixel) => blocks[(pixel >> 7) * 8 + ((pixel & 31) >> 2)]);
}

/** Returns a low-contrast, noisy copy at a distance of about 0.025, which is half the threshold. */
function createCopy(original: Uint8Array, isMirrored: boolean) {
  return original.map((_, pixel) => 0.8 * original[isMirrored ? pixel ^ 31 : pixel] + 20 + random.uniform(-16, 16));
}

/** Asserts that every copy is found. Returns the number of candidate pairs, each of which takes two lookups. */
async function searchWithCopies(originalCount: number) {
  const originals = range(originalCount).map(createFingerprint);
  const fingerprints = [...originals, ...originals.map((original, index) => createCopy(original, index % 2 === 1))];
  const { findRoot } = DisjointSets.prototype;
  let lookupCount = 0;
  DisjointSets.prototype.findRoot = function (index) {
    lookupCount++;
    return findRoot.call(this, index);
  };
  try {
    expect(await groupNearDuplicates(fingerprints)).toEqual([...originals.keys(), ...originals.keys()]);
  } finally {
    DisjointSets.prototype.findRoot = findRoot;
  }
  return lookupCount / 2;
}

test('every copy is found, and four times the images take four times the comparisons', async () => {
  const pairCount = await searchWithCopies(520);
  expect(pairCount).toBeGreaterThan(1040);
  expect((await searchWithCopies(4 * 520)) / pairCount).toBeLessThan(4.5);
});

test('identical images that fill many leaves are one group, and uniform images are no duplicates', async () => {
  const fingerprints = new Array(1100).fill(createFingerprint());
  expect(new Set(await groupNearDuplicates(fingerprints))).toEqual(new Set([0]));
  const uniform = new Uint8Array(FINGERPRINT_SIZE ** 2).fill(128);
  expect(await groupNearDuplicates([uniform, uniform])).toEqual([0, 1]);
  expect(await groupNearDuplicates([])).toEqual([]);
});

test('no group of duplicates spans the training, validation and test sets, for any identities, split values and image sets', async () => {
  const imageArbitrary = fc.record({
    group: fc.nat(70),
    person: fc.nat(200),
    split: fc.constantFrom(null, null, null, null, 'test', 'fine-tuning'),
  });
  const checkSplits = async (samples, hasIdentities: boolean, hasTrainingSet: boolean, seed: number) => {
    const images = samples.map(({ group, person, split }, index) => ({
      set: hasTrainingSet && index % 4 > 0 ? 'training' : 'stimuli',
      path: `${index}.png`,
      digest: `digest ${index}`,
      category: `category ${group % 2}`,
      split,
      metadata: hasIdentities ? { person: `p${person}` } : {},
      excluded: null,
      group,
    }));
    const guard = new LeakageGuard(
      new DuplicateGroups(new Map(images.map(({ digest, group }) => [digest, `${group}`]))),
    );
    const study = parseStudy({ recipe: 'guided-focus', seed, trainingSet: hasTrainingSet ? 'training' : null });
    const design = await buildStudyDesign(
      study,
      images,
      () => true,
      () => false,
      async () => guard,
    );
    const labels = design.fineTuning.map(({ group }) => group % 2);
    const { trainingRows, validationRows } = splitRunRows({ ...study, ...design, labels, mix: 0 }, 1);
    const sets = [
      design.test,
      ...[trainingRows, validationRows].map((rows) => rows.map((row) => design.fineTuning[row])),
    ];
    const groupsBySet = sets.map((set) => new Set(set.map(({ group }) => group)));
    expect(groupsBySet.map(({ size }) => size)).not.toContain(0);
    const groups = groupsBySet.flatMap((set) => [...set]);
    expect(new Set(groups).size).toBe(groups.length);
  };
  const samples = fc.array(imageArbitrary, { minLength: 80, maxLength: 100 });
  await fc.assert(fc.asyncProperty(samples, fc.boolean(), fc.boolean(), fc.nat(), checkSplits), {
    ...PROPERTY_TEST_OPTIONS,
    numRuns: 40,
  });
});
