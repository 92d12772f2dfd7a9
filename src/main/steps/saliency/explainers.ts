// Two implementations that explain a group of images with each of a step's runs. They give the same maps.
import { tf, type Tensor } from '../../engine/tensorflow.ts';
import type { Size } from '../../geometry/placement.ts';
import type { BlockInput, Network } from '../../networks/network.ts';
import { getHeadBlockIndex } from '../../networks/model-info.ts';
import type { Model } from '../../networks/weights/parameters.ts';
import { explainBatch, type Explanations, type SaliencyRequest } from '../../saliency/explain.ts';
import { SharedGradCam } from '../../saliency/shared-grad-cam.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import type { loadTrainedModels } from '../training/trained-run.ts';

type TrainedModels = ReturnType<typeof loadTrainedModels>;

interface Explainer {
  /** Equal values of `cacheKey` must mean equal values of `blockInput`. `canvas` is the size of the network's input. */
  explain(
    blockInput: BlockInput & { canvas: Size },
    cacheKey: string,
    request: SaliencyRequest,
    onProgress: (fraction: number) => void,
  ): Promise<Explanations[]>;
  dispose(): void;
}

export function createNetworksExplainer(base: Network, runs: TrainedModels): Explainer {
  const networks = runs.map(({ modelInfo, parameters, from }) => base.replaceParameters(modelInfo, parameters, from));
  return {
    async explain(blockInput, _cacheKey, request, onProgress) {
      const explained: Explanations[] = [];
      for (const [run, network] of networks.entries())
        explained.push(
          await explainBatch(network.adaptToCanvas(blockInput.canvas), blockInput, request, (fraction) =>
            onProgress((run + fraction) / runs.length),
          ),
        );
      return explained;
    },
    dispose: () => networks.forEach((network) => network.dispose()),
  };
}

/** About 100 MB. */
const MAX_CACHED_GROUP_COUNT = 80;

/** A study's steps all explain the same images with the same frozen layers, so their forward passes are cached. */
let backboneCache: { base: Network; gradCam: SharedGradCam; passes: Map<string, Tensor[]> } | undefined;

export function createHeadsExplainer(model: Model, base: Network, runs: TrainedModels): Explainer {
  if (backboneCache?.base !== base) {
    backboneCache?.gradCam.dispose();
    tf.dispose([...(backboneCache?.passes.values() ?? [])]);
    backboneCache = { base, gradCam: new SharedGradCam(base, model.parameters), passes: new Map() };
  }
  const { gradCam, passes } = backboneCache;
  const { head, classCount, shapes } = runs[0].modelInfo;
  const stackHeadParameter = (part: string, ...shape: number[]): Tensor =>
    tf.tensor(concatFloat32(runs.map(({ parameters }) => parameters(`${head}.${part}`, shape))), [
      runs.length,
      ...shape,
    ]);
  const heads = {
    weights: stackHeadParameter('weight', classCount, shapes[getHeadBlockIndex(base.modelInfo)][0]),
    biases: stackHeadParameter('bias', classCount),
  };
  return {
    async explain(blockInput, cacheKey, request, onProgress) {
      const activations = passes.get(cacheKey) ?? tf.tidy(() => gradCam.forward(blockInput));
      if (passes.size < MAX_CACHED_GROUP_COUNT) passes.set(cacheKey, activations);
      const explained = await gradCam.explain(blockInput.values, activations, heads, request);
      if (!passes.has(cacheKey)) tf.dispose(activations);
      onProgress(1);
      return explained;
    },
    dispose: () => tf.dispose([heads.weights, heads.biases]),
  };
}
