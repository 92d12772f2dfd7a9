// Simulated files, modelled on what laboratories' trackers and scripts write, each with its expected values.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import Papa from 'papaparse';
import { afterAll, describe, expect, test } from 'vitest';
import writeXlsxFile from 'write-excel-file/node';
import { parse } from 'yaml';
import { computeFixatedTimes } from '../../../src/main/gaze/gaze-points.ts';
import { assessQuality } from '../../../src/main/gaze/quality-status.ts';
import { ASC_HEADER, buildAscTrial } from '../../helpers/asc.ts';
import { inspectFile, listImageNames, readGaze } from '../../helpers/gaze-files.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';
import { GAZE_TABLES, formatRows } from '../../helpers/tables.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const getCasePath = (path: string) => join(root, 'test', 'cases', path);
const readCaseText = (path: string) => readFileSync(getCasePath(path), 'utf8');
const readCase = (name: string, file: string) =>
  readGaze(getCasePath(`${name}/${file}`), parse(readCaseText(`${name}/m.yaml`)));
const SCREEN = { width: 1920, height: 1080, widthCm: 53, distanceCm: 60 };

describe('BIDS', () => {
  const PREFIX = 'sub-01/beh/sub-01_task-v';
  const MAPPING = {
    onsetMessage: 'image_on',
    offsetMessage: 'image_off',
    imageVariable: 'onset text',
    placement: 'fill',
  };

  function writeEye(directory: string, label: string, rows: number[][], sidecar = {}) {
    const stem = `${directory}/${PREFIX}_recording-${label}_physio`;
    const columns = ['timestamp', 'x_coordinate', 'y_coordinate'];
    workspace.write(`${stem}.json`, JSON.stringify({ Columns: columns, SamplingFrequency: 100, ...sidecar }));
    return workspace.write(`${stem}.tsv.gz`, gzipSync(formatRows(rows, '\t')));
  }
  const createSamples = (x: number, y: number) => range(20).map((row) => [5000 + 10 * row, x, y]);

  test.each(['by-time', 'by-rows'])(
    'case bids-onset-rows: %s shows the image while gaze is at x = 600',
    async (form) => {
      const file = getCasePath(`bids-onset-rows/${form}/${PREFIX}_recording-eye1_physio.tsv.gz`);
      const [{ viewings: presentations, samples }] = (await readGaze(file, MAPPING)).trials;
      expect(presentations).toMatchObject([{ onset: 2000, offset: 3000 }]);
      expect(new Set(samples.leftX.filter((_, row) => samples.time[row] >= 2000 && samples.time[row] < 3000))).toEqual(
        new Set([600]),
      );
    },
  );

  test('OnsetSource may name another column, and durations may be milliseconds', async () => {
    const rows = createSamples(1, 2).map((cells, row) => [...cells, 100 + row / 2]);
    const file = writeEye('source', 'eye1', rows, { Columns: ['timestamp', 'x_coordinate', 'y_coordinate', 'clock'] });
    const sidecar = { Columns: ['onset', 'duration', 'trial_type'], OnsetSource: 'clock' };
    workspace.write(`source/${PREFIX}_recording-eye1_physioevents.json`, JSON.stringify(sidecar));
    workspace.write(`source/${PREFIX}_recording-eye1_physioevents.tsv.gz`, gzipSync('102.25\t120\tfixation\n'));
    const [{ events }] = (await readGaze(file)).trials;
    expect([events.start[0], events.duration[0]]).toEqual([5045, 120]);
  });

  test('recording-left and recording-right are merged into one recording, and the cardiac one is ignored', async () => {
    const left = writeEye('eyes', 'left', createSamples(100, 50));
    const right = writeEye('eyes', 'right', createSamples(110, 50));
    writeEye('eyes', 'cardiac', [[1, 2]], { Columns: ['timestamp', 'cardiac'] });
    const recordings = [await readGaze(left), await readGaze(right)];
    expect(recordings[0].trials.map(({ samples }) => [samples.leftX[0], samples.rightX[0]])).toEqual([[100, 110]]);
    expect(recordings[1].trials[0].id).toBe(recordings[0].trials[0].id);
    expect(recordings[0].sidecarFiles).toEqual([right]);
  });

  test.each([
    [['center', 'center'], {}, [500, 250], 1],
    [['center', 'center'], { yAxis: 'down' }, [500, 350], 0],
    [['bottom', 'left'], {}, [100, 550], 0],
    [['top', 'right'], {}, [700, 50], 0],
  ])('ScreenOrigin %j with %j puts 100, 50 at %j', async (origin, mapping, expected, noteCount) => {
    const presentation = { ScreenOrigin: origin, ScreenResolution: [800, 600] };
    workspace.write(`origin/${PREFIX}_events.json`, JSON.stringify({ StimulusPresentation: presentation }));
    const { trials, notes } = await readGaze(writeEye('origin', 'eye1', createSamples(100, 50)), mapping);
    expect([trials[0].samples.combinedX[0], trials[0].samples.combinedY[0]]).toEqual(expected);
    expect(notes).toHaveLength(noteCount);
  });
});

