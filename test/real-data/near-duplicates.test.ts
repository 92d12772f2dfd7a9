import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openImage, createThumbnail } from '../../src/main/stimuli/decode.ts';
import { computeFingerprint } from '../../src/main/stimuli/fingerprint.ts';
import { groupNearDuplicates } from '../../src/main/stimuli/near-duplicates.ts';
import { getDataPath } from '../helpers/data.ts';

const fingerprintFile = async (bytes: Uint8Array) => computeFingerprint(await createThumbnail(openImage(bytes)));

test.each([
  ['osie-240', 'images/*/*'],
  ['object-categorisation', 'edge/images/*/*'],
  ['london-faces', 'images/{neutral,smiling}/*.jpg'],
])(
  'in %s, a downscaled, faded or mirrored copy of every image is detected, with no false positive',
  async (set, pattern) => {
    const originals = [];
    const copies = [];
    for (const [index, file] of globSync(`${getDataPath(set)}/${pattern}`)
      .sort()
      .entries()) {
      const bytes = readFileSync(file);
      const copy = openImage(bytes)
        .resize(200)
        .flop(index % 2 === 1)
        .linear(0.85, 20)
        .jpeg({ quality: 60 });
      originals.push(await fingerprintFile(bytes));
      copies.push(await fingerprintFile(await copy.toBuffer()));
    }
    expect(originals.length).toBeGreaterThan(100);
    expect(await groupNearDuplicates([...originals, ...copies])).toEqual([...originals.keys(), ...originals.keys()]);
  },
);
