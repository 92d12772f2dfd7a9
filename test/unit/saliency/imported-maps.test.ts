import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { unzipSync } from 'fflate';
import sharp from 'sharp';
import { afterAll, expect, test } from 'vitest';
import { decodeMap, encodeMap } from '../../../src/main/io/map-codec.ts';
import { encodeNpy } from '../../../src/main/io/npy.ts';
import { readMapFile } from '../../../src/main/saliency/imported/read-map-file.ts';
import readMaps, { hasAspectRatio } from '../../../src/main/saliency/imported/read-maps.ts';
import { decodeImportedMap } from '../../../src/main/steps/saliency/imported-maps.ts';
import { drawImage } from '../../helpers/image-files.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const NUMPY_FILES = unzipSync(readFileSync(join(import.meta.dirname, 'numpy-arrays.npz')));
const readBytes = (name: string, bytes: Uint8Array) => readMapFile(workspace.write(name, bytes));

/** Imports a map of 2 rows for an image of its size, and returns its values as a study receives them. */
async function importValues(values: number[], settings = {}) {
  const image = { width: values.length / 2, height: 2 };
  const file = workspace.write('map.npy', encodeNpy(Float32Array.from(values), image.height, image.width));
  const request = { maps: [{ file, image }], outputDirectory: workspace.path('encoded'), ...settings };
  const [encoded] = await readMaps(request, {}, () => undefined);
  return [...decodeImportedMap({ bytes: readFileSync(encoded.file), image }, { fit: 'whole' }).values];
}

test('every dtype, byte order, memory order and singleton axis that NumPy saves gives the same map', async () => {
  const names = Object.keys(NUMPY_FILES).filter((name) => name.startsWith('map '));
  expect(names).toHaveLength(30);
  for (const name of names)
    expect(await readBytes('a.npy', NUMPY_FILES[name]), name).toEqual({
      width: 4,
      height: 3,
      values: Float64Array.from(range(12)),
    });
  expect((await readBytes('a.npy', NUMPY_FILES['bool.npy'])).values.join('')).toBe('000000111111');
});

test.each([
  ['object', 'the dtype is |O'],
  ['complex', 'the dtype is <c8'],
  ['structured', 'the dtype is structured'],
  ['channels', 'the array’s shape is (3, 4, 3)'],
  ['vector', 'the array’s shape is (12)'],
  ['empty', 'the array’s shape is (0, 4)'],
])('an array of the kind "%s" is rejected by name', async (name, cause) => {
  await expect(readBytes(`${name}.npy`, NUMPY_FILES[`${name}.npy`])).rejects.toThrow(`${name}.npy: ${cause}`);
});

test('every truncation of a .npy file is rejected by name', async () => {
  const bytes = NUMPY_FILES['map <f4.npy'];
  for (const length of range(bytes.length))
    await expect(readBytes('cut.npy', bytes.subarray(0, length))).rejects.toThrow('cut.npy: ');
});

test('grey images keep 8 or 16 bits, and colour, transparency and corruption are rejected', async () => {
  const levels = Uint16Array.of(0, 1, 257, 65_535);
  const png16 = await sharp(levels, { raw: { width: 2, height: 2, channels: 1 } })
    .toColourspace('grey16')
    .png()
    .toBuffer();
  expect([...(await readBytes('a.png', png16)).values]).toEqual([...levels]);
  const ramp = drawImage(3, 1, (x) => 100 * x);
  expect([...(await readBytes('a.png', await ramp.clone().png().toBuffer())).values]).toEqual([0, 100, 200]);
  const translucent = await ramp.ensureAlpha(0.5).png().toBuffer();
  await expect(readBytes('a.png', translucent)).rejects.toThrow('a.png: the image has transparent pixels');
  const heatMap = await drawImage(3, 1, (x) => [100 * x, 0, 128])
    .png()
    .toBuffer();
  await expect(readBytes('jet.png', heatMap)).rejects.toThrow('jet.png: this is a colour image');
  await expect(readBytes('cut.png', heatMap.subarray(0, 30))).rejects.toThrow('cut.png: the image is corrupt');
});