test('case edf-remote-mode', async () => {
  expect(await inspectFile(getCasePath('edf-remote-mode/remote.edf'))).toMatchObject({
    samples: 300,
    rate_hz: [500],
    eyes: ['L'],
    fixations: { L: 3 },
  });
});

describe('Gazepoint', () => {
  test('case gazepoint-second-time-column: all gaze is on the image', async () => {
    const [{ events, viewings: presentations }] = (await readCase('gazepoint-second-time-column', 'A01.csv')).trials;
    const { total, onImage } = computeFixatedTimes(events, presentations[0], SCREEN);
    expect(presentations[0].onset).toBe(200_000);
    expect(onImage / total).toBe(1);
  });

  test('a log on the server’s clock shows its image from its first sample', async () => {
    const file = getCasePath('gazepoint-second-time-column/A01.csv');
    workspace.write('server/A01_trials.csv', 'image\nharbour.png\n');
    const { trials } = await readGaze(workspace.write('server/A01.csv', readFileSync(file)), { placement: 'fill' });
    expect(trials[0].viewings).toMatchObject([{ imageName: 'harbour.png', onset: 200_000 }]);
  });

  test('fixations on another clock than the samples are detected again', async () => {
    const text = readCaseText('gazepoint-second-time-column/A01.csv').replace('time,TIME', 'TIME,other');
    const [{ events }] = (await readGaze(workspace.write('A01.csv', text), { screen: SCREEN })).trials;
    expect([...events.start].map((start) => start < 2000)).toEqual([true, true, true]);
  });
});

