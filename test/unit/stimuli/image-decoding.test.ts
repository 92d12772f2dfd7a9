import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, describe, expect, test } from 'vitest';
import type { Point } from '../../../src/main/geometry/points.ts';
import { validateImages, validateImageFile } from '../../../src/main/stimuli/validate-images.ts';
import { openImage, decodeRgbImage } from '../../../src/main/stimuli/decode.ts';
import {
  computeAlignedPupils,
  assertPupils,
  BASIC_TEMPLATE,
  alignToPupils,
} from '../../../src/main/stimuli/faces/landmarks.ts';
import { parseTem } from '../../../src/main/stimuli/faces/tem-files.ts';
import { transformMask } from '../../../src/main/stimuli/masks.ts';
import { getUprightTransform, invertTransform, transformPoint } from '../../../src/main/stimuli/orientation.ts';
import { createRotatedImage, createTiff, drawImage, measureBrightArea } from '../../helpers/image-files.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

async function decodeFile(bytes: Buffer) {
  const { decoding } = await validateImageFile(workspace.write('image', bytes));
  return (await decodeRgbImage(openImage({ bytes, decoding }))).pixels;
}

describe('a JPEG', async () => {
  const clean = await drawImage(200, 150, (x, y) => [x, y, (7 * x * y) % 256])
    .jpeg()
    .toBuffer();
  const tableOffset = clean.indexOf(Buffer.from([0xff, 0xc4]));
  const extraBytes = Buffer.concat([clean.subarray(0, tableOffset), Buffer.from([1, 2]), clean.subarray(tableOffset)]);
  // Some phones write 0 as the last coefficient of the scan, where the standard requires 63.
  const invalidScan = Buffer.from(clean);
  invalidScan[clean.indexOf(Buffer.from([0xff, 0xda])) + 12] = 0;
  const withoutMiddle = Buffer.concat([clean.subarray(0, clean.length >> 1), clean.subarray(-200)]);

  test.each([
    ['bytes between its markers', extraBytes],
    ['invalid scan parameters', invalidScan],
  ])('with %s has the pixels of the clean file', async (_, bytes) => {
    expect(await decodeFile(bytes)).toEqual(await sharp(clean).raw().toBuffer());
  });

  test('is rejected only if it lost pixels, and with the reason for that file', async () => {
    const files = Object.entries({
      'extra-bytes.jpg': extraBytes,
      'no-eoi.jpg': clean.subarray(0, -20),
      'samsung-sos.jpg': invalidScan,
      'no-middle.jpg': withoutMiddle,
      'extra-and-truncated.jpg': extraBytes.subarray(0, -500),
    }).map(([name, bytes]) => workspace.write(name, bytes));
    const error = await validateImages(
      files,
      (file, isExclusive) => validateImageFile(file, { isExclusive }),
      () => undefined,
    ).catch((reason) => reason);
    expect(error.message.split('\n')).toEqual([
      expect.stringMatching(/no-eoi.jpg: .*premature end of JPEG image/),
      expect.stringMatching(/no-middle.jpg: .*premature end of data segment/),
      expect.stringMatching(/extra-and-truncated.jpg: the image is corrupt/),
    ]);
  });
});

describe('a TIFF', () => {
  test.each([
    ['grey floats from 0 to 1', createTiff(Float32Array.of(0.53), 'grey'), [135, 135, 135]],
    ['grey floats from 0 to 255', createTiff(Float32Array.of(135), 'grey'), [135, 135, 135]],
    ['linear RGB floats', createTiff(Float32Array.of(0.5, 0.2, 1), 'rgb'), [188, 124, 255]],
    ['linear RGB floats with alpha', createTiff(Float32Array.of(0.5, 0.2, 1, 1), 'rgb'), [188, 124, 255]],
    ['Lab', createTiff(Uint8Array.of(128, 0, 0), 'lab'), [119, 119, 119]],
  ])('of %s decodes to its colour', async (_, bytes, expected) => {
    expect([...(await decodeFile(bytes)).subarray(0, 3)]).toEqual(expected);
  });

  test.each([
    [createTiff(Float32Array.of(40_000), 'grey'), /values run from 40000 to 40000/],
    [createTiff(Float32Array.of(-1), 'grey'), /values run from -1 to -1/],
    [createTiff(Float32Array.of(128, 50, 255), 'rgb'), /black and white are unknown/],
    [createTiff(Float32Array.of(0.5, 1), 'grey'), /alpha channel/],
  ])('that would be blank is rejected (%#)', async (bytes, expected) => {
    await expect(decodeFile(bytes)).rejects.toThrow(expected);
  });
});

test.each([2, 3, 4, 5, 6, 7, 8])('masks and points follow the EXIF orientation %i', async (orientation) => {
  const transform = getUprightTransform(orientation);
  const stored = await createRotatedImage(1);
  const upright = await sharp(await createRotatedImage(orientation), { autoOrient: true }).toBuffer();
  const expected = await measureBrightArea(upright);
  expect(await measureBrightArea(await transformMask(stored, transform))).toEqual(expected);
  expect(await measureBrightArea(await transformMask(upright, invertTransform(transform)))).toEqual(
    await measureBrightArea(stored),
  );
  const [left, top, right, bottom] = expected.box;
  expect(transformPoint([16, 8], { width: 64, height: 32 }, transform)).toEqual([
    (left + right) / 2,
    (top + bottom) / 2,
  ]);
});

describe('the first two landmarks', () => {
  const face = alignToPupils(BASIC_TEMPLATE.points, computeAlignedPupils({ width: 562, height: 762 }));
  const replaceFirstPoints = (first: number, second: number): Point[] => [face[first], face[second], ...face.slice(2)];

  test('are not pupils if they are 5 px apart on the lip', () => {
    const file = join(root, 'test', 'cases', 'tem-first-points-not-pupils', 'faces', 'drawn.tem');
    expect(() => assertPupils('drawn.png', parseTem(file, readFileSync(file, 'utf8')).points)).toThrow(
      /are 5 px apart/,
    );
  });

  test.each([
    ['swapped', 1, 0],
    ['the corners of the mouth', 21, 24],
    ['the two cheeks', 40, 32],
    ['neighbours on the outline', 32, 33],
  ])('are not pupils if they are %s', (_, first, second) => {
    expect(() => assertPupils('face', replaceFirstPoints(first, second))).toThrow(/must be the pupils/);
  });

  test('are pupils in a tilted face, and in a template of only those two', () => {
    const tilted = alignToPupils(face, [
      [300, 200],
      [240, 350],
    ]);
    for (const points of [tilted, face.slice(0, 2)]) expect(() => assertPupils('face', points)).not.toThrow();
  });
});
