// Gaze maps, spotlights and the similarity steps on a set of 3:1, 1:2 and square images.
import { range } from 'es-toolkit';
import sharp from 'sharp';
import { afterAll, describe, expect, test } from 'vitest';
import { computeDroppedDwell } from '../../../src/main/gaze/dropped-gaze.ts';
import { computeDwellByParticipant } from '../../../src/main/gaze/dwell.ts';
import { computeGazeMap, getGazeGrid } from '../../../src/main/gaze/maps.ts';
import { computeMeanAfterBlur, createGaussianBlur } from '../../../src/main/geometry/filters.ts';
import { resizeBilinear } from '../../../src/main/geometry/resize.ts';
import { serialize } from '../../../src/main/io/serialization.ts';
import { getSpotlightSettings, spotlightOptions } from '../../../src/main/recipes/guided-focus/options.ts';
import { computePearsonR } from '../../../src/main/statistics/correlation.ts';
import { argmax, dot, mean, sum } from '../../../src/main/statistics/descriptive.ts';
import computeRegionProportions from '../../../src/main/steps/analysis/region-proportions.ts';
import computeWindowScores from '../../../src/main/steps/analysis/window-scores.ts';
import computeGazeMaps from '../../../src/main/steps/gaze/gaze-maps.ts';
import projectGroups from '../../../src/main/steps/gaze/project-gaze.ts';
import applyControlSpotlight from '../../../src/main/steps/images/manipulate-control.ts';
import manipulateImages from '../../../src/main/steps/images/manipulate.ts';
import { encodeMapSizes } from '../../../src/main/steps/saliency/map-sizes.ts';
import scoreRuns from '../../../src/main/steps/saliency/score.ts';
import { computeRegionMap, decodeMaskToGrid } from '../../../src/main/stimuli/masks.ts';
import { concatFloat32 } from '../../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { createPresentation, GAZE_DEFAULTS } from '../../helpers/gaze.ts';
import { computeRelativeError } from '../../helpers/numbers.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const SETTINGS = { ...GAZE_DEFAULTS, fit: 'whole' } as const;
const SPOTLIGHT = getSpotlightSettings(spotlightOptions.parse({}));
const SIZES = [
  { width: 900, height: 300 },
  { width: 300, height: 600 },
  { width: 400, height: 400 },
];
const GRID_SIZES = [
  { width: 681, height: 227 },
  { width: 227, height: 454 },
  { width: 227, height: 227 },
];

const createImage = (size, points: number[][]) => ({
  ...size,
  viewings: points.map(([x, y], index) => createPresentation(`p${index}`, [{ x, y, duration: 1000 }])),
});

/** Every channel alternates between 0 and 255, so that the blur changes every pixel. */
const createCheckerboard = ({ width, height }) =>
  Uint8Array.from({ length: 3 * width * height }, (_, index) => {
    const pixelIndex = Math.floor(index / 3);
    return 255 * (((pixelIndex % width) + Math.floor(pixelIndex / width)) % 2);
  });

/** Returns the contrast that each pixel of a manipulated checkerboard retains, from 0 to 1. */
const measureSharpness = (pixels: Uint8Array) =>
  Float32Array.from({ length: pixels.length / 3 }, (_, pixelIndex) => Math.abs(pixels[3 * pixelIndex] - 127.5) / 127.5);

describe.each(SIZES.map((size, index) => ({ ...size, grid: GRID_SIZES[index] })))(
  'an image of $width × $height',
  ({ grid, ...size }) => {
    const cellsPerPixel = 227 / Math.min(size.width, size.height);
    /** Returns a point near each corner, in image pixels. The x and y margins differ, so that a transposition is detected. */
    const listCorners = (xMargin: number, yMargin: number) =>
      [xMargin, size.width - xMargin].flatMap((x) => [yMargin, size.height - yMargin].map((y) => [x, y]));

    test('has its gaze map’s peak within a cell of gaze in any corner', () => {
      for (const [x, y] of [...listCorners(0.01, 0.01), ...listCorners(5, 14)]) {
        const [gaze] = computeGazeMaps(SETTINGS, { images: [createImage(size, [[x, y]])] });
        expect(gaze.grid).toEqual({ ...grid, sigma: 20 });
        const peakIndex = argmax(gaze.map);
        expect(Math.abs((peakIndex % grid.width) + 0.5 - x * cellsPerPixel)).toBeLessThan(0.501);
        expect(Math.abs(Math.floor(peakIndex / grid.width) + 0.5 - y * cellsPerPixel)).toBeLessThan(0.501);
      }
    });

    test('has its spotlight centred within a cell of gaze in any corner', () => {
      // The spotlight is small, so that the image's border does not cut it.
      const settings = { ...SPOTLIGHT, edgeSigma: 1, edgeWindow: 5, blurSigma: 2, blurWindow: 8 };
      const pixels = { STD: [createCheckerboard(size)], sizes: [size] };
      for (const [x, y] of listCorners(22, 30)) {
        const gaze = computeGazeMaps({ ...SETTINGS, sigma: 4 }, { images: [createImage(size, [[x, y]])] });
        const sharpness = measureSharpness(manipulateImages(settings, { pixels, gaze }).HS[0]);
        const sharpIndices = [...sharpness.keys()].filter((pixelIndex) => sharpness[pixelIndex] > 0.7);
        const centreX = mean(sharpIndices.map((pixelIndex) => (pixelIndex % size.width) + 0.5));
        const centreY = mean(sharpIndices.map((pixelIndex) => Math.floor(pixelIndex / size.width) + 0.5));
        expect(Math.max(Math.abs(centreX - x), Math.abs(centreY - y)) * cellsPerPixel).toBeLessThan(1);
      }
    });
  },
);