describe('Pupil', () => {
  const SURFACE = 'surfaces/gaze_positions_on_surface_Screen.csv';

  test('case pupil-annotation-fields', async () => {
    expect(listImageNames(await readCase('pupil-annotation-fields', `e/${SURFACE}`))).toEqual([
      'harbour.png',
      'meadow.png',
    ]);
  });

  test('an annotation’s fields belong to its own trial', async () => {
    const annotations = [
      'timestamp,label,picture,practice',
      '5000,show,a.png,True',
      '5000.7,cross,b.png,',
      '5000.8,show,b.png,',
    ];
    workspace.write('fields/annotations.csv', annotations.join('\n'));
    const file = workspace.write(`fields/${SURFACE}`, readCaseText(`pupil-annotation-fields/e/${SURFACE}`));
    const mapping = { onsetMessage: 'show', imageVariable: 'picture', placement: 'fill', practiceVariable: 'practice' };
    const recording = await readGaze(file, mapping);
    expect(listImageNames(recording)).toEqual(['a.png', 'b.png']);
    expect(recording.trials.map(({ practice }) => practice)).toEqual([true, false]);
  });

  test('case pupil-old-header, and the old header of fixations', async () => {
    const inspection = await inspectFile(getCasePath(`pupil-old-header/e/${SURFACE}`));
    expect(inspection).toMatchObject({ format: 'Pupil surface export', samples: 120 });
    const fixations =
      'id,start_timestamp,duration,norm_pos_x,norm_pos_y,on_srf\n7,5,200,0.5,0.5,True\n7,5,200,0.5,0.5,True\n';
    expect(await inspectFile(workspace.write('old/p1.csv', fixations))).toMatchObject({ fixations: 1 });
  });

  test.each(['ana', 'ben'])('case pupil-same-file-name: %s is named after the directory', async (name) => {
    const { trials } = await readCase('pupil-same-file-name', `${name}/exports/000/${SURFACE}`);
    expect(trials.map(({ participant }) => participant)).toEqual([name]);
  });

  test.each([
    [`cara/000/exports/002/${SURFACE}`, 'cara'],
    [`2027_01_05/001/exports/000/${SURFACE}`, '2027_01_05-001'],
    ['dan/gaze_positions_on_surface_Screen.csv', 'dan'],
    ['eve/data/gaze.csv', 'eve'],
    ['study/surfaces/fay.csv', 'fay'],
  ])('%s belongs to participant %s', async (path, expected) => {
    const file = workspace.write(`names/${path}`, readCaseText(`pupil-old-header/e/${SURFACE}`));
    expect((await readGaze(file)).trials[0].participant).toBe(expected);
  });

  test('case pupil-surface-not-found: the 800 of 1600 ms without rows are lost', async () => {
    expect((await readCase('pupil-surface-not-found', `e/${SURFACE}`)).trials).toMatchObject([{ loss: 0.5 }]);
  });

  test('rows that are missing at a trial’s end, or throughout, count as lost gaze', async () => {
    const annotations = 'timestamp,label\n5000,show a.png\n5000.8,show b.png\n5001,show c.png\n5001.6,hide\n';
    workspace.write('hidden/annotations.csv', annotations);
    const file = workspace.write(`hidden/${SURFACE}`, readCaseText(`pupil-surface-not-found/e/${SURFACE}`));
    const { trials } = await readGaze(file, parse(readCaseText('pupil-surface-not-found/m.yaml')));
    const times = trials.flatMap(({ samples }) => [...(samples?.time ?? [])]);
    const countRows = (start: number, end: number) => times.filter((time) => time >= start && time < end).length;
    expect(trials.map(({ loss }) => loss)).toEqual([
      expect.closeTo(1 - countRows(5_000_000, 5_000_800) / 80),
      1,
      expect.closeTo(1 - countRows(5_001_000, 5_001_600) / 60),
    ]);
  });
});

describe('SMI BeGaze', () => {
  test('case smi-begaze-raw-export', async () => {
    expect(await inspectFile(getCasePath('smi-begaze-raw-export/raw.txt'))).toMatchObject({
      format: 'SMI BeGaze raw data',
      participants: 1,
      trials: 2,
      images: ['harbour.png', 'meadow.png'],
      samples: 96,
      missing_samples: { R: 24 },
      fixations: { R: 6 },
      blinks: { R: 2 },
    });
  });

  test('two participants, with binocular "Visual Intake" events', async () => {
    const text = readCaseText('smi-begaze-raw-export/raw.txt')
      .replaceAll('Right', 'Binocular')
      .replaceAll('Fixation', 'Visual Intake');
    const { trials } = await readGaze(workspace.write('two.txt', text + text.replaceAll('A01', 'A02')));
    expect(trials.map(({ participant, label }) => `${participant} ${label}`)).toEqual([
      'A01 Trial001',
      'A01 Trial002',
      'A02 Trial001',
      'A02 Trial002',
    ]);
    const { events } = trials[2];
    expect([events.duration[0], events.x[0], events.y[0]].map(Math.round)).toEqual([200, 501, 400]);
  });
});

