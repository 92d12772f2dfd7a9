import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import sharp from 'sharp';
import { afterAll, describe, expect, test } from 'vitest';
import readMasks from '../../../src/main/stimuli/read-masks.ts';
import { createRectangle, rasterizeShapes } from '../../../src/main/stimuli/regions/rasterize.ts';
import { hashBytes } from '../../../src/main/utils/digest.ts';
import { drawImage, measureBrightArea } from '../../helpers/image-files.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const getCasePath = (path: string) => join(root, 'test', 'cases', path);
const PHOTOGRAPH = readFileSync(getCasePath('photograph-taken-for-mask/labelled/harbour.jpg'));
const IMAGE = { path: 'harbour.jpg', width: 64, height: 48, digest: hashBytes(PHOTOGRAPH), decoding: null };

async function readRegions(sourcePath: string, image = IMAGE) {
  const request = { directory: sourcePath, images: [image], outputDirectory: workspace.path('converted') };
  const { regions, warnings } = await readMasks(request, null, () => undefined);
  const areas = await Promise.all(regions.map(({ file }) => measureBrightArea(file)));
  return { regions: regions.map((region, index) => ({ ...region, ...areas[index] })), warnings };
}

let directoryCount = 0;
function readFiles(files: Record<string, Buffer | object>, image = IMAGE) {
  const directory = `masks-${directoryCount++}`;
  for (const [path, content] of Object.entries(files))
    workspace.write(`${directory}/${path}`, Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return readRegions(workspace.path(directory), image);
}

/** Draws two squares of 400 pixels each. */
const drawSquares = (first: number | number[], second = first, background: number | number[] = 0) =>
  drawImage(64, 48, (x, y) => {
    const isInRows = y >= 10 && y < 30;
    return isInRows && x >= 4 && x < 24 ? first : isInRows && x >= 40 && x < 60 ? second : background;
  });

describe('a mask image', () => {
  test('with a colour for each class has both squares', async () => {
    const { regions, warnings } = await readRegions(getCasePath('class-colour-mask/masks'));
    expect(regions).toMatchObject([{ name: 'objects', pixelCount: 800 }]);
    expect(warnings).toEqual([expect.stringContaining('several colours')]);
  });

  test.each([
    ['0 and 1', () => drawSquares(1).toColourspace('b-w').png()],
    [
      '0 and 1 in 16 bits',
      () =>
        drawSquares(1)
          .pipelineColourspace('grey16')
          .linear(1 / 200)
          .toColourspace('grey16')
          .png(),
    ],
    ['0 and 1 as a TIFF', () => drawSquares(1).tiff({ compression: 'lzw' })],
    ['the labels 1 and 2', () => drawSquares(1, 2).png()],
    ['the labels 128 and 255', () => drawSquares(128, 255).png()],
    ['blue on black', () => drawSquares([0, 0, 255]).png()],
    ['white on black as a JPEG', () => drawSquares(255).jpeg({ quality: 70 })],
  ])('of %s has both squares', async (_, createMask) => {
    const { regions } = await readFiles({ 'face/harbour.png': await createMask().toBuffer() });
    expect(regions).toMatchObject([{ name: 'face', pixelCount: 800, box: [4, 10, 60, 30] }]);
  });

  test('of black on transparent has both squares', async () => {
    const opacity = await drawSquares(255).toColourspace('b-w').png().toBuffer();
    const mask = await drawSquares(0).joinChannel(opacity).png().toBuffer();
    expect((await readFiles({ 'face/harbour.png': mask })).regions).toMatchObject([{ pixelCount: 800 }]);
  });

  test.each([
    ['hard', () => drawSquares(255)],
    ['feathered', () => drawSquares(255).blur(3)],
    ['empty', () => drawSquares(0)],
    ['full', () => drawSquares(255, 255, 255)],
  ])(
    'that is %s and white on black is stored unchanged, so that its studies stay up to date',
    async (_, createMask) => {
      const mask = await createMask().png().toBuffer();
      const { regions, warnings } = await readFiles({ 'face/harbour.png': mask });
      expect(regions).toMatchObject([{ digest: hashBytes(mask) }]);
      expect(warnings).toEqual([]);
    },
  );

  test.each([
    ['the image itself', async () => PHOTOGRAPH, /images themselves, not masks: harbour.png/],
    ['a copy of the image', () => sharp(PHOTOGRAPH).png().toBuffer(), /not a mask/],
    [
      'a grey photograph on black',
      () =>
        drawImage(64, 48, (x, y) => (x < 20 ? 0 : 100 + ((x * x * 7 + y * 13) % 29)))
          .png()
          .toBuffer(),
      /looks like a photograph/,
    ],
    ['red on white', () => drawSquares([255, 0, 0], undefined, 255).png().toBuffer(), /not a mask/],
  ])('is never %s', async (_, createFile, expected) => {
    await expect(readFiles({ 'face/harbour.png': await createFile() })).rejects.toThrow(expected);
  });
});

describe('LabelMe', () => {
  const createShape = (label: string, type: string, coordinates: number[], mask?: string) => ({
    label,
    shape_type: type,
    points: coordinates.flatMap((x, index) => (index % 2 === 0 ? [[x, coordinates[index + 1]]] : [])),
    mask,
  });
  const createFile = (shapes: object[], imageWidth = 64, imageHeight = 48) => ({
    imagePath: '..\\images\\harbour.jpg',
    imageWidth,
    imageHeight,
    shapes,
  });
  const square = createShape('face', 'rectangle', [30, 30, 10, 10]);

  test('gives the polygon, and not the photograph beside it', async () => {
    const { regions, warnings } = await readRegions(getCasePath('photograph-taken-for-mask/labelled'));
    expect(regions).toMatchObject([{ name: 'face', image: 'harbour.jpg', pixelCount: 400, box: [10, 10, 30, 30] }]);
    expect(warnings).toEqual([]);
  });

  test('takes the union of a label’s shapes, and names those without an area', async () => {
    const patch = await drawImage(5, 4, () => 1)
      .png()
      .toBuffer();
    const shapes = [
      square,
      createShape('Face', 'polygon', [20, 20, 40, 20, 40, 40, 20, 40]),
      createShape('ball', 'circle', [32, 24, 32, 34]),
      createShape('hand', 'mask', [50, 2, 54, 5], patch.toString('base64')),
      createShape('nose', 'point', [1, 1]),
    ];
    const { regions, warnings } = await readFiles({ 'a.json': createFile(shapes) });
    expect(regions).toMatchObject([
      { name: 'face', pixelCount: 700 },
      { name: 'ball', pixelCount: 316, box: [22, 14, 42, 34] },
      { name: 'hand', pixelCount: 20, box: [50, 2, 55, 6] },
    ]);
    expect(warnings).toEqual([expect.stringContaining('point "nose"')]);
  });

  test('takes raters from directories', async () => {
    const { regions } = await readFiles({
      '@Ann/a.json': createFile([square]),
      'labels@Ben/a.json': createFile([square]),
    });
    expect(regions.map(({ rater }) => rater).sort()).toEqual(['Ann', 'Ben']);
  });

  test.each([
    [createFile([createShape('car', 'cuboid', [1, 1, 5, 5])]), /"car" is a "cuboid"/],
    [createFile([{ label: 'car', points: [['a', 1]] }]), /shapes\[0\].points\[0\]\[0\]/],
    [createFile([square], 48, 64), /the mask is 48 x 64, but harbour.jpg is 64 x 48/],
    [createFile([square], 64_000, 48_000), /more than 100 megapixels/],
    [{ _via_settings: {} }, /not LabelMe or COCO annotations: a.json/],
  ])('rejects unreadable annotations, and names them (%#)', async (content, expected) => {
    await expect(readFiles({ 'a.json': content })).rejects.toThrow(expected);
  });

  test('shapes are rotated back if the image was shown without its EXIF orientation', async () => {
    const corner = createShape('face', 'rectangle', [0, 0, 10, 20]);
    for (const [ignoredOrientation, file, box] of [
      [3, createFile([corner]), [54, 28, 64, 48]],
      [6, createFile([corner], 48, 64), [0, 38, 20, 48]],
    ] as const) {
      const { regions } = await readFiles({ 'a.json': file }, { ...IMAGE, decoding: { ignoredOrientation } });
      expect(regions).toMatchObject([{ size: [64, 48], box }]);
    }
  });
});

describe('COCO', () => {
  const createFile = (annotations: object[]) => ({
    images: [
      { id: 7, file_name: 'train/harbour.jpg', width: 64, height: 48 },
      { id: 8, file_name: 'train/other.jpg', width: 64, height: 48 },
    ],
    categories: [{ id: 1, name: 'boat' }],
    annotations: annotations.map((annotation) => ({ image_id: 7, category_id: 1, bbox: [1, 2, 3, 4], ...annotation })),
  });
  // pycocotools encodes rows 5 to 44 of columns 10 to 29, 20 to 22 of 30 to 33, and 0 to 1 of 60 to 63 as this.
  const compressed = 'U?X180000000000000000000000000000000000000?kNf000000\\V1OeiN000000';

  test.each([
    [
      'two polygons',
      [
        [0, 0, 10, 0, 10, 10, 0, 10],
        [20, 20, 30, 20, 30, 25, 20, 25],
      ],
      150,
      [0, 0, 30, 25],
    ],
    ['a run-length mask', { size: [48, 64], counts: [50, 3, 45, 3, 2971] }, 6, [1, 2, 3, 5]],
    ['a compressed run-length mask', { size: [48, 64], counts: compressed }, 820, [10, 0, 64, 45]],
    ['only a bounding box', [], 12, [1, 2, 4, 6]],
  ])('reads %s', async (_, segmentation, pixelCount, box) => {
    const file = workspace.write('coco.json', JSON.stringify(createFile([{ segmentation }, { image_id: 8 }])));
    const { regions, warnings } = await readRegions(file);
    expect(regions).toMatchObject([{ name: 'boat', pixelCount, box }]);
    expect(warnings).toEqual([expect.stringMatching(/no image was found.*train\/other.jpg/)]);
  });

  test.each([
    [{ segmentation: { size: [48, 64], counts: [1e12, 5] } }, /"boat" in train\/harbour.jpg cannot be drawn/],
    [{ category_id: 2 }, /annotations\[0\] has a "category_id"/],
  ])('rejects an inconsistent annotation (%#)', async (annotation, expected) => {
    await expect(readFiles({ 'a.json': createFile([annotation]) })).rejects.toThrow(expected);
  });
});

test('a rectangle fills exactly the pixels whose centres it contains, also across the image’s edges', async () => {
  const coordinate = fc.integer({ min: -40, max: 160 }).map((tenths) => tenths / 10 + 0.01);
  const property = fc.asyncProperty(coordinate, coordinate, coordinate, coordinate, async (x1, y1, x2, y2) => {
    const { pixels } = await rasterizeShapes([createRectangle([x1, y1], [x2, y2])], { width: 12, height: 9 });
    const isInside = (index: number) =>
      (index % 12) + 0.5 > x1 !== (index % 12) + 0.5 > x2 &&
      Math.floor(index / 12) + 0.5 > y1 !== Math.floor(index / 12) + 0.5 > y2;
    expect(pixels).toEqual(pixels.map((_, index) => (isInside(index) ? 255 : 0)));
  });
  await fc.assert(property, PROPERTY_TEST_OPTIONS);
});
