import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeInvalidNumber, parseTypedNumber } from '../../../src/renderer/components/parse-number.ts';
import { openCore } from '../../helpers/core.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

test.each([
  [0.001, ['1e-3', '1E-3', '1e−3', '1,0e-3', '1 e -3', '.001', '0,001', '10^-3', '10⁻³', ' 0.001\t\n', '+0.001']],
  [0.00005, ['5e-5', '5.0E-05', '5 × 10^-5', '5×10⁻⁵', '5*10^-5', '0.000 05']],
  [-0.5, ['-.5', '−0.5', '–0,5', '- 0.5', '-,5']],
  [10_000, ['10000', '10 000', '10\u00a0000', '10\u202f000', '1e4', '10000.', '10⁴']],
  [1.125, ['1.125', '1,1250']],
  [undefined, ['', '  ']],
  [
    NaN,
    ['abc', '1e', '-', '.', 'e5', '1 2', '1.2.3', '1,2,3', '1,500', '0x10', '5%', '2³', '1e999', 'Infinity', '1-2'],
  ],
])('a field reads %s from each of %j', (expected, texts) => {
  expect(texts.map(parseTypedNumber)).toEqual(texts.map(() => expected));
});

test('a field reads back every number that it shows', async () => {
  const numbers = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((value) => value !== 0);
  const property = fc.property(numbers, (value) => parseTypedNumber(String(value)) === value);
  await fc.assert(property, { ...PROPERTY_TEST_OPTIONS, numRuns: 500 });
});

test('the error for an ambiguous comma gives both interpretations', () => {
  expect(describeInvalidNumber('1,500')).toBe('Write 1500 or 1.5.');
});

test.each([
  ['guided-focus', 'learningRate', 0.001, null],
  ['guided-focus', 'learningRate', 0, 'Must be above 0.'],
  ['guided-focus', 'testShare', 20, 'Must be below 1.'],
  ['human-benchmark', 'testShare', 0, null],
  ['human-benchmark', 'runs', 2.5, 'Must be a whole number.'],
  ['leaderboard', 'checkImages', 1, 'Use 0, or 2 or more.'],
  ['task', 'background', 256, 'Must be at most 255.'],
  ['screen', 'widthCm', 1, 'Must be at least 5.'],
])('in the form %s, %s = %d has the error %j', async (form, field, value, expected) => {
  await using core = await openCore();
  expect(await core.api.checkNumber({ rule: [form, field], value })).toBe(expected);
});