test('a control spotlight has the area of the image’s own, also with a map of another aspect ratio', () => {
  const size = { width: 300, height: 100 };
  const gaze = computeGazeMaps(SETTINGS, { images: [createImage(size, [[60, 50]])] });
  const otherGaze = computeGazeMaps(SETTINGS, { images: [createImage(SIZES[1], [[225, 300]])] });
  const inputs = { pixels: { STD: [createCheckerboard(size)], sizes: [size] }, gaze, otherGaze };
  const settings = { ...SPOTLIGHT, edgeSigma: 1, edgeWindow: 3 };
  const listSharpColumns = (pixels: Uint8Array) =>
    [...measureSharpness(pixels).entries()].flatMap(([pixelIndex, value]) =>
      value > 0.5 ? (pixelIndex % 300) + 0.5 : [],
    );
  const expectedArea = listSharpColumns(manipulateImages(settings, inputs).HS[0]).length;
  for (const [condition, expectedX] of [
    ['HS-other', 225],
    ['HS-centre', 150],
    ['HS-moved', null],
  ] as const) {
    const columns = listSharpColumns(applyControlSpotlight({ ...settings, condition, seed: 1 }, inputs)[condition][0]);
    expect(Math.abs(columns.length / expectedArea - 1)).toBeLessThan(0.03);
    if (expectedX) expect(Math.abs(mean(columns) - expectedX)).toBeLessThan(1);
    else expect(Math.abs(mean(columns) - 60)).toBeGreaterThan(30);
  }
});

test('a gaze map equals the sum of Gaussians, with sigma in image pixels', () => {
  const points = [
    [10, 590],
    [200, 77],
  ];
  const [{ map, grid }] = computeGazeMaps({ ...SETTINGS, imageSigma: 30 }, { images: [createImage(SIZES[1], points)] });
  expect(grid.sigma).toBeCloseTo(22.7, 9);
  const cells = points.map((point) => point.map((coordinate) => Math.floor((coordinate * 227) / 300)));
  const expected = range(map.length).map((pixelIndex) =>
    sum(
      cells.map(([x, y]) =>
        Math.exp(-(((pixelIndex % 227) - x) ** 2 + (Math.floor(pixelIndex / 227) - y) ** 2) / (2 * 22.7 ** 2)),
      ),
    ),
  );
  expect(computeRelativeError(map, expected)).toBeLessThan(1e-5);
});

test('the blur of a rectangle equals the direct convolution with replicated edges', () => {
  const size = { width: 19, height: 6 };
  const random = createSeededRandom('blur');
  const values = Float32Array.from(range(19 * 6), () => random.uniform());
  const taps = range(-2, 3).flatMap((x) => range(-2, 3).map((y) => ({ x, y, weight: Math.exp(-(x * x + y * y) / 8) })));
  const clampIndex = (index: number, length: number) => Math.max(0, Math.min(length - 1, index));
  const expected = range(values.length).map(
    (pixelIndex) =>
      sum(
        taps.map(
          ({ x, y, weight }) =>
            weight *
            values[19 * clampIndex(Math.floor(pixelIndex / 19) + y, 6) + clampIndex((pixelIndex % 19) + x, 19)],
        ),
      ) / sum(taps.map(({ weight }) => weight)),
  );
  expect(computeRelativeError(createGaussianBlur(size, { sigma: 2, window: 5 })(values), expected)).toBeLessThan(1e-6);
  expect(computeMeanAfterBlur({ values, ...size }, { sigma: 2, window: 5 })).toBeCloseTo(mean(expected), 6);
});

