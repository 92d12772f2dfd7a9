// Builds the methods text on gaze maps, metrics, error consistency and saliency checks.
import { GRID_SIZE } from '../../../../geometry/grid.ts';
import { DELETION_FRACTIONS } from '../../../../saliency/checks.ts';
import { getMetric, METRIC_NAMES } from '../../../../metrics/registry.ts';
import { MIN_SHARED_TRIAL_COUNT } from '../../../../metrics/error-consistency.ts';
import type { Project } from '../../../../project/project.ts';
import { describeDroppedGaze, describeSmoothingInFull } from '../../gaze-coverage.ts';
import { UNTRAINED } from '../../../../steps/analysis/observers.ts';
import { BENCHMARK_GAZE_UNIFORM_WEIGHT } from '../../../../steps/analysis/span-scores.ts';
import type { GazeStudyOptions } from '../../gaze-options.ts';
import type { AlignmentResults } from '../results.ts';
import { formatCount } from '../../../../../shared/format.ts';
import { formatList, formatPercent } from '../../../../reports/apa.ts';
import type { Sentences } from '../../report/methods-parts.ts';

/** `overTime` is present if the study used time windows. */
export function describeGazeMaps(
  project: Project,
  study: GazeStudyOptions,
  images: readonly { id: string }[],
  participantCountByImage: number[],
  overTime?: { isRebuilt: boolean },
): Sentences {
  const participantCounts = participantCountByImage.filter(Boolean);
  if (participantCounts.length === 0) return [];
  const [minCount, maxCount] = [Math.min, Math.max].map((pick) => participantCounts.reduce((a, b) => pick(a, b)));
  const interval = `the first ${study.gazeMs} ms ${study.gazeClock === 'onset' ? 'after the image’s onset' : 'that gaze spent on the image'}`;
  const usage = { options: study, images };
  const coverage =
    study.fit === 'crop'
      ? `that square on a ${GRID_SIZE} × ${GRID_SIZE} grid`
      : `the whole image on a grid with ${GRID_SIZE} pixels on its shorter side`;
  return [
    `Gaze maps cover ${coverage}, and are based on ${minCount === maxCount ? maxCount : `${minCount} to ${maxCount}`} participants per image${study.gazeBlock === null ? '' : `, in the block “${study.gazeBlock}”`}.`,
    study.protocol
      ? `They use every fixation of the whole viewing time.${overTime && study.windows > 1 ? ` For time courses, ${interval} were divided into ${study.windows} equal windows, each with the fixations that overlap it.` : ''}`
      : `They use ${interval}${overTime ? `, whole and in ${study.windows} equal windows` : ''}.`,
    describeDroppedGaze(project, usage) ?? false,
    overTime?.isRebuilt && 'Where fixations had no onsets, these were reconstructed from the cumulative durations.',
    study.protocol
      ? `Each fixation counted once. Fixations were pooled over participants, smoothed with a Gaussian (σ = ${describeSmoothingInFull(project, usage)}) that was reflected at the image’s border, and scaled from 0 to 1.`
      : `Gaze was weighted by its duration, smoothed with a Gaussian (σ = ${describeSmoothingInFull(project, usage)}), averaged over participants and scaled from 0 to 1.`,
  ];
}

const BENCHMARK_SENTENCES = [
  'CC, NSS, AUC, shuffled AUC, KL, SIM and information gain follow the MIT/Tuebingen saliency benchmark (Kümmerer, Wallis and Bethge 2018; Bylinskii and others 2019). AUC used all thresholds, with all pixels as negatives. The models’ maps were resized to the image’s resolution, and a flat map was scored as a uniform distribution.',
  'For KL, SIM and information gain, each map was divided by its sum, with ε = 2.2204 × 10⁻¹⁶ added before a logarithm; no separate map was derived for each metric. Information gain (Kümmerer, Wallis and Bethge 2015) was relative to the centre bias, in which each fixation on another image had the same weight.',
  `For the ceilings, gaze maps were mixed with a uniform distribution at a weight of ${formatPercent(BENCHMARK_GAZE_UNIFORM_WEIGHT)}.`,
];

