import { range } from 'es-toolkit';
import { createSeededParameters } from '../../bench/networks/seeded.ts';
import { inferModelInfo } from '../../src/main/networks/model-info.ts';
import downloadWeights from '../../src/main/networks/weights/download.ts';
import { areWeightsInstalled, getWeightsSource } from '../../src/main/networks/weights/sources.ts';
import { ORACLE_CLASS_COUNT } from '../reference/oracles/inputs.ts';

export function createSeededModel(network, weightsFormat = undefined) {
  const classNames = range(ORACLE_CLASS_COUNT).map((index) => `kind ${index}`);
  return {
    modelInfo: inferModelInfo(network, ORACLE_CLASS_COUNT, weightsFormat),
    parameters: createSeededParameters,
    classNames,
  };
}

/** Returns the path of the hub's weights file, and downloads the file if it is missing. */
export async function ensureWeights(weights: string) {
  const source = getWeightsSource(weights);
  if (!areWeightsInstalled(source)) await downloadWeights(source, null, () => undefined);
  return source.path;
}