test('dropped gaze is the dwell time in the analysed interval that is on the image and outside its central square', () => {
  const fixations = [
    { x: -5, y: 10, duration: 500 },
    { x: 299, y: 10, duration: 300 },
    { x: 300, y: 10, duration: 400 },
    { x: 600, y: 10, duration: 900 },
  ];
  const viewings = [createPresentation('a', fixations), createPresentation('a', [fixations[1]])];
  const image = { ...SIZES[0], viewings };
  expect(computeDroppedDwell(image, GAZE_DEFAULTS)).toEqual({ total: 1300, dropped: 900 });
  expect(computeDroppedDwell(image, { ...GAZE_DEFAULTS, clock: 'onset' })).toEqual({ total: 800, dropped: 600 });
});

describe('each step equals the direct computation on rendered maps, for mixed sizes', () => {
  const random = createSeededRandom('mixed sizes');
  const images = SIZES.map((size) => ({
    ...size,
    viewings: range(3).map((index) =>
      createPresentation(
        `p${index}`,
        range(4).map(() => ({ x: random.uniform(0, size.width), y: random.uniform(0, size.height), duration: 250 })),
      ),
    ),
  }));
  // Sigma is 30 image pixels, and so differs between the grids.
  const settings = { ...SETTINGS, imageSigma: 30, windows: 2, side: 7, first: 0, conditions: 1 };
  const mapSizes = [
    { width: 21, height: 7 },
    { width: 7, height: 14 },
    { width: 7, height: 7 },
  ];
  const maps = mapSizes.map((size) => ({
    ...size,
    values: Float32Array.from(range(size.width * size.height), () => random.uniform()),
  }));
  const run = {
    maps: concatFloat32(maps.map(({ values }) => values)),
    mapSizes: encodeMapSizes(maps),
    probabilities: new Float32Array(6),
  };
  const mapsFile = { path: workspace.write('maps', serialize([run])) };
  const renderSaliencyMap = (index: number) => resizeBilinear(maps[index], GRID_SIZES[index]);
  const renderGazeMap = (index: number, window?) =>
    computeGazeMap(computeDwellByParticipant(images[index], settings, window), getGazeGrid(images[index], settings));

  test('similarity', () => {
    const gazeFile = { path: workspace.write('gaze', serialize(computeGazeMaps(settings, { images }))) };
    const gaze = projectGroups(settings, { gaze: [gazeFile], maps: mapsFile });
    const [{ r }] = scoreRuns(settings, { runs: [run], gaze });
    const expected = range(3).map((index) => computePearsonR(renderGazeMap(index), renderSaliencyMap(index)));
    expect(computeRelativeError(r, expected)).toBeLessThan(1e-5);
  });

  test('similarity in a time window, in a group that starts after the first image', () => {
    const scores = computeWindowScores({ ...settings, first: 1 }, { images: images.slice(1), maps: [mapsFile] });
    const expected = [1, 2].map((index) =>
      computePearsonR(renderGazeMap(index, [500, 1000]), renderSaliencyMap(index)),
    );
    expect(
      computeRelativeError(
        scores.map(({ windows }) => Math.tanh(windows[1].z[0])),
        expected,
      ),
    ).toBeLessThan(1e-5);
  });

  test('the proportion of attention in an AOI', async () => {
    // The AOI is the right 30% of the lower half, drawn at half the image's resolution.
    const rectangle = '<rect x="70%" y="50%" width="30%" height="50%" fill="#fff"/>';
    const files = await Promise.all(
      SIZES.map(({ width, height }) =>
        sharp(Buffer.from(`<svg width="${width / 2}" height="${height / 2}">${rectangle}</svg>`))
          .png()
          .toBuffer(),
      ),
    );
    const masks = files.map((file) => [{ name: 'corner', files: [file] }]);
    const proportions = await computeRegionProportions(settings, { images, masks, maps: [mapsFile] });
    expect(proportions).toHaveLength(3);
    for (const { image: index, area, networks, people } of proportions) {
      const region = computeRegionMap([await decodeMaskToGrid(files[index], SIZES[index], 'whole')]).values;
      const computeProportionInside = (map: Float32Array) => dot(map, region) / sum(map);
      expect(area).toBeCloseTo(0.15, 2);
      expect(region.at(-1)).toBeCloseTo(1, 5);
      expect(networks[0]).toBeCloseTo(computeProportionInside(renderSaliencyMap(index)), 5);
      expect(sum(people.inside) / sum(people.total)).toBeCloseTo(computeProportionInside(renderGazeMap(index)), 4);
    }
  });
});