export function buildAlignmentMethods(
  { metrics, consistency, checks }: AlignmentResults,
  study: GazeStudyOptions,
): [string, Sentences][] {
  const metricSentences = metrics && [
    `On ${formatCount(metrics.commonImages.length, 'image')}, maps were scored by ${formatList(METRIC_NAMES.filter((name) => metrics.metricNames?.includes(name)).map((name) => getMetric(name, study.protocol).title))}, ${study.protocol ? 'with plain means over images' : 'with gaze points weighted by their duration and correlations averaged as Fisher’s z'}.`,
    ...(study.protocol ? BENCHMARK_SENTENCES : []),
    study.evenShare > 0 &&
      `For KL and information gain, each map was mixed with a uniform distribution at a weight of ${formatPercent(study.evenShare)}.`,
    'The centre bias was the mean gaze map of the other images in the same time window, and their gaze points were the negatives of the shuffled AUC.',
    `Further baselines were another image’s gaze map${metrics.observers.some(({ name }) => name.startsWith(UNTRAINED)) ? ', smoothed Sobel edges, and an untrained network' : ' and smoothed Sobel edges'}.`,
    'Each noise ceiling estimates, from split halves of the participants, what the population’s gaze map would score against the sampled participants. A share of the ceiling is measured from the score of a uniform map, or for information gain from the centre bias.',
    Boolean(metrics.byImage.leaveOneOut) &&
      'Inter-observer consistency was the score of all other participants’ gaze map against each participant’s gaze (leave-one-out; Kümmerer, Wallis and Bethge 2015).',
    Number.isNaN(metrics.whole.cc.ceiling) &&
      'No compared image had two participants, so the ceilings and the shares are undefined.',
    metrics.hasCentreJackknife
      ? 'The metrics’ intervals and tests add the variances between images, between runs and between split halves of the participants, minus their shared components. Where a score depends on the centre bias, the images’ variance came from a jackknife in which each group of images was also removed from the centre bias. Correlations were compared as r, with Holm’s correction; the intervals of shares use the delta method.'
      : 'The metrics’ intervals and tests add the variances between images, between runs and between split halves of the participants, minus their shared components, and use Satterthwaite’s degrees of freedom and Holm’s correction; those of shares use the delta method.',
    study.windows > 1 &&
      `Time courses were compared by a cluster-mass permutation test (${formatCount(study.bootstrapDraws, 'permutation')}, threshold p < .05), which swapped the two sides within images and drew the effects of runs and participants at random, with Bonferroni’s correction over comparisons.`,
  ];
  const consistencySentences = consistency && [
    `Error consistency was Cohen’s κ on correct and incorrect responses (Geirhos, Meding and Wichmann 2020), for each participant’s first trial of an image, averaged over all pairs with ${MIN_SHARED_TRIAL_COUNT} or more images in common. Its intervals allow for the sampling of images, participants and runs.`,
    [consistency.people, consistency.peopleOnAll, ...consistency.networks.map(({ kappa }) => kappa)].every(
      ({ images }) => images === 0,
    ) && 'No pair had a κ, so error consistency is undefined.',
  ];
  const uncheckedNames = checks.filter((check) => check.randomisationStatus === 'undefined').map(({ name }) => name);
  const checkSentences = checks.length > 0 && [
    `On ${formatCount(checks[0].byImage.deleted.own.length, 'image')}, maps were rank-correlated with those of the same network with random weights in its last layer, from its last stage on, and throughout (Adebayo and others 2018).`,
    uncheckedNames.length > 0 &&
      `This check is undefined for ${formatList(uncheckedNames)}, because the maps were empty.`,
    `For deletion curves, the most salient ${formatList(DELETION_FRACTIONS.slice(1).map(formatPercent))} of the pixels were set to the network’s mean colour, by the image’s own map and by another image’s.`,
  ];
  return [
    ['Metrics', metricSentences ?? []],
    ['Error consistency', consistencySentences ?? []],
    ['Checks of the saliency method', checkSentences || []],
  ];
}
