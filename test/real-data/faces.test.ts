import { readFileSync } from 'node:fs';
import Papa from 'papaparse';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { getDataPath } from '../helpers/data.ts';
import { computeMean, TestWorkspace } from '../helpers/workspace.ts';
import { ensureWeights } from '../helpers/models.ts';
import { expectSmilesToBeLearned, getFacesPath, importLondonFaces } from '../helpers/london-faces.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

test.each([1, 2])('the fits of experiment %i match the reference, and flat curves have no PSE', async (experiment) => {
  const project = `exp${experiment}.likeness`;
  await lab.run('import', 'responses', project, getDataPath('face-morph-trials', `exp${experiment}_trials.csv`));
  await lab.run('run', project, 'human-benchmark');
  await lab.run('export', project, 'fits');
  const fits = lab.csv('fits/human-benchmark/psychometric.csv');
  const reference = Papa.parse(readFileSync(getDataPath('face-morph-trials', 'reference_logistic_fits.csv'), 'utf8'), {
    header: true,
    dynamicTyping: true,
  }).data.filter((row) => row.experiment === experiment);
  expect(fits).toHaveLength(reference.length);
  for (const { participant, continuum, trials, pse, slope } of reference) {
    const fit = fits.find((row) => row.name === participant && (row.continuum ?? 'ab') === continuum);
    expect(fit).toMatchObject({ observer: 'human', condition: null, trials, slope: expect.closeTo(slope, 4.9) });
    expect(fit).toMatchObject(
      pse < 0
        ? { pse: null, no_pse_reason: 'the curve is flat' }
        : { pse: expect.closeTo(pse, 3), no_pse_reason: null },
    );
  }
  expect(fits.filter(({ pse }) => pse === null)).toHaveLength(experiment === 2 ? 2 : 0);
});

describe('the London faces', () => {
  const project = 'faces.likeness';
  beforeAll(() => importLondonFaces(lab, project));

  test('a fine-tuned network classifies smiles of unseen identities', async () =>
    expectSmilesToBeLearned(lab, project, {
      name: 'fine-tuned',
      weights: await ensureWeights('timm/resnet18.a1_in1k'),
      size: 96,
      learningRate: 0.0005,
      epochs: 10,
    }));

  test('aligned composites are a morph’s endpoints, and matching equalises its levels at 562 x 762', async () => {
    await lab.run('import', 'stimuli', 'aligned.likeness', getFacesPath('aligned'));
    const morphArgs = ['faces', 'morph', 'aligned.likeness', 'm_white', 'm_african', '--levels', '5'];
    await lab.run(...morphArgs, '--set', 'plain', '--mask', 'none', '--match', 'none');
    await lab.run(...morphArgs, '--set', 'matched', '--match', 'spectrum');
    for (const set of ['plain', 'matched']) await lab.run('faces', 'export', 'aligned.likeness', set, set);
    await lab.run('export', 'aligned.likeness', 'aligned');
    const readPixels = (file: string) => sharp(file).raw().toBuffer();
    expect(
      (await readPixels(lab.path('plain/colour/plain_000.png'))).equals(
        await readPixels(getFacesPath('aligned/m_white.jpg')),
      ),
    ).toBe(true);
    expect(
      (await readPixels(lab.path('plain/colour/plain_100.png'))).equals(
        await readPixels(getFacesPath('aligned/m_african.jpg')),
      ),
    ).toBe(true);

    const mask = await sharp(lab.path('aligned/region-masks/inner face/matched_000.png'))
      .extractChannel(0)
      .raw()
      .toBuffer();
    const maskIndices = [...mask.keys()].filter((index) => mask[index] > 0);
    const computeRanges = async (set: string) => {
      const measured = await Promise.all(
        ['000', '050', '100'].map(async (level) => {
          const pixels = await readPixels(lab.path(`${set}/colour/${set}_${level}.png`));
          const greys = maskIndices.map(
            (index) => 0.299 * pixels[3 * index] + 0.587 * pixels[3 * index + 1] + 0.114 * pixels[3 * index + 2],
          );
          return [computeMean(greys), Math.sqrt(computeMean(greys.map((grey) => grey ** 2)) - computeMean(greys) ** 2)];
        }),
      );
      return [0, 1].map(
        (part) =>
          Math.max(...measured.map((statistics) => statistics[part])) -
          Math.min(...measured.map((statistics) => statistics[part])),
      );
    };
    expect((await computeRanges('plain'))[0]).toBeGreaterThan(20);
    expect(Math.max(...(await computeRanges('matched')))).toBeLessThan(0.5);
  });
});
