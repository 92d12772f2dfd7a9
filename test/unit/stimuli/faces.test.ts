import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { computeInverseRealFft2, computeFft2 } from '../../../src/main/geometry/fourier.ts';
import { applyTransforms } from '../../../src/main/manipulations/apply-chain.ts';
import { resolveFaceBoxes } from '../../../src/main/manipulations/boxes.ts';
import {
  expandConditions,
  PAPER_FACE_CONDITIONS,
  getConditionGroup,
  formatConditionTitle,
} from '../../../src/main/manipulations/conditions.ts';
import { resolveTransforms } from '../../../src/main/manipulations/resolve-transforms.ts';
import { mean, variance } from '../../../src/main/statistics/descriptive.ts';
import { openImage } from '../../../src/main/stimuli/decode.ts';
import { averageFaces, createFramedFace, generateMorphs } from '../../../src/main/stimuli/faces/blend.ts';
import { findPupils } from '../../../src/main/stimuli/faces/find-pupils.ts';
import { BASIC_TEMPLATE, alignToPupils } from '../../../src/main/stimuli/faces/landmarks.ts';
import { parseTem, formatTem } from '../../../src/main/stimuli/faces/tem-files.ts';
import { parseLevelsFromNames } from '../../../src/main/stimuli/levels.ts';
import { matchImageStatistics } from '../../../src/main/stimuli/matching.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import expected from '../../reference/oracles/faces.json' with { type: 'json' };
import { drawFace, FACE_SIZE } from '../../helpers/drawn-faces.ts';

const size = { width: expected.width, height: expected.height };
const allPixelIndices = Int32Array.from(range(size.width * size.height));
const getColourImage = (index: number) => ({ ...size, pixels: Uint8Array.from(expected.pictures[index]) });
const getGreyImage = (index: number) => ({
  ...size,
  pixels: Uint8Array.from(expected.greys[index].flatMap((level) => [level, level, level])),
});
const computeLuminances = ({ pixels }, inside = range(pixels.length / 3)) =>
  Array.from(
    inside,
    (index) => 0.299 * pixels[3 * index] + 0.587 * pixels[3 * index + 1] + 0.114 * pixels[3 * index + 2],
  );
const computeMaxDifference = (a, b) => Math.max(...Array.from(a, (value: number, index) => Math.abs(value - b[index])));
const computeRange = (values: number[]) => Math.max(...values) - Math.min(...values);
const propertyOptions = { seed: 6, numRuns: 25 };

