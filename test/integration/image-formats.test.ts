// Images of every format, in realistic directory layouts, are imported with the correct appearance.
import { cpSync, renameSync } from 'node:fs';
import { basename } from 'node:path';
import Database from 'better-sqlite3';
import { range } from 'es-toolkit';
import sharp, { type Sharp } from 'sharp';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { loadStoredImages } from '../../src/main/project/repositories/images.ts';
import { Project } from '../../src/main/project/project.ts';
import { StepBuilder } from '../../src/main/steps/step-builder.ts';
import { hashValue } from '../../src/main/utils/digest.ts';
import { decodeSquarePixels } from '../helpers/decode.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { createBmp } from '../helpers/bmp.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

// The test image has four quadrants, in colours within the CMYK gamut.
const WIDTH = 64;
const HEIGHT = 32;
const COLOURS = [
  [190, 90, 70],
  [90, 150, 100],
  [90, 100, 160],
  [255, 255, 255],
];
const GREYS = [40, 100, 180, 255].map((level) => [level, level, level]);
const fillQuadrants = (quadrants: number[][]) =>
  range(WIDTH * HEIGHT).map(
    (index) => quadrants[2 * Number(index >= (WIDTH * HEIGHT) / 2) + Number(index % WIDTH >= WIDTH / 2)],
  );
const createImage = (quadrants: number[][]) =>
  sharp(Buffer.from(fillQuadrants(quadrants).flat()), {
    raw: { width: WIDTH, height: HEIGHT, channels: quadrants[0].length as 3 },
  });
const OPACITIES = [255, 128, 0, 255];
const addAlpha = (quadrants: number[][]) => quadrants.map((colour, index) => [...colour, OPACITIES[index]]);
const compositeOnGrey = (quadrants: number[][]) =>
  quadrants.map((colour, index) => colour.map((level) => 128 + ((level - 128) * OPACITIES[index]) / 255));

interface ImageCase {
  bytes: Buffer;
  looks: number[][];
  size?: number[];
  tolerance?: number;
}
const IMAGE_CASES: Record<string, ImageCase> = {};
const ENCODERS = {
  jpg: (image: Sharp) => image.jpeg({ quality: 98, chromaSubsampling: '4:4:4' }),
  png: (image: Sharp) => image.png(),
  tif: (image: Sharp) => image.tiff({ compression: 'lzw' }),
  webp: (image: Sharp) => image.webp({ lossless: true }),
};
/** `expectedMetadata` verifies that the encoded file is of the kind that `kind` names. */
async function addImageCase(
  kind: string,
  formats: string,
  image: Sharp,
  expectedMetadata: object,
  expected: Omit<ImageCase, 'bytes'>,
) {
  for (const format of formats.split(' ')) {
    const bytes = await ENCODERS[format](image.clone()).toBuffer();
    expect(await sharp(bytes).metadata()).toMatchObject(expectedMetadata);
    IMAGE_CASES[`${kind}.${format}`] = { bytes, ...expected };
  }
}
/** sharp's CMYK profile changes the colours. These are ImageMagick's values for the same file. */
const CMYK_COLOURS = [
  [186, 78, 46],
  [80, 143, 89],
  [82, 95, 146],
  [255, 255, 255],
];
const ALL_FORMATS = 'jpg png tif webp';
const transparent = createImage(addAlpha(COLOURS));
const transparentGrey = createImage(addAlpha(GREYS));
await addImageCase('colour', ALL_FORMATS, createImage(COLOURS), { channels: 3 }, { looks: COLOURS });
await addImageCase('grey', 'jpg png tif', createImage(GREYS).toColourspace('b-w'), { channels: 1 }, { looks: GREYS });
await addImageCase(
  '16-bit',
  'png tif',
  createImage(COLOURS).toColourspace('rgb16'),
  { depth: 'ushort' },
  { looks: COLOURS },
);
await addImageCase(
  '16-bit grey',
  'png tif',
  createImage(GREYS).toColourspace('grey16'),
  { space: 'grey16' },
  { looks: GREYS },
);
await addImageCase('alpha', 'png tif webp', transparent, { hasAlpha: true }, { looks: compositeOnGrey(COLOURS) });
await addImageCase(
  '16-bit alpha',
  'png tif',
  transparent.clone().toColourspace('rgb16'),
  { depth: 'ushort', channels: 4 },
  { looks: compositeOnGrey(COLOURS) },
);
await addImageCase(
  'grey alpha',
  'png tif',
  transparentGrey.clone().toColourspace('b-w'),
  { channels: 2 },
  { looks: compositeOnGrey(GREYS) },
);
await addImageCase(
  '16-bit grey alpha',
  'png tif',
  transparentGrey.clone().toColourspace('grey16'),
  { space: 'grey16', channels: 2 },
  { looks: compositeOnGrey(GREYS) },
);
await addImageCase(
  'CMYK',
  'jpg tif',
  createImage(COLOURS).toColourspace('cmyk'),
  { space: 'cmyk' },
  { looks: COLOURS, tolerance: 12 },
);
await addImageCase(
  'CMYK with a profile',
  'jpg tif',
  createImage(COLOURS).toColourspace('cmyk').withIccProfile('cmyk'),
  { space: 'cmyk', hasProfile: true },
  { looks: CMYK_COLOURS, tolerance: 10 },
);
await addImageCase(
  'wide gamut',
  ALL_FORMATS,
  createImage(COLOURS).withIccProfile('p3'),
  { hasProfile: true },
  { looks: COLOURS },
);
// For each EXIF orientation from 2, `order` lists the stored quadrants in display order.
for (const [index, order] of ['1032', '3210', '2301', '0213', '2031', '3120', '1302'].entries()) {
  const orientation = index + 2;
  const expected = {
    looks: [...order].map((quadrant) => COLOURS[quadrant]),
    size: orientation > 4 ? [HEIGHT, WIDTH] : undefined,
  };
  await addImageCase(
    `turned ${orientation}`,
    ALL_FORMATS,
    createImage(COLOURS).withMetadata({ orientation }),
    { orientation },
    expected,
  );
}

