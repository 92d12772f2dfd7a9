// Summarises a study's results in a few sentences.
import { CONDITIONS } from '../../../manipulations/index.ts';
import { CENTRE_BIAS } from '../../../steps/analysis/observers.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';
import { describeRegionFindings } from '../../shared/regions/text.ts';
import type { GuidedFocusResults, GuidedFocusSummary } from '../results.ts';
import { formatCount, formatNumber } from '../../../../shared/format.ts';
import { ALPHA, formatOrUndefined, formatList, formatPClause } from '../../../reports/apa.ts';
import { describeErrorConsistency, describeTestOutcome } from '../../shared/alignment/report/findings.ts';
import { isPrimaryTest } from '../../../reports/test-tables.ts';

const FINDING_PHRASES = {
  similarity: {
    more: 'correlated more strongly with human gaze than',
    less: 'correlated less strongly with human gaze than',
    same: 'in their correlation with human gaze',
  },
  accuracy: { more: 'were more accurate than', less: 'were less accurate than', same: 'in accuracy' },
};

function describeBaselineComparisons({ tests, conditions }: GuidedFocusSummary): string[] {
  return tests.filter(isPrimaryTest).flatMap(({ measure, comparison, difference, correctedP, images }) => {
    const [observer, reference] = comparison.split(' - ');
    const isControl = conditions.some(({ condition }) => condition === observer && CONDITIONS[condition].controlFor);
    if (reference !== conditions[0].condition || isControl || images === 0) return [];
    if (Number.isNaN(correctedP)) return `The test of ${observer} against ${reference} in ${measure} is undefined.`;
    const { more, less, same } = FINDING_PHRASES[measure as keyof typeof FINDING_PHRASES];
    const finding =
      correctedP < ALPHA
        ? `${difference > 0 ? more : less} ${reference} networks`
        : `did not differ reliably from ${reference} networks ${same}`;
    return [
      `${observer === HUMANS_LABEL ? observer : `${observer} networks`} ${finding} (corrected ${formatPClause(correctedP)}).`,
    ];
  });
}

function describeHumanAccuracy({ humans }: GuidedFocusSummary): string[] {
  if (!humans) return [];
  const testImagesClause = Number.isNaN(humans.onTestImages)
    ? ''
    : `${formatNumber(humans.onTestImages, 3)} on the test images, and `;
  return [
    `The mean accuracy of ${formatCount(humans.participants, 'participant')} was ${testImagesClause}${formatNumber(humans.onAllImages, 3)} on all the images.`,
  ];
}

/** Describes the comparisons with the centre bias and the controls, which test whether an effect is specific to gaze. */
function describeControlComparisons({ conditions, tests }: GuidedFocusSummary): string[] {
  return conditions.flatMap(({ condition }) => {
    const conditionTests = tests.filter(
      ({ test, comparison, p }) => test === 'crossed t' && comparison.startsWith(`${condition} - `) && !Number.isNaN(p),
    );
    const centreBiasTests = conditionTests.filter(
      ({ measure, comparison }) => measure === 'cc' && comparison.endsWith(CENTRE_BIAS),
    );
    const controlTests = conditionTests.filter(
      ({ measure, comparison }) => measure === 'partial-r' && !/ - (STD|Centre bias)$/.test(comparison),
    );
    return [
      ...centreBiasTests.map((test) => `By r, ${condition} was ${describeTestOutcome(test)}.`),
      ...(controlTests.length > 0
        ? [`With the centre partialled out, ${condition} was ${formatList(controlTests.map(describeTestOutcome))}.`]
        : []),
    ];
  });
}

export function buildGuidedFocusFindings({ summary, analyses, alignment }: GuidedFocusResults): string[] {
  const { conditions, centreBiasBaseline, ceiling: noiseCeiling, comparedImages } = summary;
  const similarityFindings = conditions
    .slice(0, comparedImages > 0 ? 1 : 0)
    .map(
      ({ condition, similarity }) =>
        `${condition} networks’ maps correlate r = ${formatNumber(similarity.value)} with human gaze maps. The centre-bias baseline is ${formatOrUndefined(centreBiasBaseline)}, and the noise ceiling is ${formatOrUndefined(noiseCeiling)}.`,
    );
  return [
    ...similarityFindings,
    ...describeBaselineComparisons(summary),
    ...describeControlComparisons(summary),
    ...describeHumanAccuracy(summary),
    ...describeErrorConsistency(alignment.consistency),
    ...(analyses.regions ?? []).flatMap((region) => describeRegionFindings(region)),
  ];
}
