// Finds the images that contribute to a point or a bar of a figure.
import { range } from 'es-toolkit';
import type { DrillDownQuery } from '../../../../shared/figures/spec.ts';
import type { Project } from '../../../project/project.ts';
import { mean } from '../../../statistics/descriptive.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';
import { computeRegionRatios } from '../../shared/regions/results.ts';
import { loadRunOutputs, getWindowScores, type GuidedFocusResults } from '../results.ts';

export interface DrillDownImage {
  id: string;
  path: string;
  value: number;
}

/** Returns a function that gives a test image's responses, one for each run or trial. */
function createResponseLookup(
  project: Project,
  { manifest, analyses }: GuidedFocusResults,
  observer: string,
): (imageIndex: number) => number[] {
  if (observer === HUMANS_LABEL) {
    const byImage = Map.groupBy(analyses.behaviour?.decisions ?? [], ({ image: imageIndex }) => imageIndex);
    return (imageIndex) =>
      byImage.get(imageIndex)?.map(({ answer: response }) => (response < 0 ? manifest.categories.length : response)) ??
      [];
  }
  const runs = manifest.variants.flatMap((variant) =>
    variant.name === observer ? loadRunOutputs(project, variant, 'score') : [],
  );
  return (imageIndex) => runs.map(({ predicted }) => predicted[imageIndex]);
}

/** Returns the measure's name and a function for its value per image, which is NaN if the image does not contribute. */
function createMeasureLookup(
  project: Project,
  results: GuidedFocusResults,
  query: DrillDownQuery,
): [name: string, getValue: (imageIndex: number) => number] {
  const { measure, observer, window: windowIndex, region, confusion } = query;
  const { summary, analyses } = results;
  if (measure === 'accuracy') {
    const getResponses = createResponseLookup(project, results, observer);
    const computeResponseProportion = (imageIndex: number, targetLabel: number): number =>
      mean(getResponses(imageIndex).map((response) => Number(response === targetLabel)));
    if (!confusion)
      return [
        'proportion correct',
        (imageIndex) => computeResponseProportion(imageIndex, summary.test[imageIndex].label),
      ];
    return [
      'proportion with this response',
      (imageIndex) =>
        (summary.test[imageIndex].label === confusion[0] && computeResponseProportion(imageIndex, confusion[1])) || NaN,
    ];
  }
  if (measure === 'region') {
    const regionIndex = analyses.regions?.find(({ name }) => name === region);
    const ratios = regionIndex && computeRegionRatios(regionIndex, observer, summary.test.length, windowIndex);
    return ['ratio of means', (imageIndex) => ratios?.[imageIndex] ?? NaN];
  }
  const variantIndex = summary.variants.findIndex(({ name }) => name === observer);
  if (windowIndex === undefined)
    return ['r', (imageIndex) => summary.variants[variantIndex].similarityByImage[imageIndex]];
  return ['r', (imageIndex) => Math.tanh(mean(getWindowScores(results, windowIndex, imageIndex, variantIndex)))];
}

/** Returns the images that match `query`, in descending order of value. */
export function findImagesForPoint(
  project: Project,
  results: GuidedFocusResults,
  query: DrillDownQuery,
): { measure: string; images: DrillDownImage[] } {
  const { test, splits = [] } = results.manifest;
  const imageIndices = query.level ? splits[query.level[0]].levels[query.level[1]].images : range(test.length);
  const [measure, getValue] = createMeasureLookup(project, results, query);
  const images = imageIndices.map((imageIndex) => ({
    id: test[imageIndex].id,
    path: test[imageIndex].path,
    value: getValue(imageIndex),
  }));
  return { measure, images: images.filter(({ value }) => !Number.isNaN(value)).sort((a, b) => b.value - a.value) };
}
