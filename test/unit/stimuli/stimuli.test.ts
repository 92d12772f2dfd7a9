import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { decodeSquarePixels } from '../../helpers/decode.ts';
import { createImageMatcher } from '../../../src/main/stimuli/image-names.ts';
import { DuplicateGroups } from '../../../src/main/recipes/shared/duplicates.ts';
import { buildStudyDesign } from '../../../src/main/recipes/guided-focus/design.ts';
import { LeakageGuard } from '../../../src/main/recipes/shared/leakage-guard.ts';
import { parseStudy } from '../../../src/main/recipes/registry.ts';
import expected from '../../reference/oracles/expected.json';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

describe('a network’s input', () => {
  const decodeCorners = async (file: Uint8Array) => {
    const pixels = await decodeSquarePixels(file, 6);
    expect(pixels).toHaveLength(6 * 6 * 3);
    return [0, 5, 30, 35].map((pixel) => [...pixels.subarray(3 * pixel, 3 * pixel + 3)]);
  };
  const RED = [255, 0, 0];
  const GREEN = [0, 255, 0];
  const BLUE = [0, 0, 255];
  const WHITE = [255, 255, 255];
  const getBmpFile = (kind: string) => Buffer.from(expected.files[kind], 'base64');
  const createQuadrantImage = async () =>
    sharp(await decodeSquarePixels(getBmpFile('bmp24'), 6), { raw: { width: 6, height: 6, channels: 3 } });

  test.each(['bmp8', 'bmp24', 'bmp32'])('is decoded from a %s file', async (kind) =>
    expect(await decodeCorners(getBmpFile(kind))).toEqual([RED, GREEN, BLUE, WHITE]),
  );

  test('is the central square, upright', async () => {
    const wide = await (
      await createQuadrantImage()
    )
      .extend({ left: 4, right: 4, background: 'black' })
      .png()
      .toBuffer();
    expect(await decodeCorners(wide)).toEqual([RED, GREEN, BLUE, WHITE]);
    expect(await decodeCorners(await sharp(wide).withMetadata({ orientation: 6 }).png().toBuffer())).toEqual([
      BLUE,
      RED,
      WHITE,
      GREEN,
    ]);
  });

  test('is 8-bit RGB for any pixel format', async () => {
    expect(await decodeCorners(await (await createQuadrantImage()).toColourspace('rgb16').png().toBuffer())).toEqual([
      RED,
      GREEN,
      BLUE,
      WHITE,
    ]);
    const grey = await sharp(Buffer.alloc(36, 77), { raw: { width: 6, height: 6, channels: 1 } })
      .toColourspace('b-w')
      .png()
      .toBuffer();
    expect((await decodeCorners(grey))[0]).toEqual([77, 77, 77]);
    expect((await decodeCorners(await (await createQuadrantImage()).ensureAlpha(0).png().toBuffer()))[0]).toEqual([
      128, 128, 128,
    ]);
  });
});

describe('matching names to images', () => {
  const matchNames = (...names: string[]) => {
    const matches = createImageMatcher(
      ['cat/1.jpg', 'cat/2.jpg', 'dog/1.jpg', 'dog/Café.png'].map((path) => ({ path })),
    )(names);
    return names.map((name) => matches.get(name).image?.path ?? null);
  };

  test.each([
    ['dog/1.jpg', 'dog/1.jpg'],
    ['C:\\Experiment\\images\\DOG\\1.JPG', 'dog/1.jpg'],
    ['../../runtime/images/2.jpg', 'cat/2.jpg'],
    ['2', 'cat/2.jpg'],
    ['cafe\u0301.png', 'dog/Café.png'],
    ['1.jpg', null],
    ['dog/2.jpg', null],
    ['2.bmp', null],
  ])('%s is %s', (name, path) => expect(matchNames(name)).toEqual([path]));

  test('two images with the same file name are not both matched to the project’s one image', () => {
    expect(matchNames('cat/2.jpg', 'fox/2.jpg')).toEqual(['cat/2.jpg', null]);
  });
});

describe('a study’s design', () => {
  const createImages = (sizes: number[]) =>
    sizes.flatMap((size, category) =>
      range(size).map((index) => ({
        set: 's',
        path: `${category}/${index}`,
        digest: `${category} ${index}`,
        category: `c${category}`,
        split: null,
        metadata: {},
        excluded: null,
      })),
    );
  const createDesign = (images, options = {}, hasGaze = (image) => Boolean(image)) =>
    buildStudyDesign(
      parseStudy({ recipe: 'guided-focus', ...options }),
      images,
      hasGaze,
      () => false,
      async () => new LeakageGuard(new DuplicateGroups(new Map(images.map(({ digest }) => [digest, digest])))),
    );

  test('splits every category in half, and puts no image in both sets', async () => {
    const property = fc.asyncProperty(
      fc.array(fc.integer({ min: 3, max: 30 }), { minLength: 2 }),
      fc.nat(),
      async (sizes, seed) => {
        const { test: testSet, fineTuning: trainSet } = await createDesign(createImages(sizes), { seed });
        expect(sizes.map((_, index) => testSet.filter(({ category }) => category === `c${index}`).length)).toEqual(
          sizes.map((size) => size >> 1),
        );
        expect([...testSet, ...trainSet].map(({ path }) => path).sort()).toEqual(
          createImages(sizes)
            .map(({ path }) => path)
            .sort(),
        );
      },
    );
    await fc.assert(property, PROPERTY_TEST_OPTIONS);
  });

  test('keeps copies of one image in the same set', async () => {
    const images = createImages([20, 20]).map((image, index) => ({ ...image, digest: String(Math.floor(index / 3)) }));
    for (const seed of range(10)) {
      const { test: testSet, fineTuning: trainSet } = await createDesign(images, { seed });
      expect(testSet.filter(({ digest }) => trainSet.some((other) => other.digest === digest))).toEqual([]);
    }
  });

  test('follows a split column', async () => {
    const images = createImages([5, 5]).map((image, index) => ({
      ...image,
      split: ['test', 'none'][index % 5] ?? 'fine-tuning',
    }));
    const { test: testSet, fineTuning: trainSet } = await createDesign(images);
    expect([testSet.map(({ path }) => path), trainSet.length]).toEqual([['0/0', '1/0'], 6]);
  });

  test('reports excluded images, and rejects too few categories or images', async () => {
    const images = createImages([8, 8]);
    const [imageWithoutGaze] = (await createDesign(images)).fineTuning;
    expect((await createDesign(images, {}, (image) => image !== imageWithoutGaze)).notes).toEqual([
      `1 fine-tuning image left out of every condition for having no gaze: ${imageWithoutGaze.path}.`,
    ]);
    expect((await createDesign(images, {}, () => false)).conditions).toEqual(['STD']);
    await expect(createDesign(createImages([8]))).rejects.toThrow(/two or more categories/);
    await expect(createDesign(createImages([8, 2]))).rejects.toThrow(/These have fewer: c1/);
  });
});
