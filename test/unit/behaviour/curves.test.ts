import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { countUpperResponses, inferBinaryCoding, poolLevels } from '../../../src/main/behaviour/binary-responses.ts';
import { fitNetworkCurve, fitParticipantCurve } from '../../../src/main/behaviour/curves.ts';
import readResponses from '../../../src/main/behaviour/read-responses.ts';
import { createBinomialSampler } from '../../../src/main/statistics/binomial.ts';
import { mean, computeMoments, variance } from '../../../src/main/statistics/descriptive.ts';
import { runCrawfordHowellTest } from '../../../src/main/statistics/single-case.ts';
import { runOneSampleTTest } from '../../../src/main/statistics/t-tests.ts';
import attention from '../../../src/main/steps/analysis/attention.ts';
import comparePses from '../../../src/main/steps/analysis/pse-comparison.ts';
import { runPseTests } from '../../../src/main/steps/analysis/pse-tests.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { serialize } from '../../../src/main/io/serialization.ts';
import expected from '../../reference/oracles/faces.json' with { type: 'json' };
import { MORPH_LEVELS } from '../../helpers/drawn-faces.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';
import {
  computeCoverage,
  createLogisticCurve,
  NO_LAPSE_MODEL,
  simulateCurves,
} from '../../helpers/curve-simulation.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const toProbabilityLevels = (getProbability) => MORPH_LEVELS.map((x) => ({ x, k: getProbability(x), n: 1 }));
const toCountLevels = (...responseCounts: number[]) => responseCounts.map((k, index) => ({ x: 10 * index, k, n: 20 }));
const fitParticipant = (levels, model = NO_LAPSE_MODEL) =>
  fitParticipantCurve(levels, model, 300, createSeededRandom('test'));

describe('a participant’s psychometric curve', () => {
  test('lapses make a fit without lapse rates poor, and are recovered when the rates are fitted', () => {
    const lapsing = (x: number) => 0.02 + 0.92 * createLogisticCurve(42, 0.25)(x);
    expect(mean(simulateCurves(lapsing, 30).map(({ isPoor }) => Number(isPoor)))).toBeGreaterThan(0.8);
    const curves = simulateCurves(lapsing, 30, { ...NO_LAPSE_MODEL, guess: null, lapse: null, maxRate: 0.15 });
    expect(mean(curves.map(({ lapse }) => lapse))).toBeCloseTo(0.06, 1.7);
    expect(computeCoverage(curves, 'lapse', 0.06)).toBeGreaterThan(0.8);
    expect(computeCoverage(curves, 'pse', 42.35)).toBeGreaterThan(0.8);
  });

  test('a guessing participant has no PSE, except for about 2.5% of false positives', () => {
    expect(mean(simulateCurves(() => 0.5, 120).map(({ noPse }) => Number(noPse === null)))).toBeLessThan(0.07);
  });

  test.each([
    [toCountLevels(0, 0, 0, 0), 'flat'],
    [toCountLevels(20, 20, 20), 'flat'],
    [toCountLevels(10, 9, 11, 10), 'flat'],
    [toCountLevels(19, 15, 6, 1), 'reversed'],
    [toCountLevels(20, 20, 0, 0), 'reversed'],
    [toCountLevels(0, 1, 3, 7), 'outside'],
    [toCountLevels(0, 0, 0, 8), 'outside'],
    [toCountLevels(2, 18), 'too few levels'],
    [toCountLevels(7), 'too few levels'],
  ])('%j has no PSE', (levels, noPse) => {
    expect(fitParticipant(levels)).toMatchObject({ noPse, pse: NaN, intervals: { pse: [NaN, NaN] } });
  });

  test('a step function has a PSE between its levels, and no slope', () => {
    expect(fitParticipant(toCountLevels(0, 0, 20, 20))).toMatchObject({
      pse: 15,
      slope: NaN,
      isStep: true,
      intervals: { pse: [10, 20] },
    });
    expect(fitParticipant(toCountLevels(0, 0, 10, 20))).toMatchObject({ pse: 20, intervals: { pse: [10, 30] } });
    expect(fitParticipant(toCountLevels(0, 0, 16, 20, 20))).toMatchObject({ pse: 16.25, intervals: { pse: [10, 30] } });
  });

  test('the PSE is equivariant to shifting and scaling the levels', () => {
    const levels = toCountLevels(1, 4, 9, 17, 19);
    fc.assert(
      fc.property(
        fc.double({ min: -1e3, max: 1e3, noNaN: true }),
        fc.double({ min: 1e-3, max: 1e3, noNaN: true }),
        (shift, scale) => {
          const { pse } = fitParticipant(levels.map((level) => ({ ...level, x: shift + scale * level.x })));
          expect((pse - shift) / scale).toBeCloseTo(fitParticipant(levels).pse, 5);
        },
      ),
      { seed: 6, numRuns: 20 },
    );
  });

  test.each([
    [20, 0.03],
    [7, 0.5],
    [100_000, 0.999],
  ])('samples of %i trials with probability %f have the binomial mean and variance', (n, p) => {
    const samples = range(20_000).map(createBinomialSampler(n, p, createSeededRandom('binomial')));
    expect(Math.abs(mean(samples) - n * p) / Math.sqrt((n * p * (1 - p)) / 20_000)).toBeLessThan(3.5);
    expect(variance(samples) / (n * p * (1 - p))).toBeCloseTo(1, 1);
  });
});