describe('morphs', () => {
  const endpoints = [0, 1].map((index) => ({ ...getColourImage(index), points: expected.morph.points[index] }));

  test('a morph level matches scikit-image’s warp of the same triangles', async () => {
    const [, quarter] = await Array.fromAsync(generateMorphs(endpoints, { levels: 5, varies: 'both' }));
    expect(computeMaxDifference(quarter.pixels, expected.morph.pixels)).toBeLessThan(0.56);
  });

  test('the endpoints are the sources and the landmarks move linearly, even where triangles fold or points coincide', async () => {
    const point = fc.tuple(fc.integer({ min: -8, max: 45 }), fc.integer({ min: -8, max: 54 }));
    const shape = fc
      .array(point, { minLength: 12, maxLength: 12 })
      .map((points) => [[10.3, 15], [26, 16.1], ...points]);
    await fc.assert(
      fc.asyncProperty(shape, shape, fc.integer({ min: 3, max: 6 }), async (first, second, levelCount) => {
        const faces = [first, second].map((points, index) => ({ ...getColourImage(index), points }));
        const morphs = await Array.fromAsync(generateMorphs(faces, { levels: levelCount, varies: 'both' }));
        expect([morphs[0].pixels, morphs[levelCount - 1].pixels]).toEqual(faces.map(({ pixels }) => pixels));
        for (const [level, { points }] of morphs.entries()) {
          const expectedPoints = first
            .flat()
            .map((value, index) => value + (level / (levelCount - 1)) * (second.flat()[index] - value));
          expect(computeMaxDifference(points.flat(), expectedPoints)).toBeLessThan(1e-9);
        }
      }),
      propertyOptions,
    );
  });

  test('the component that does not vary, shape or colour, stays at the midpoint', async () => {
    const [first, middle, last] = await Array.fromAsync(generateMorphs(endpoints, { levels: 3, varies: 'colour' }));
    expect([first.points, last.points]).toEqual([middle.points, middle.points]);
    const uniformFaces = [40, 200].map((level, index) => ({
      ...endpoints[index],
      pixels: endpoints[0].pixels.map(() => level),
    }));
    for await (const { pixels } of generateMorphs(uniformFaces, { levels: 3, varies: 'shape' }))
      expect(new Set(pixels)).toEqual(new Set([120]));
  });

  test.each([0.4, 1, 3])(
    'aligning moves the pupils of a tilted face, at %s times the size, to their target positions',
    async (scale) => {
      const pupils = [
        [110 * scale, 205 * scale],
        [190 * scale, 180 * scale],
      ];
      const dots = pupils.map(([x, y]) => `<circle cx="${x}" cy="${y}" r="${8 * scale}" fill="#fff"/>`);
      const svg = Buffer.from(
        `<svg xmlns="http://www.w3.org/2000/svg" width="${300 * scale}" height="${400 * scale}"><rect width="100%" height="100%"/>${dots}</svg>`,
      );
      const frame = { width: 281, height: 381 };
      const face = await averageFaces(
        [createFramedFace(async () => svg, alignToPupils(BASIC_TEMPLATE.points, pupils), frame)],
        frame,
      );
      const luminances = computeLuminances(face);
      for (const [side, x] of [100.5, 180.5].entries()) {
        const halfIndices = range(luminances.length).filter((index) => Number(index % 281 > 140) === side);
        const computeCentroid = (getCoordinate) =>
          mean(halfIndices.map((index) => luminances[index] * (getCoordinate(index) + 0.5))) /
          mean(halfIndices.map((index) => luminances[index]));
        expect(
          computeMaxDifference(
            [computeCentroid((index) => index % 281), computeCentroid((index) => Math.floor(index / 281))],
            [x, 180],
          ),
        ).toBeLessThan(0.2);
        expect(computeMaxDifference(face.points[side], [x, 180])).toBeLessThan(1e-9);
      }
    },
  );

  test('copied landmarks find the pupils of a face that has moved', async () => {
    const closed = await drawFace('model', 0);
    const open = await drawFace('model', 1);
    const shifted = await openImage(open.png).extend({ left: 9, top: 14, extendWith: 'copy' }).png().toBuffer();
    const moved = await openImage(shifted)
      .extract({ left: 0, top: 0, ...FACE_SIZE })
      .png()
      .toBuffer();
    const pupils = closed.landmarks.points.slice(0, 2);
    expect(
      computeMaxDifference(
        (await findPupils(closed.png, pupils, moved)).flat(),
        pupils.flatMap(([x, y]) => [x + 9, y + 14]),
      ),
    ).toBeLessThan(1);
  });
});