describe('lost-gaze codes', () => {
  const MAPPING = { columns: { time: 't', x: 'x', y: 'y' }, coordinates: 'screen', placement: 'fill', screen: SCREEN };
  const readLoss = async (text: string, mapping = {}) =>
    (await readGaze(workspace.write('codes.csv', text), { ...MAPPING, ...mapping })).trials[0].loss;
  const samples = readCaseText('table-lost-gaze-code/samples.csv');

  test('case table-lost-gaze-code', async () => {
    expect(await readCase('table-lost-gaze-code', 'samples.csv')).toMatchObject({
      trials: [{ loss: 0.4 }],
      notes: [expect.stringContaining('with the code 0')],
    });
  });

  test.each(['-1,-1', '-32768,-32768', '100000000,100000000', '-9999,300', 'NaN,NaN'])(
    '%s is lost gaze',
    async (code) => {
      expect(await readLoss(samples.replace(/,0,0$/gm, `,${code}`))).toBe(0.4);
    },
  );

  test('omitted rows are lost gaze, and the mapping can name the codes', async () => {
    expect(await readLoss(samples.replace(/^.*,0,0\r?\n/gm, ''))).toBe(0.4);
    expect(await readLoss(samples.replace(/,0,0$/gm, ',7,7'), { lostGazeCodes: [7] })).toBe(0.4);
    expect(await readLoss(samples, { lostGazeCodes: [] })).toBe(0);
  });

  test('0, 0 is a valid position if gaze is distributed around it', async () => {
    const rows = range(90).map((row) => [10 * row, (row % 3) - 1, (Math.floor(row / 3) % 3) - 1]);
    expect(await readLoss(formatRows([['t', 'x', 'y'], ...rows], ','))).toBe(0);
  });
});

describe('Tobii', () => {
  test('case tobii-raw-filter: fixations are detected', async () => {
    const [{ events, precision }] = (await readCase('tobii-raw-filter', 'prolab.tsv')).trials;
    expect(events.duration).toHaveLength(3);
    for (const duration of events.duration) expect(Math.abs(duration - 400)).toBeLessThan(25);
    expect(precision).toBeCloseTo(0.08, 1);
  });

  test.each([1e6, 1e3, 1])('Pro SDK samples with tuples, in %i units a second', async (unitsPerSecond) => {
    const header = [
      'system_time_stamp',
      ...['left', 'right'].flatMap((eye) => [`${eye}_gaze_point_on_display_area`, `${eye}_gaze_point_validity`]),
    ];
    const rows = range(20).map((row) => [
      ((500 + row) * unitsPerSecond) / 100,
      '(0.25, 0.5)',
      1,
      row < 5 ? '(nan, nan)' : '(0.5, 0.5)',
      Number(row >= 5),
    ]);
    const [{ samples, sampleInterval }] = (
      await readGaze(workspace.write('sdk.csv', Papa.unparse([header, ...rows])), { screen: SCREEN })
    ).trials;
    expect([samples.time[0], samples.leftX[0], samples.rightX[4], samples.rightX[5]]).toEqual([5000, 480, NaN, 960]);
    expect(sampleInterval).toBeCloseTo(10, 6);
  });
});

describe('WebGazer', () => {
  const PLACEMENT = { anchor: 'rectangle', left: 320, top: 60, width: 1280, height: 960 };
  const records = Papa.parse<Record<string, string>>(readCaseText('webgazer-in-jspsych/A01.csv'), {
    header: true,
    skipEmptyLines: true,
  }).data.map((row) => ({
    ...row,
    webgazer_data: JSON.parse(row.webgazer_data),
    webgazer_targets: JSON.parse(row.webgazer_targets),
  }));
  const instructions = { trial_type: 'instructions', stimulus: 'Look freely. '.repeat(6000) };

  test.each([
    ['case webgazer-in-jspsych', getCasePath('webgazer-in-jspsych/A01.csv')],
    [
      'the same as JSON, after long instructions',
      workspace.write('A01.json', JSON.stringify([instructions, ...records])),
    ],
  ])('%s', async (_, file) => {
    const { trials, warnings } = await readGaze(file);
    expect(
      trials.map(({ participant, samples, viewings: presentations }) => [
        participant,
        samples.time.length,
        presentations,
      ]),
    ).toEqual(
      ['harbour.png', 'meadow.png'].map((imageName) => [
        'A01',
        30,
        [{ imageName, placement: PLACEMENT, onset: 0, offset: null }],
      ]),
    );
    expect(warnings).toEqual([]);
  });

  test('images in HTML are placed by their ids, and a trial without samples is lost', async () => {
    const trial = {
      ...records[0],
      subject: 'ana',
      stimulus: `<img id="b" src='img/b.png'><img src="img/a.png" id="a">`,
      webgazer_targets: { '#a': { x: 0, y: 0, width: 9, height: 9 }, '#b': { x: 500, y: 0, width: 9, height: 9 } },
    };
    const { trials } = await readGaze(
      workspace.write('html.json', JSON.stringify([trial, { ...records[1], webgazer_data: [] }])),
    );
    expect(trials).toMatchObject([
      {
        participant: 'ana',
        loss: 0,
        viewings: [
          { imageName: 'img/b.png', placement: { left: 500 } },
          { imageName: 'img/a.png', placement: { left: 0 } },
        ],
      },
      { participant: 'ana', loss: 1 },
    ]);
  });
});