const toPixelWords = (quadrants: number[][]) =>
  fillQuadrants(quadrants).map(([r, g, b, a = 0]) => ((a * 256 + r) * 256 + g) * 256 + b);
const MASKS = [0xff0000, 0xff00, 0xff, 0xff000000];
const rgb565Pixels = fillQuadrants(COLOURS).map(([r, g, b]) => ((r >> 3) << 11) | ((g >> 2) << 5) | (b >> 3));
Object.assign(IMAGE_CASES, {
  'colour.bmp': { bytes: createBmp(WIDTH, toPixelWords(COLOURS), 32), looks: COLOURS },
  'alpha.bmp': { bytes: createBmp(WIDTH, toPixelWords(addAlpha(COLOURS)), 32, MASKS), looks: compositeOnGrey(COLOURS) },
  'alpha that was never set.bmp': { bytes: createBmp(WIDTH, toPixelWords(COLOURS), 32, MASKS), looks: COLOURS },
  '16-bit.bmp': { bytes: createBmp(WIDTH, rgb565Pixels, 16, [0xf800, 0x7e0, 0x1f]), looks: COLOURS, tolerance: 5 },
  'WRONG EXTENSION.JPG': IMAGE_CASES['alpha.png'],
});

const IMAGE_DIRECTORY = 'Études à Zürich/mes images';
const PROJECT = 'Études à Zürich/première étude.likeness';
const CATEGORY = 'crème brûlée';
const queryRows = (sql: string, ...values: string[]) => {
  const database = new Database(lab.path(PROJECT), { readonly: true });
  try {
    return database.prepare<string[], Record<string, never>>(sql).all(...values);
  } finally {
    database.close();
  }
};

