import { getHeadBlockIndex, replaceClassCount } from '../../networks/model-info.ts';
import type { TrainedNetwork } from '../../networks/training/fit.ts';
import type { TrainedHead } from '../../networks/training/train-heads.ts';
import { replaceHead, type Model } from '../../networks/weights/parameters.ts';
import { openSerializedFile, readFloat32Array, type SerializedFile } from '../../io/serialization.ts';

/** The output of either kind of training step. */
export type TrainedRuns = SerializedFile<(TrainedHead | TrainedNetwork)[]>;

/** Returns, for each run, the base model with the trained parameters substituted. `from` is the index of the first block that differs. */
export function loadTrainedModels(
  { modelInfo: base, parameters }: Model,
  file: TrainedRuns,
): (Omit<Model, 'classNames'> & { from: number })[] {
  const featureCount = base.shapes[getHeadBlockIndex(base)][0];
  const runs = openSerializedFile(file);
  const [firstRun] = runs;
  const classCount =
    'head' in firstRun
      ? firstRun.head.length / 4 / (featureCount + 1)
      : firstRun.parameters[`${base.head}.bias`].length / 4;
  const modelInfo = replaceClassCount(base, classCount);
  return runs.map((run) => {
    if ('head' in run)
      return {
        modelInfo,
        parameters: replaceHead(parameters, modelInfo, readFloat32Array(file, run.head)),
        from: getHeadBlockIndex(base),
      };
    const trained = run.parameters;
    return {
      modelInfo,
      parameters: (name, shape) => (name in trained ? readFloat32Array(file, trained[name]) : parameters(name, shape)),
      from: Math.min(...Object.keys(trained).map((name) => modelInfo.parameters.get(name)?.block ?? 0)),
    };
  });
}