describe('a last line without a line end', () => {
  test('case whole-last-line-without-newline', async () => {
    const inspection = await inspectFile(getCasePath('whole-last-line-without-newline/events.txt'));
    expect(inspection).toMatchObject({ trials: 2, fixations: { L: 6 }, messages: 3 });
    expect(inspection.warnings.join()).not.toContain('truncated');
  });

  const asc =
    ASC_HEADER +
    [1, 2]
      .map((trial) => buildAscTrial(trial, [{ position: [9, 9], ms: 20, message: '!V IMGLOAD FILL a.png' }]))
      .join('');
  const formatSample = (kind: string) => formatRows(GAZE_TABLES[kind].rows, GAZE_TABLES[kind].separator);
  test.each([
    ...Object.keys(GAZE_TABLES)
      .filter((kind) => !kind.includes('mapped'))
      .map((kind) => [kind, formatSample(kind)]),
    ['SMI samples that end in a message', `${formatSample('SMI samples')}5300000\tMSG\t1\t# Message: done\n`],
    ['Data Viewer fixations with a footer', `${formatSample('Data Viewer fixations')}End of report\n`],
    ['EyeLink text that ends in a variable', `${asc}MSG\t30000 !V TRIAL_VAR key space\n`],
    ['EyeLink text that ends in an input', `${asc}INPUT\t30000\t127\n`],
    ['EyeLink samples without flags', '100\t  1.0\t  2.0\t  3.0\n102\t  1.0\t  2.0\t  3.0\n'],
  ])('changes nothing in %s', async (_, text) => {
    expect(await inspectFile(workspace.write('end.txt', text.slice(0, -1)))).toEqual(
      await inspectFile(workspace.write('end.txt', text)),
    );
  });

  test('is treated as truncated if it lacks cells', async () => {
    const text = readCaseText('whole-last-line-without-newline/events.txt');
    const start = text.lastIndexOf('Fixation L');
    const lengths = fc.integer({ min: start + 1, max: text.indexOf(',750', start) });
    const property = fc.property(lengths, async (length) => {
      const { trials, warnings } = await inspectFile(workspace.write('truncated.txt', text.slice(0, length)));
      expect([trials, warnings[0]]).toEqual([1, 'it is truncated in trial 2, which was left out.']);
    });
    await fc.assert(property, { ...PROPERTY_TEST_OPTIONS, numRuns: 30 });
  });
});

