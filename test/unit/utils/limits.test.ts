// Each documented limit rejects a file and names it. Sparse files show that the size is checked before reading.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import sharp from 'sharp';
import { afterAll, afterEach, expect, test } from 'vitest';
import readResponses from '../../../src/main/behaviour/read-responses.ts';
import { readYamlFile } from '../../../src/main/cli/yaml-file.ts';
import readRecording from '../../../src/main/gaze/read-recording.ts';
import { readCheckpoint } from '../../../src/main/networks/weights/checkpoint.ts';
import { validateImageFile } from '../../../src/main/stimuli/validate-images.ts';
import { parseTem } from '../../../src/main/stimuli/faces/tem-files.ts';
import { listImages } from '../../../src/main/stimuli/list-images.ts';
import { LIMITS } from '../../../src/main/utils/limits.ts';
import { ASC_HEADER, buildAscTrial } from '../../helpers/asc.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';
import { createBmp } from '../../helpers/bmp.ts';

const workspace = new TestWorkspace();
const DEFAULT_LIMITS = { ...LIMITS };
afterAll(() => workspace.remove());
afterEach(() => void Object.assign(LIMITS, DEFAULT_LIMITS));

const checkImageFile = (file: string) => validateImageFile(file);
const readResponseFile = (file: string) => readResponses({ file });
const readRecordingFile = (file: string) => readRecording({ file }, null, () => undefined);
const ASC = ASC_HEADER + buildAscTrial(1, [{ position: [1, 1], ms: 200 }]);

test.each([
  ['a.png', '', checkImageFile, 200],
  ['a.csv', 'participant', readResponseFile, 200],
  ['fixations.csv', `participant,image,x,y,duration\n${'p,a,1,1,100\n'.repeat(9000)}`, readRecordingFile, 200],
  ['a.xlsx', 'PK\x03\x04', readResponseFile, 30],
  ['report.xlsx', 'PK\x03\x04', readRecordingFile, 30],
  ['a.asc', ASC, readRecordingFile, 4000],
  ['a.pth', '', readCheckpoint, 2000],
  ['a.yaml', '', (file: string) => readYamlFile(file, () => undefined), 1],
])('%s is rejected for its size', async (name, initialContent, readInput, megabytes) => {
  truncateSync(workspace.write(name, initialContent), 1e6 * megabytes + 1);
  await expect(readInput(workspace.path(name))).rejects.toThrow(
    `${name}: the file has ${megabytes + 1} MB, and the limit is ${megabytes} MB.`,
  );
});

test('an image is rejected for the pixel count in its header', async () => {
  const onePixelImage = sharp({ create: { width: 1, height: 1, channels: 3, background: 'red' } });
  const png = await onePixelImage.clone().png().toBuffer();
  const jpg = await onePixelImage.jpeg().toBuffer();
  const bmp = createBmp(1, [0], 32);
  for (const offset of [16, 20]) png.writeUInt32BE(10_001, offset);
  png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
  for (const offset of [5, 7]) jpg.writeUInt16BE(10_001, jpg.indexOf(Buffer.of(0xff, 0xc0)) + offset);
  for (const offset of [18, 22]) bmp.writeUInt32LE(10_001, offset);
  for (const [name, bytes] of Object.entries({ png, jpg, bmp }))
    await expect(checkImageFile(workspace.write(`wide.${name}`, bytes))).rejects.toThrow(
      `wide.${name}: the image has more than 100 megapixels`,
    );
});

test('a table is rejected for its row count, before any row is parsed', async () => {
  const file = workspace.write(
    'long.csv',
    `participant,image,response\n"never closed${'\n'.repeat(LIMITS.tableRows + 1)}`,
  );
  await expect(readResponseFile(file)).rejects.toThrow('long.csv: it has more than 5 million rows');
});

test.each([
  ['endless.asc', ASC],
  ['endless.tsv', 'TIME\tBPOGX\tBPOGY\n'],
])('%s is rejected for a line’s length', (name, initialContent) =>
  expect(readRecordingFile(workspace.write(name, initialContent + 'x'.repeat(3e6)))).rejects.toThrow(
    /endless.*a line is longer than 1 MB/,
  ),
);

test('directory depth, landmarks and counts have limits', async () => {
  workspace.write(`deep/${'a/'.repeat(17)}a.png`, '');
  await expect(listImages(workspace.path('deep'))).rejects.toThrow('nested more than 16 deep');
  expect(() => parseTem('a.tem', '5001\n')).toThrow('from 2 to 5000');
  await expect(
    readResponseFile(workspace.write('counts.csv', 'participant,level,count,trials\np,1,1,1000001\n')),
  ).rejects.toThrow(/line 2: .*from 0 to 1000000/);
});

// Reaching these limits takes gigabytes, so the test lowers them.
test.each([
  [
    { recordingTextBytes: 1e6 },
    () => readRecordingFile(workspace.write('bomb.asc.gz', gzipSync(ASC + 'MSG 1 a\n'.repeat(2e5)))),
    'decompresses to more than 1 MB',
  ],
  [
    { spreadsheetUnpackedBytes: 1e6 },
    () => readResponseFile(workspace.write('bomb.xlsx', zipSync({ 'xl/sheet.xml': new Uint8Array(2e6) }))),
    'decompresses to more than 1 MB',
  ],
  [
    { recordingSamples: 99 },
    () => readRecordingFile(workspace.write('many.asc', ASC)),
    'million samples, which is the limit',
  ],
  [
    { imagesPerDirectory: 1 },
    () => listImages(['a', 'b'].map((name) => join(workspace.write(`many/${name}.png`, ''), '..'))[0]),
    'more than 1 images',
  ],
])('%o is enforced', async (loweredLimits, readInput, message) => {
  Object.assign(LIMITS, loweredLimits);
  await expect(readInput()).rejects.toThrow(message);
});

test('the manual states the current limits', () => {
  const [, limitsSection] = readFileSync(join(root, 'docs', 'importing.md'), 'utf8').split('## Limits');
  const formatMillions = (count: number) => (count / 1e6).toLocaleString('en');
  for (const [name, limit] of Object.entries(LIMITS)) {
    if (name.endsWith('Bytes')) expect(limitsSection, name).toMatch(new RegExp(`[ (]${formatMillions(limit)} MB`));
    else
      expect(limitsSection, name).toMatch(
        new RegExp(` (${limit.toLocaleString('en')} |${formatMillions(limit)} (million|megapixels))`),
      );
  }
});
