import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import iconv from 'iconv-lite';
import { afterAll, describe, expect, test } from 'vitest';
import writeXlsxFile from 'write-excel-file/node';
import readRecording from '../../../src/main/gaze/read-recording.ts';
import { decodeGaze } from '../../../src/main/gaze/stored-gaze.ts';
import { readMetadata } from '../../../src/main/stimuli/metadata.ts';
import { encodeNpy } from '../../../src/main/io/npy.ts';
import { serialize, deserialize } from '../../../src/main/io/serialization.ts';
import { writeCsv } from '../../../src/main/io/tables/write-csv.ts';
import expected from '../../reference/oracles/expected.json';
import { TestWorkspace } from '../../helpers/workspace.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const CLEAN_CSV =
  'participant,image,index,duration_ms,x,y\nJürgen,cat/1.jpg,0,1200,10.5,20\nJürgen,cat/1.jpg,1,300,-3.25,1040.125\nZoë,cat/1.jpg,0,250,7,8\n';
const GERMAN_CSV = CLEAN_CSV.replaceAll(',', ';').replace(/(\d)\.(\d)/g, '$1,$2');
const [HEADER, ...ROWS] = CLEAN_CSV.trim().split('\n');

async function readFixations(content: string | Uint8Array) {
  const { trials } = await readRecording({ file: workspace.write('table.csv', content) }, null, () => undefined);
  return trials
    .map((trial) => ({ ...trial, ...decodeGaze(trial) }))
    .map(({ participant, viewings: presentations, events }) => [
      participant,
      presentations[0].imageName,
      [...events.duration],
      [...events.x],
      [...events.y],
    ]);
}

describe('a fixation table', () => {
  const EXPECTED_FIXATIONS = [
    ['Jürgen', 'cat/1.jpg', [1200, 300], [10.5, -3.25], [20, 1040.125]],
    ['Zoë', 'cat/1.jpg', [250], [7], [8]],
  ];

  test.each(
    Object.entries({
      clean: CLEAN_CSV,
      'with semicolons and decimal commas': GERMAN_CSV,
      'with tabs and decimal commas': GERMAN_CSV.replaceAll(';', '\t'),
      'with quoted decimal commas': GERMAN_CSV.replace(/[^;\n]+/g, '"$&"').replaceAll(';', ','),
      'with thousands points': GERMAN_CSV.replace('1200', '1.200').replace('1040', '1.040'),
      'with thousands commas': CLEAN_CSV.replace('1200', '"1,200"'),
      'from Windows': iconv.encode(`sep=;\n${GERMAN_CSV}`.replaceAll('\n', '\r\n'), 'windows-1252'),
      'in UTF-16': iconv.encode(CLEAN_CSV.replaceAll(',', '\t'), 'utf16le', { addBOM: true }),
      'with a byte-order mark': `\ufeff${CLEAN_CSV}`,
      'under a title, with empty rows': `Study 1; image, gaze\n\n${HEADER}\n,,,,,\n${ROWS.join('\n\n')}\n\n`,
      'with other spellings of the header': CLEAN_CSV.replace(HEADER, ' Subject ,IMAGE,Index,Duration (ms),X,Y'),
      'with two tables joined': [HEADER, ROWS[0], ROWS[1], HEADER, ROWS[2]].join('\n'),
      'out of order': [HEADER, ROWS[1], ROWS[2], ROWS[0]].join('\n'),
      'with a typographic minus': CLEAN_CSV.replace('-3', '−3'),
    }),
  )('%s', async (_, content) => expect(await readFixations(content)).toEqual(EXPECTED_FIXATIONS));

  test('in a workbook’s second sheet', async () => {
    const cells = [HEADER, ...ROWS].map((row) =>
      row.split(',').map((cell) => (Number.isNaN(Number(cell)) ? cell : Number(cell))),
    );
    const workbook = await writeXlsxFile([
      { sheet: 'Notes', data: [['Read me']] },
      { sheet: 'Data', data: [['Title'], ...cells] },
    ]).toBuffer();
    expect(await readFixations(workbook)).toEqual(EXPECTED_FIXATIONS);
  });

  test('a restarted fixation index begins a second presentation', async () => {
    expect((await readFixations(`${CLEAN_CSV}Jürgen,cat/1.jpg,0,99,1,2\n`)).map((trial) => trial[2])).toEqual([
      [1200, 300],
      [99],
      [250],
    ]);
  });

  test.each([
    [
      CLEAN_CSV.replace(',y', ',height'),
      /table.csv, line 1: the column "y" is missing. The header has: participant, image/,
    ],
    [CLEAN_CSV.replace('index', 'X'), /line 1: two columns are named/],
    [CLEAN_CSV.replace('10.5', 'left'), /line 2: "left" in column "x" is not a number/],
    [CLEAN_CSV.replace('10.5', '10,5'), /line 2: the row has 7 cells and the header 6/],
    [CLEAN_CSV.replace('Zoë', '"Zoë'), /line 4: a quotation mark is never closed/],
    [CLEAN_CSV.replace(',250,', ',,'), /line 4: the column "duration_ms" has no value/],
    [CLEAN_CSV.replace(',250,', ',-250,'), /line 4: the duration -250 is negative/],
    [`${CLEAN_CSV}${ROWS[1]}\n`, /line 5: the fixations of Jürgen on cat\/1.jpg repeat a number/],
    [
      'participant;image;x;y;duration_ms\np;a;10;20;1,200\n',
      /line 2: "1,200" in column "duration_ms" could be a decimal or a thousand/,
    ],
    ['participant,image,x,y,duration\np,a,10,20,0.25\n', /look like seconds/],
    ['participant,image,x,y,duration_ms\np,a,0.5,0.25,250\n', /look like fractions of the image/],
    [
      'participant,image,x,y,duration_ms,onset_ms\np,a,5,25,250,7196724\n',
      /Onsets must count from when the image appeared/,
    ],
    [`${HEADER}\n`, /a header but no rows/],
    ['', /the file is empty/],
  ])('is rejected with the cause if it is invalid (%#)', (content, message) =>
    expect(readFixations(content)).rejects.toThrow(message),
  );
});

