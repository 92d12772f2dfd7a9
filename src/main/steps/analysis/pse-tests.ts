// Three tests of a network's PSE against the participants' PSEs.
import { computeMoments, type Moments } from '../../statistics/descriptive.ts';
import type { Interval } from '../../statistics/distributions.ts';
import {
  runCrawfordHowellTest,
  runEquivalenceTest,
  computeSingleCaseZInterval,
  type SingleCaseResult,
} from '../../statistics/single-case.ts';
import { runOneSampleTTest, runWelchTTest, type TTest } from '../../statistics/t-tests.ts';

interface WithCorrectedP {
  correctedP: number;
}

export interface PseTests {
  /** Crawford and Howell's test of whether the network could be one more participant. */
  singleCase: SingleCaseResult & WithCorrectedP & { zInterval: Interval };
  /** Tests whether the network's mean over runs is within the margin of the participants' mean. */
  equivalence: ReturnType<typeof runEquivalenceTest> & WithCorrectedP & Pick<TTest, 'ci'>;
  /** A one-sample t-test of the participants against the network's mean. Its sign is participants minus network, as in the paper. */
  paper: TTest & WithCorrectedP;
  /** The number of individual runs for which the uncorrected single-case test is significant. */
  runsOutside: number;
  verdict: 'differs' | 'equivalent' | 'undecided';
}

const ALPHA = 0.05;

/** `pses` come from the runs that have a PSE. `familySize`, for Bonferroni's correction, includes tests that could not be run. */
export function runPseTests(pses: number[], humans: Moments, margin: number, familySize: number): PseTests {
  const runs = computeMoments(pses);
  const applyBonferroni = <Test extends { p: number }>(test: Test): Test & WithCorrectedP => ({
    ...test,
    correctedP: Math.min(1, test.p * familySize),
  });
  const difference =
    runs.n > 1 ? runWelchTTest(runs, humans) : runOneSampleTTest({ ...humans, mean: runs.mean }, humans.mean);
  const singleCase = applyBonferroni({
    ...runCrawfordHowellTest(humans, runs.mean),
    zInterval: computeSingleCaseZInterval(humans, runs.mean),
  });
  const equivalenceTest = applyBonferroni({ ...runEquivalenceTest(difference, margin), ci: difference.ci });
  return {
    singleCase,
    equivalence: equivalenceTest,
    paper: applyBonferroni(runOneSampleTTest(humans, runs.mean)),
    runsOutside: pses.filter((pse) => runCrawfordHowellTest(humans, pse).p < ALPHA).length,
    verdict:
      singleCase.correctedP < ALPHA ? 'differs' : equivalenceTest.correctedP < ALPHA ? 'equivalent' : 'undecided',
  };
}