describe('matching', () => {
  test('the Fourier transform matches NumPy at 37 x 46, and is invertible at any size', () => {
    expect(computeMaxDifference(expected.spectrum, computeFft2(expected.greys[0], size))).toBeLessThan(1e-3);
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 33 }), fc.integer({ min: 1, max: 33 }), (width, height) => {
        const plane = expected.greys[1].slice(0, width * height);
        expect(
          computeMaxDifference(plane, computeInverseRealFft2(computeFft2(plane, { width, height }), { width, height })),
        ).toBeLessThan(1e-3);
      }),
      propertyOptions,
    );
  });

  test('a matched spectrum has the mean amplitude and the image’s original phases', () => {
    const images = range(3).map((index) => ({ ...getGreyImage(index), inside: allPixelIndices }));
    matchImageStatistics(images, ['spectrum'], () => undefined);
    expect(computeMaxDifference(computeLuminances(images[0]), expected.spectrumMatched)).toBeLessThan(1.6);
  });

  test('matching spatial frequencies gives a blurred image the fine detail of a sharp one', async () => {
    const blurred = await applyTransforms(getGreyImage(1), [{ effect: 'blur', amount: 1.2 }], createSeededRandom());
    const images = [getGreyImage(1), blurred].map((image) => ({ ...image, inside: allPixelIndices }));
    const measureDetail = () =>
      images.map((image) =>
        Math.sqrt(variance(computeLuminances(image).map((level, index, all) => level - (all[index - 1] ?? level)))),
      );
    const [sharp, soft] = measureDetail();
    expect(soft / sharp).toBeLessThan(0.7);
    matchImageStatistics(images, ['frequencies'], () => undefined);
    expect(measureDetail()[1] / measureDetail()[0]).toBeCloseTo(1, 1);
  });

  test('grey images get their mean histogram, and keep the rank order of their pixels', () => {
    const images = range(3).map((index) => ({ ...getGreyImage(index), inside: allPixelIndices }));
    matchImageStatistics(images, ['histogram'], () => undefined);
    const sorted = images.map((image) =>
      computeLuminances(image)
        .map(Math.round)
        .sort((a, b) => a - b),
    );
    expect([sorted[1], sorted[2]]).toEqual([sorted[0], sorted[0]]);
    expect(
      computeMaxDifference(
        sorted[0],
        expected.greys
          .flat()
          .sort((a, b) => a - b)
          .filter((_, index) => index % 3 === 1),
      ),
    ).toBe(0);
    const order = range(allPixelIndices.length).sort(
      (a, b) => expected.greys[0][a] - expected.greys[0][b] || images[0].pixels[3 * a] - images[0].pixels[3 * b],
    );
    expect(order.map((index) => images[0].pixels[3 * index])).toEqual(sorted[0]);
  });

  test('means and SDs agree within half a level inside any mask, also near black and white, and other pixels are unchanged', () => {
    const methodsArbitrary = fc.subarray(['luminance', 'histogram', 'frequencies', 'spectrum'], { minLength: 1 });
    const changesArbitrary = fc.array(
      fc.tuple(fc.integer({ min: -90, max: 90 }), fc.constantFrom(0.5, 1, 1.02, 3), fc.boolean()),
      { minLength: 2, maxLength: 3 },
    );
    fc.assert(
      fc.property(methodsArbitrary, changesArbitrary, fc.integer({ min: 10, max: 30 }), (methods, changes, radius) => {
        const inside = allPixelIndices.filter(
          (index) => Math.hypot((index % size.width) - 18, index / size.width - 23) < radius,
        );
        const originals = changes.map(([shift, gain, isGrey], index) =>
          Uint8ClampedArray.from(
            (isGrey ? getGreyImage : getColourImage)(index).pixels,
            (level) => 128 + shift + gain * (level - 128),
          ),
        );
        const images = originals.map((pixels) => ({ ...size, pixels: new Uint8Array(pixels), inside }));
        matchImageStatistics(images, methods, () => undefined);
        const luminances = images.map((image) => computeLuminances(image, inside));
        expect(computeRange(luminances.map(mean))).toBeLessThan(0.5);
        expect(computeRange(luminances.map((values) => Math.sqrt(variance(values))))).toBeLessThan(0.5);
        const getOutsidePixels = (pixels) => [...pixels].filter((_, index) => !inside.includes(Math.floor(index / 3)));
        expect(getOutsidePixels(images[0].pixels)).toEqual(getOutsidePixels(originals[0]));
      }),
      propertyOptions,
    );
  });
});