beforeAll(async () => {
  for (const [name, { bytes }] of Object.entries(IMAGE_CASES))
    lab.write(`${IMAGE_DIRECTORY}/${CATEGORY.normalize('NFD')}/${name}`, bytes);
  for (const systemFile of ['Thumbs.db', '.DS_Store', 'desktop.ini', '._colour.png', '__MACOSX/a.png'])
    for (const directory of [IMAGE_DIRECTORY, `${IMAGE_DIRECTORY}/${CATEGORY.normalize('NFD')}`])
      lab.write(`${directory}/${systemFile}`, '\0\x01litter');
  const table = lab.write('légendes.csv', `file,category\n${CATEGORY}/colour.png,${CATEGORY}\n`);
  await lab.run('import', 'stimuli', PROJECT, IMAGE_DIRECTORY, '--metadata', table, '--orientation', 'apply');
});

test.each(Object.keys(IMAGE_CASES))(
  '%s has the correct colours in the network input and in its thumbnail',
  async (name) => {
    const { looks: expectedColours, size = [WIDTH, HEIGHT], tolerance = 3 } = IMAGE_CASES[name];
    const [{ width, height, whole: fullImage, small: thumbnail }] = queryRows(
      `SELECT width, height, (SELECT data FROM blobs WHERE digest = images.digest) AS whole,
       (SELECT data FROM blobs WHERE digest = thumbnail) AS small FROM images WHERE path = ?`,
      `${CATEGORY.normalize('NFD')}/${name}`,
    );
    expect([width, height]).toEqual(size);
    for (const bytes of [fullImage, thumbnail]) {
      const pixels = await decodeSquarePixels(bytes, 32);
      const errors = [4 * 32 + 4, 4 * 32 + 27, 27 * 32 + 4, 27 * 32 + 27].flatMap((index, quadrant) =>
        expectedColours[quadrant].map((level, channel) => Math.abs(pixels[3 * index + channel] - level)),
      );
      // A thumbnail is a JPEG.
      expect(Math.max(...errors)).toBeLessThanOrEqual(tolerance + (bytes === thumbnail ? 3 : 0));
    }
  },
);

test('only results that depend on a bitmap are invalidated by the corrected decoder', () => {
  const project = new Project(lab.path(PROJECT), 'read');
  const stepBuilder = new StepBuilder(project, { device: 'auto' }, null);
  const invalidatedImages = loadStoredImages(project).filter(
    (image) => stepBuilder.createFileSource([image]).key !== hashValue([image.digest]),
  );
  project.close();
  expect(invalidatedImages.map(({ path }) => basename(path)).sort()).toEqual(
    Object.keys(IMAGE_CASES)
      .filter((name) => name.endsWith('.bmp'))
      .sort(),
  );
});

test('system files are ignored, and accented names match between macOS paths and tables', async () => {
  const imageCount = Object.keys(IMAGE_CASES).length;
  cpSync(lab.path(IMAGE_DIRECTORY), lab.path('copy'), { recursive: true });
  renameSync(lab.path('copy', CATEGORY.normalize('NFD')), lab.path('copy', CATEGORY));
  expect((await lab.run('import', 'stimuli', PROJECT, 'copy')).stdout).toContain(`${imageCount} there already`);
  expect(queryRows('SELECT category, count(*) AS count FROM images GROUP BY 1')).toEqual([
    { category: CATEGORY, count: imageCount },
  ]);

  const systemFiles = ['Thumbs.db', '.DS_Store'].map((name) => `${IMAGE_DIRECTORY}/${name}`);
  const gaze = lab.write(
    'regard été.csv',
    `participant,image,duration,x,y\n${'Zoë'.normalize('NFD')},${CATEGORY}/grey.png,200,30,10\n`,
  );
  const responses = lab.write(
    'réponses.csv',
    `participant,image,response\nZoë,${CATEGORY}/grey.png,${CATEGORY.normalize('NFD')}\n`,
  );
  await lab.run('import', 'gaze', PROJECT, ...systemFiles, gaze);
  expect((await lab.run('import', 'responses', PROJECT, ...systemFiles, responses)).stdout).toContain('accuracy 1');
  await lab.run('export', PROJECT, 'résultats d’été');
  expect(lab.csv('résultats d’été', 'participants.csv')).toMatchObject([{ trials: 1 }]);
  expect(lab.csv('résultats d’été', 'trials.csv')).toMatchObject([{ share_on_image: 1 }]);
});