test('negative values are shifted, log densities must be declared, and non-finite values are located', async () => {
  expect(await importValues([1, 2, 3, 4])).toEqual([0.25, 0.5, 0.75, 1]);
  expect(await importValues([-1, 0, 1, 3])).toEqual([0, 0.25, 0.5, 1]);
  const logDensity = [0.125, 0.125, 0.25, 0.5].map(Math.log);
  await expect(importValues(logDensity)).rejects.toThrow('map.npy: no value is positive');
  const closeTo = (values: number[]) => values.map((value) => expect.closeTo(value, 6));
  expect(await importValues(logDensity, { values: 'log-density' })).toEqual(closeTo([0.25, 0.25, 0.5, 1]));
  expect(await importValues(logDensity, { values: 'saliency' })).toEqual(closeTo([0, 0, 0.5, 1]));
  expect(await importValues([-Infinity, -900, -900, -900], { values: 'log-density' })).toEqual([0, 1, 1, 1]);
  await expect(importValues([0, 1, NaN, 1])).rejects.toThrow('map.npy: the value at index [1, 0] is NaN');
  await expect(importValues([0, Infinity, 0, 1])).rejects.toThrow('[0, 1] is Infinity');
});

test.each([
  [[25, 19], [800, 600], true],
  [[9, 7], [800, 600], true],
  [[10, 7], [800, 600], true],
  [[303, 227], [800, 600], true],
  [[7, 7], [500, 490], true],
  [[7, 7], [800, 600], false],
  [[224, 224], [800, 600], false],
  [[600, 800], [800, 600], false],
  [[640, 360], [800, 600], false],
])('whether a map of %j has the aspect ratio of an image of %j is %s', (map, image, expected) => {
  expect(hasAspectRatio({ width: map[0], height: map[1] }, { width: image[0], height: image[1] })).toBe(expected);
});

test('the codec keeps small maps and maps of integers exactly', () => {
  const valueKinds = [fc.float({ min: 0, noNaN: true, noDefaultInfinity: true }), fc.nat(65_535)];
  const rows = fc.oneof(...valueKinds.map((value) => fc.array(fc.tuple(value, value, value), { minLength: 1 })));
  fc.assert(
    fc.property(rows, (values) => {
      const map = { values: Float32Array.from(values.flat()), width: 3, height: values.length };
      expect(decodeMap(encodeMap(map))).toEqual(map);
    }),
    PROPERTY_TEST_OPTIONS,
  );
});

test.each([0, 1000])(
  'a large map with an offset of %d keeps its tails and its range, in a quarter of its size',
  (offset) => {
    const values = Float32Array.from({ length: 640 * 480 }, (_, index) => {
      const squaredDistance = ((index % 640) - 200) ** 2 + (Math.floor(index / 640) - 300) ** 2;
      return offset + Math.exp(-squaredDistance / 5000);
    });
    const bytes = encodeMap({ values, width: 640, height: 480 });
    expect(bytes.length).toBeLessThan(values.byteLength / 4);
    const errors = decodeMap(bytes).values.map(
      (value, index) => Math.abs(value - values[index]) / Math.min(1, values[index]),
    );
    expect(errors.reduce((first, second) => Math.max(first, second))).toBeLessThanOrEqual(2 ** -12);
  },
);

test('the fit "crop" takes the central square of a coarse map', () => {
  const bytes = encodeMap({ values: Float32Array.from(range(6)), width: 6, height: 1 });
  const { values, width, height } = decodeImportedMap({ bytes, image: { width: 900, height: 300 } }, {});
  expect([width, height]).toEqual([227, 227]);
  // The square spans the ramp from 1.5 to 3.5.
  expect(values[0]).toBeCloseTo(1.5 / 3.5, 2);
  expect(values[226]).toBe(1);
});