describe('conditions', () => {
  const applyCondition = (image, condition: string, boxes = {}) =>
    applyTransforms(image, resolveTransforms(condition, resolveFaceBoxes(null, boxes)), createSeededRandom('test'));

  test('grey matches OpenCV and blur matches SciPy', async () => {
    expect(
      computeMaxDifference(computeLuminances(await applyCondition(getColourImage(0), 'grey')), expected.greys[0]),
    ).toBeLessThan(1.001);
    expect(
      computeMaxDifference(computeLuminances(await applyCondition(getGreyImage(1), 'blur-2.5')), expected.blurred),
    ).toBeLessThan(1.1);
  });

  test('noise and contrast have the requested strength', async () => {
    const [original, noisy, lowContrast] = await Promise.all(
      ['colour', 'noise-10', 'contrast-25'].map(async (name) =>
        computeLuminances(await applyCondition(getGreyImage(0), name)),
      ),
    );
    expect(Math.sqrt(variance(noisy.map((level, index) => level - original[index])))).toBeCloseTo(10, 0);
    expect(
      computeMaxDifference(
        lowContrast,
        original.map((level) => 128 + (level - 128) / 4),
      ),
    ).toBeLessThan(0.501);
  });

  test('an occluder and its aperture sum to the image, also beyond its edge, and are inverted with it', async () => {
    const coordinate = fc.integer({ min: -20, max: 60 });
    const length = fc.integer({ min: 1, max: 70 });
    await fc.assert(
      fc.asyncProperty(fc.record({ left: coordinate, top: coordinate, width: length, height: length }), async (box) => {
        const boxes = { 'cover-it': box, 'only-it': box };
        const [covered, only, invertedFirst, invertedLast] = await Promise.all(
          ['cover-it', 'only-it', 'invert+cover-it', 'cover-it+invert'].map((name) =>
            applyCondition(getColourImage(0), name, boxes),
          ),
        );
        expect(covered.pixels.map((level, index) => level + only.pixels[index])).toEqual(getColourImage(0).pixels);
        const isInside = (index) =>
          [(index % size.width) - box.left, Math.floor(index / size.width) - box.top].every(
            (offset, axis) => offset >= 0 && offset < [box.width, box.height][axis],
          );
        expect(computeLuminances(only).map((level) => level > 0)).toEqual([...allPixelIndices].map(isInside));
        expect([...invertedFirst.pixels]).toEqual([...invertedLast.pixels]);
        expect(computeLuminances(invertedFirst)).toEqual(computeLuminances(covered).reverse());
      }),
      propertyOptions,
    );
  });

  test('the paper’s sizes hold for pupils 105 px apart, and scale with that distance', () => {
    const getBoxes = (pupilDistance: number) =>
      resolveFaceBoxes(
        alignToPupils(BASIC_TEMPLATE.points, [
          [200, 300.5],
          [200 + pupilDistance, 300.5],
        ]),
        {},
      );
    expect(getBoxes(105).get('cover-left-eye')).toEqual({ left: 119, top: 269, width: 162, height: 63 });
    expect(getBoxes(105).get('only-eyes-large')).toMatchObject({ width: 216, height: 84 });
    expect(getBoxes(210).get('only-nose-small')).toMatchObject({ left: 215, width: 180, height: 70 });
  });

  test('condition names expand to transform pipelines, one for each amount', () => {
    expect(Object.values(Object.groupBy(PAPER_FACE_CONDITIONS, getConditionGroup)).map(({ length }) => length)).toEqual(
      [2, 5, 9],
    );
    expect(expandConditions(['Gray + blur-2/4.0', 'color', 'occlusion', 'grey+cover-nose'])).toEqual([
      'grey+blur-2',
      'grey+blur-4',
      'colour',
      ...PAPER_FACE_CONDITIONS.slice(2, 7),
    ]);
    expect(['grey+only-nose-small', 'cover-eyes', 'grey+contrast-5'].map(formatConditionTitle)).toEqual([
      'Only nose (small)',
      'Colour, eyes covered',
      'Grey, contrast 5%',
    ]);
    for (const [name, cause] of [
      ['blur', 'needs an amount'],
      ['grey-3', 'takes no amount'],
      ['sepia', 'no manipulation "sepia"'],
      ['', 'needs a name'],
      ['cover-../x', 'no manipulation'],
    ])
      expect(() => expandConditions([name])).toThrow(cause);
  });
});

describe('files', () => {
  const landmarks = {
    points: [
      [10.5, 20],
      [30.25, 21],
      [1200, -3],
    ],
    lines: [
      [0, 1],
      [2, 2, 0],
    ],
  };

  test('a template round-trips with any line ends, whitespace or decimal commas', () => {
    const text = formatTem(landmarks);
    for (const variant of [
      text,
      text.replaceAll('\n', '\r\n'),
      text.replaceAll('\n', '\r'),
      text.replaceAll('\t', '  ').replaceAll('\n', ' \n\n'),
      text.replaceAll('.', ','),
    ])
      expect(parseTem('a.tem', variant)).toEqual(landmarks);
    expect(parseTem('a.tem', '2\n1 2\n3 4\n').lines).toEqual([]);
  });

  test.each([
    ['x y\n1 2', 'line 1: a template starts with its number of points'],
    ['3\n1 2\n3 4\n', 'declares 3 points, and ends after 2'],
    ['2\n1 2\n3 four\n', 'line 3: point 1 of 2 is not two numbers'],
    ['2\n1 2\n3 4\n1\n0\n2\n0 7', 'does not join points that it has'],
    ['2\n1 2\n3 4\n9\n0\n-2\n0 1', 'does not join points that it has'],
  ])('%j is rejected', (text, cause) => expect(() => parseTem('a.tem', text)).toThrow(cause));

  test('a level is the one number in which names differ', () => {
    expect(parseLevelsFromNames(['p12/m3_005.png', 'p12/m3_100.png'])).toEqual([5, 100]);
    expect(parseLevelsFromNames(['face-0.05.jpg', 'face-1.jpg'])).toEqual([0.05, 1]);
    expect(parseLevelsFromNames(['face_-20.jpg', 'face_20.jpg'])).toEqual([-20, 20]);
    expect(
      [
        ['a10_b90.png', 'a20_b80.png'],
        ['a.png', 'b2.png'],
      ].map(parseLevelsFromNames),
    ).toEqual([null, null]);
  });
});