describe('a network’s psychometric curve', () => {
  test('the fit matches SciPy’s maximum-likelihood estimate', () => {
    const { levels, probabilities: levelProbabilities, pse, slope } = expected.network;
    const curve = fitNetworkCurve(
      levels.map((x, index) => ({ x, k: levelProbabilities[index], n: 1 })),
      NO_LAPSE_MODEL,
      0.1,
    );
    expect(curve.pse).toBeCloseTo(pse, 4);
    expect(curve.slope).toBeCloseTo(slope, 6);
    expect(curve.intervals.pse[0] < pse && pse < curve.intervals.pse[1]).toBe(true);
  });

  test('the PSE does not depend on the slope', () => {
    for (const slope of [0.005, 0.1, 1, 4])
      expect(fitNetworkCurve(toProbabilityLevels(createLogisticCurve(37, slope)), NO_LAPSE_MODEL, 0.1).pse).toBeCloseTo(
        37,
        2,
      );
    expect(fitNetworkCurve(toProbabilityLevels(createLogisticCurve(37, 200)), NO_LAPSE_MODEL, 0.1)).toMatchObject({
      pse: 37.5,
      isStep: true,
    });
  });

  test.each([
    [() => 0.5, 'flat'],
    [() => 1, 'flat'],
    [createLogisticCurve(50, 0.002), 'flat'],
    [createLogisticCurve(50, -0.1), 'reversed'],
    [createLogisticCurve(120, 0.05), 'outside'],
  ])('%s has no PSE', (getProbability, noPse) =>
    expect(fitNetworkCurve(toProbabilityLevels(getProbability), NO_LAPSE_MODEL, 0.1).noPse).toBe(noPse),
  );

  test('a non-monotonic curve is flagged as a poor fit', () => {
    expect(
      fitNetworkCurve(
        toProbabilityLevels((x) => (x > 30 && x < 90 ? 0.95 : 0.05)),
        NO_LAPSE_MODEL,
        0.1,
      ).isPoor,
    ).toBe(true);
  });
});