describe('a metadata table', () => {
  const readMetadataText = (content: string) =>
    readMetadata(workspace.write('images.csv', content), ['a/1.jpg', 'b/1.jpg', 'b/2.jpg']);

  test('gives categories, splits and custom columns, and warns of unmatched rows and images', async () => {
    const { labels, warnings } = await readMetadataText(
      'File;Category;Split;Animate\nA\\1.JPG;Cat;Train;1\n2;cat;TEST;0\n9.jpg;dog;;1\n',
    );
    expect(Object.fromEntries(labels)).toEqual({
      'a/1.jpg': { category: 'Cat', split: 'fine-tuning', metadata: { animate: '1' } },
      'b/2.jpg': { category: 'Cat', split: 'test', metadata: { animate: '0' } },
    });
    expect(warnings.join()).toMatch(
      /no image was found for 1 row: "9.jpg" \(line 4\).*has no row for 1 image: b\/1.jpg/,
    );
  });

  test.each([
    ['name,category\n2.jpg,cat\n', /the column "file" is missing/],
    ['file\n1.jpg\n', /line 2: "1.jpg" could be a\/1.jpg, b\/1.jpg/],
    ['file,split\n2.jpg,tset\n', /line 2: the split "tset"/],
    ['file,category\n2.jpg,cat\n2.jpg,dog\n', /line 3: "2.jpg" has an earlier row with other values/],
  ])('is rejected with the cause if it is invalid (%#)', (content, message) =>
    expect(readMetadataText(content)).rejects.toThrow(message),
  );
});

test('exported text cannot become a formula, and missing numbers are empty', async () => {
  await writeCsv(
    workspace.path('out.csv'),
    ['name', 'value'],
    [
      ['=1+1', -0.5],
      ['a,"b"', NaN],
      ['@x\n=y', null],
    ],
  );
  expect(readFileSync(workspace.path('out.csv'), 'utf8')).toBe('name,value\n"\'=1+1",-0.5\n"a,""b""",\n"\'@x\n=y",\n');
});

test('a map is saved byte for byte as NumPy saves it', () => {
  expect(encodeNpy(Float32Array.of(1.5, -2, 0.25, 3, 0, -0.125), 2, 3).toString('base64')).toBe(expected.files.npy);
});

test('serialization round-trips any value', async () => {
  const number = fc.double().filter((value) => !Object.is(value, -0));
  const leaf = fc.oneof(
    number,
    fc.string({ unit: 'binary' }),
    fc.constant(null),
    fc.uint8Array(),
    fc.int32Array(),
    fc.float32Array(),
    fc.float64Array(),
  );
  const value = fc.array(
    fc.dictionary(fc.constantFrom('a', 'b', 'constructor'), fc.oneof(leaf, fc.array(leaf)), { noNullPrototype: true }),
  );
  await fc.assert(
    fc.property(value, (original) => void expect(deserialize(serialize(original))).toEqual(original)),
    PROPERTY_TEST_OPTIONS,
  );
});