describe('generic tables', () => {
  const readDurations = async (text: string, mapping?: object) => {
    const { trials, warnings } = await readGaze(workspace.write('durations.csv', text), mapping);
    return { durations: [...trials[0].events.duration], warnings };
  };

  test.each([
    ['participant,image,x,y\np,a,5,5\np,a,9,9\n', undefined, [250, 250], 'each counts as 250 ms'],
    ['participant,image,x,y\np,a,5,5\np,a,9,9\n', { fixationDurationMs: 100 }, [100, 100], null],
    [
      'participant,image,x,y,onset\np,a,5,5,0\np,a,9,9,200\np,a,7,7,600\n',
      undefined,
      [200, 400, 300],
      'until the next onset',
    ],
    ['participant,image,x,y,start_ms,end_ms\np,a,5,5,0,180\np,a,9,9,200,500\n', undefined, [180, 300], null],
  ])('fixations without durations are read (%#)', async (text, mapping, durations, warning) => {
    expect(await readDurations(text, mapping)).toEqual({
      durations,
      warnings: warning ? [expect.stringContaining(warning)] : [],
    });
  });

  test('a Data Viewer report needs no durations either', async () => {
    const report = 'CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_START,CURRENT_FIX_END\n5,5,10,190\n';
    expect((await readDurations(report)).durations).toEqual([180]);
  });

  test.each(['t', 'fix_dur', 'Timestamp'])(
    'a column "%s" that may hold durations is reported, not ignored',
    async (name) => {
      await expect(readDurations(`participant,image,x,y,${name}\np,a,5,5,100\n`)).rejects.toThrow(
        `If "${name}" is a fixation’s duration`,
      );
    },
  );

  test('trials without labels are numbered for each participant, and keep the ids of released projects', async () => {
    const text = 'participant,image,x,y,duration_ms\np,a,5,5,100\nq,a,5,5,100\np,b,5,5,100\n';
    const { trials } = await readGaze(workspace.write('labels.csv', text));
    expect(trials.map(({ participant, label }) => participant + label)).toEqual(['p1', 'q1', 'p2']);
    expect(trials[2].id).toBe('eeab645910698b5944559e7c09ef38a1');
  });
});

describe('trackers’ tables', () => {
  test.each(['Data Viewer fixations', 'Tobii Pro Lab', 'SMI samples', 'SMI events', 'Gazepoint', 'Tobii SDK'])(
    '%s is read from every sheet of a workbook',
    async (kind) => {
      const { rows } = GAZE_TABLES[kind];
      const sheets = ['Ana', 'Ben'].map((sheet) => ({
        sheet,
        data: rows.map((cells) => cells.map((cell) => (cell === 'Hélène' ? sheet : cell))),
      }));
      const { trials } = await readGaze(workspace.write('sheets.xlsx', await writeXlsxFile(sheets).toBuffer()));
      expect(trials.map(({ participant }) => participant)).toEqual(['Ana', 'Ben']);
    },
  );

  test.each([',', '.'])('thousands separators "%s" and a row of units change no number', async (separator) => {
    const text = readCaseText('tobii-raw-filter/prolab.tsv');
    const [header, ...rows] = text.replace(/(?<=\d)(?=(\d{3})+\b)/g, separator).split('\n');
    const { trials } = await readGaze(workspace.write('grouped.tsv', [header, 'µs\t-\t-', ...rows].join('\n')));
    expect(trials).toEqual((await readGaze(workspace.write('clean.tsv', text))).trials);
  });

  test('R’s row names and spaces shift no column', async () => {
    const text = '"CURRENT_FIX_DURATION" "CURRENT_FIX_X" "CURRENT_FIX_Y"\n"1" 200 30 40\n"2" 100 50 60\n';
    const [{ events }] = (await readGaze(workspace.write('r.txt', text))).trials;
    expect([...events.duration, ...events.x]).toEqual([200, 100, 30, 50]);
  });
});

describe('quality', () => {
  const MEASURED = { validationError: NaN, loss: 0.02, precision: NaN, drift: NaN, onImage: 0.9 };

  test.each([
    [{}, 'pass'],
    [{ onImage: NaN }, 'check'],
    [{ loss: NaN, onImage: NaN }, 'check'],
    [{ loss: NaN }, 'unrated'],
    [{ loss: NaN, onImage: 0.1 }, 'fail'],
  ])('measures changed by %o give "%s"', (changes, expectedStatus) => {
    expect(assessQuality({ ...MEASURED, ...changes }, []).verdict).toBe(expectedStatus);
  });

  test('missing .vcl files are reported only if the mapping needs them', async () => {
    const message = '!V DRAW_LIST missing.vcl\nMSG\t10000 !V TRIAL_VAR picture a.png';
    const file = workspace.write('builder.asc', ASC_HEADER + buildAscTrial(1, [{ position: [9, 9], ms: 20, message }]));
    expect((await readGaze(file, { imageVariable: 'picture' })).warnings).toEqual([
      expect.stringContaining('missing.vcl'),
    ]);
    expect((await readGaze(file, { imageVariable: 'picture', placement: 'fill' })).warnings).toEqual([]);
  });
});
