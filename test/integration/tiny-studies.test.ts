// slow/tiny-studies.test.ts runs many more of these studies, and some through the command line.
import * as fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { TestWorkspace } from '../helpers/workspace.ts';
import { PROPERTY_TEST_OPTIONS } from '../helpers/numbers.ts';
import { findReportViolations, findTableViolations } from '../helpers/report-violations.ts';
import { findTinyStudyViolations, RECIPES, tinyDesigns } from '../helpers/tiny-studies.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
afterAll(() => lab.remove());

test.each(RECIPES)(
  'a tiny %s study reports no value that is infinite, out of range or computed from no data',
  async (recipe) => {
    await fc.assert(
      fc.property(
        tinyDesigns,
        async (design) => void expect(await findTinyStudyViolations(lab, recipe, design)).toEqual([]),
      ),
      { ...PROPERTY_TEST_OPTIONS, numRuns: 3, endOnFailure: true },
    );
  },
);

test('the checker detects each kind of invalid value', () => {
  const invalidRows = [
    { statistic_name: 'F', statistic: 1.8e29, p: 0 },
    { statistic: 2, p: null },
    { check: 'randomisation', value: 0, value_low: -2.1, value_high: 0.9 },
    { metric: 'cc', score: 0.4, score_low: 0.4, score_high: 0.4 },
    { measure: 'accuracy', difference: 0.5, ci_low: 0, ci_high: 1.1 },
    { kappa: 0.3, n_images: 0 },
    { slope: 1, slope_high: 'Inf' },
    { ratio_of_sums: Infinity },
  ];
  for (const row of invalidRows)
    expect(findTableViolations({ 'table.csv': [row] }), JSON.stringify(row)).toHaveLength(1);
  const invalidTexts = ['The ceiling (NaN)', 'F(1, 2) = 1.8e+29', 'r = –', '95% CI [–, –]', 'The ceiling is –.'];
  expect(findReportViolations(invalidTexts)).toHaveLength(invalidTexts.length);
});