describe('comparing networks’ and humans’ PSEs', () => {
  test('the three tests match SciPy', () => {
    const { people: humans, runs, margin, singleCase, zInterval, equivalenceP, paper } = expected.tests;
    const actual = runPseTests(runs, computeMoments(humans), margin, 14);
    const toCloseMatchers = (values) =>
      Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expect.closeTo(value, 8)]));
    expect(actual.singleCase).toMatchObject({
      ...toCloseMatchers(singleCase),
      zInterval: zInterval.map((bound) => expect.closeTo(bound, 7)),
    });
    expect(actual.equivalence).toMatchObject(
      toCloseMatchers({ p: equivalenceP, correctedP: Math.min(1, 14 * equivalenceP) }),
    );
    expect(actual.paper).toMatchObject(toCloseMatchers({ ...paper, correctedP: 14 * paper.p }));
  });

  test('under the null hypothesis the single-case test rejects 5% of the time, and the paper’s test about 70%', () => {
    const { normal } = createSeededRandom('people');
    const tests = range(1500).map(() => {
      const humans = computeMoments(range(30).map(normal));
      const singleValue = normal();
      return { singleCase: runCrawfordHowellTest(humans, singleValue), paper: runOneSampleTTest(humans, singleValue) };
    });
    expect(mean(tests.map(({ singleCase }) => Number(singleCase.p < 0.05)))).toBeCloseTo(0.05, 1.5);
    expect(mean(tests.map(({ paper }) => Number(paper.p < 0.05)))).toBeCloseTo(0.71, 1.2);
  });

  test('the ranking depends on PSEs and not on slopes, and a missing PSE never improves a rank', () => {
    const networks = {
      far: [createLogisticCurve(70, 0.1), createLogisticCurve(72, 0.1)],
      shallow: [createLogisticCurve(42, 0.01), createLogisticCurve(38, 0.01)],
      half: [createLogisticCurve(40, 0.1), () => 0.5],
      steep: [createLogisticCurve(44, 1), createLogisticCurve(44, 1)],
      none: [() => 0.2, () => 0.9],
    };
    const conditions = [
      { name: 'grey', reference: '' },
      { name: 'grey+cover-nose', reference: '' },
    ];
    const probes = Object.values(networks)
      .flat()
      .flatMap((getProbability, run) =>
        [getProbability, createLogisticCurve(90, 0.1)].map((getConditionProbability, condition) => ({
          path: workspace.write(
            `probe-${run}-${condition}`,
            serialize({
              probabilities: Float32Array.from(
                MORPH_LEVELS.flatMap((x) => [getConditionProbability(x), 1 - getConditionProbability(x)]),
              ),
            }),
          ),
        })),
      );
    const humans = [36, 40, 44, NaN].map((pse) => ({ pse, continuum: 'ab', condition: '' }));
    const { ranking, cells, upper } = comparePses(
      {
        model: NO_LAPSE_MODEL,
        leastRise: 0.1,
        margin: null,
        levels: MORPH_LEVELS,
        networks: Object.keys(networks),
        upper: null,
        compared: 'ab',
        conditions,
        ranked: ['grey'],
      },
      { people: [humans, [{ pse: 99, continuum: 'other', condition: '' }]], probes },
    );
    expect(upper).toBe(0);
    expect(ranking.map(({ network, rank, distance }) => [network, rank, Number(distance.toFixed(2))])).toEqual([
      ['shallow', 1, 0.5],
      ['steep', 2, 1],
      ['half', 3, 7.5],
      ['far', 4, 7.75],
      ['none', NaN, 15],
    ]);
    expect(cells[4]).toMatchObject({
      network: 'half',
      pse: NaN,
      tests: null,
      familySize: 5,
      people: { n: 3, mean: 40 },
    });
  });
});

test('attention is the fraction of a map inside an AOI, reported with the AOI’s fraction of the area', () => {
  const corner = Float32Array.from(range(16), (pixelIndex) => (pixelIndex === 0 ? 1 : pixelIndex === 15 ? 1 / 3 : 0));
  const createProbeOutput = (...levels: Float32Array[]) => ({
    probabilities: new Float32Array(4),
    maps: [Float32Array.from(levels.flatMap((map) => [...map]))],
  });
  const rectangle = { left: 0, top: 0, width: 50, height: 25 };
  const conditions = [
    { name: 'colour', links: [] },
    {
      name: 'invert+only-it',
      links: [
        { effect: 'invert', amount: 0 },
        { effect: 'only', rectangle },
      ],
    },
    { name: 'blur-2', links: [] },
  ];
  const { rows } = attention(
    { size: { width: 100, height: 200 }, regions: { eye: rectangle }, midline: 25, conditions },
    {
      probes: [
        createProbeOutput(corner, new Float32Array(16)),
        createProbeOutput(corner, corner),
        createProbeOutput(new Float32Array(16), new Float32Array(16)),
      ],
    },
  );
  const actual = rows.map(({ measures }) =>
    measures.map(({ name, value, even: uniform }) => [
      name,
      ...[value, uniform].map((fraction) => Number(fraction.toFixed(4))),
    ]),
  );
  expect(actual[0]).toEqual([
    ['eye', 0.375, 0.0625],
    ['left bias', 0.5, -0.5],
  ]);
  expect(actual[1]).toEqual([
    ['eye', 0.125, 0.0625],
    ['left bias', -0.5, -0.5],
    ['shift', 0.5, 0.875],
    ['inside aperture', 0.125, 0.0625],
  ]);
  expect(actual[2]).toEqual([
    ['eye', NaN, 0.0625],
    ['left bias', NaN, -0.5],
  ]);
  expect(rows.map(({ emptyMaps }) => emptyMaps)).toEqual([1, 0, 2]);
});

describe('tables of responses at levels', () => {
  const trials = [
    [0, 'a'],
    [0, 'a'],
    [0.5, 'a'],
    [0.5, 's'],
    [1, 's'],
    [1, 's'],
  ] as const;
  const EXPECTED_LEVELS = [
    { x: 0, k: 0, n: 2 },
    { x: 0.5, k: 1, n: 2 },
    { x: 1, k: 2, n: 2 },
  ];
  const readText = (text: string, mapping = {}) => readResponses({ file: workspace.write('p07.csv', text), mapping });

  test('a row of totals is not read as a participant', async () => {
    const table = 'participant,level,count,trials\nTom,0,1,20\nTom,50,9,20\nTom,100,19,20\n';
    expect((await readText(`${table}Total,150,29,60\nMean:,50,9.67,20\n`)).trials).toEqual(
      (await readText(table)).trials,
    );
  });
  const formatTable = (header: string, formatRow) =>
    [header, ...trials.map(([level, key], trial) => formatRow(level, key, trial))].join('\n');
  const getPooledLevels = ({ trials: tableTrials, upper }) =>
    poolLevels(tableTrials.map((trial) => countUpperResponses(trial, inferBinaryCoding(tableTrials, upper))));

  test.each([
    ['trials', formatTable('participant,level,response', (level, key) => `p07,${level},${key}`), {}],
    [
      'decimal commas and a title',
      formatTable(
        'Day 1\n\nSubject;LEVEL;Answer',
        (level, key) => `p07;${String(level).replace('.', ',')};${key.toUpperCase()}`,
      ),
      {},
    ],
    [
      'percent signs and 1.0',
      formatTable('participant,morph,response', (level, key) => `p07,${level} %,${key === 's' ? '1.0' : '0'}`),
      {},
    ],
    ['counts', 'participant,level,k,n\np07,0,0,2\np07,0.5,1,2\np07,1,2,2', {}],
    ['counts of the lower answer', 'participant,level,k,n\np07,0,2,2\np07,0.5,1,2\np07,1,0,2', {}],
    ['percentages', 'participant,level,share,trials\np07,0,0,2\np07,0.5,50,2\np07,1,100,2', {}],
    [
      'a count for each answer',
      'participant,level,response,count\np07,0,a,2\np07,0.5,a,1\np07,0.5,s,1\np07,1,s,2\np07,1,a,0',
      {},
    ],
    [
      'a count that numbers the trials',
      formatTable('participant,level,response,count', (level, key, trial) => `p07,${level},${key},${trial + 1}`),
      {},
    ],
    [
      'mapped columns',
      'x\tasian\tof\n0\t0\t2\n0.5\t1\t2\n1\t2\t2',
      { participant: 'p07', columns: { level: 'x', count: 'asian', trials: 'of' } },
    ],
  ])('%s', async (_, text, mapping) => {
    const table = await readText(text, mapping);
    expect(getPooledLevels(table)).toEqual(EXPECTED_LEVELS);
    expect(table.trials[0].participant).toBe('p07');
  });

  test('reads a PsychoPy file with instructions, practice, a missed response and lists of keys', async () => {
    const header =
      '\ufeffblend,practice_loop.thisRepN,practice_loop.thisN,trials.thisRepN,trials.thisN,go.keys,key_resp.keys,key_resp.rt,participant,session,expName,psychopyVersion,';
    const rest = 'p07,001,faces,2024.2.4,';
    const rows = [`,,,,,space,,,${rest}`, `0,0,0,,,,s,0.9,${rest}`, `1,,,0,0,,None,,${rest}`].join('\n');
    const text = formatTable(
      `${header}\n${rows}`,
      (level, key, trial) => `${level},,,0,${trial},,"['${key}']",[0.5],${rest}`,
    );
    const table = await readText(text, { columns: { level: 'blend', response: 'key_resp.keys' } });
    expect(getPooledLevels(table)).toEqual(EXPECTED_LEVELS);
    expect(table.trials[1]).toMatchObject({ participant: 'p07', responseMs: 500 });
    await expect(readText(text)).rejects.toThrow(
      /p07.csv, line 1: the columns "image" or "level", "response" are missing. The header has: blend/,
    );
  });

  test('reads a jsPsych file with fixations and practice, no participant, and the level in the image’s name', async () => {
    const formatRow = (...cells) => cells.map((cell) => `"${cell}"`).join();
    const header = [
      formatRow('rt', 'stimulus', 'response', 'task', 'trial_type', 'trial_index', 'time_elapsed'),
      formatRow(4000, '<p>Press a or s,\nplease.</p>', 'x', '', 'html-keyboard-response', 0, 4000),
      formatRow(700, 'img/m_0.png', 's', 'practice', 'image-keyboard-response', 1, 4700),
    ];
    const text = formatTable(header.join('\r\n'), (level, key) =>
      [
        formatRow('null', '+', 'null', 'fixation', 'html-keyboard-response', 2, 5000),
        formatRow(640, `img/m_${level}.png`, key, 'main', 'image-keyboard-response', 3, 6000),
      ].join('\r\n'),
    );
    const table = await readText(text, { columns: { level: 'stimulus', response: 'response' } });
    expect(getPooledLevels(table)).toEqual(EXPECTED_LEVELS);
    expect(table.trials[0]).toMatchObject({ participant: 'p07', imageName: 'img/m_0.png', responseMs: 640 });
  });

  test('a table of categories may have a column "level" that means something else', async () => {
    for (const level of ['low', '3']) {
      const { trials: tableTrials } = await readText(
        `participant,image,level,response\n${['cat', 'dog', 'car'].map((name) => `p,${name},${level},${name}`).join('\n')}`,
      );
      expect(tableTrials.map(({ imageName }) => imageName)).toEqual(['cat', 'dog', 'car']);
    }
  });

  test('category names or an explicit upper response override the direction inferred from the data', () => {
    const choices = [
      { level: 0, response: 'Open', count: 9 },
      { level: 9, response: 'closed', count: 9 },
    ];
    expect(
      [
        inferBinaryCoding(choices, null),
        inferBinaryCoding(choices, null, ['closed', 'open']),
        inferBinaryCoding(choices, 'OPEN'),
      ].map(({ upper }) => upper),
    ).toEqual(['closed', 'open', 'open']);
  });

  test.each([
    [
      formatTable('participant,level,response', (level, _, trial) => `p,${level},${trial}`),
      {},
      'a continuum has two responses, and these are 6',
    ],
    [
      formatTable('participant,level,response', (level, key) => `p,${level},${key}`),
      { upper: 'k' },
      'the responses are a and s',
    ],
    ['participant,level,response\np,half,a', {}, 'line 2: "half" in column "level" is not a number'],
    ['participant,level,response\np,1,a\np,,a', {}, 'line 3: the row names no level'],
    ['participant,level,k,n\np,0,3,2', {}, 'line 2: "k" must be an integer from 0 to 2'],
    ['participant,level,k,n\np,0,0.5,2', {}, '"k" must be an integer'],
    ['level,response\n0,a', {}, 'the column "participant" is missing'],
    ['participant,level,response\np,0,a', { columns: { level: 'blend' } }, 'the column "blend" is missing'],
  ])('%j is rejected', (text, mapping, cause) => expect(readText(text, mapping)).rejects.toThrow(cause));
});
