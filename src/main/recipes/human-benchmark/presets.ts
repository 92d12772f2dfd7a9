import { createPresets } from '../shared/presets.ts';
import { applyDefaults, humanBenchmarkOptions, type HumanBenchmarkOptions } from './options.ts';

const createStudy = (options: object): HumanBenchmarkOptions =>
  applyDefaults(humanBenchmarkOptions.parse({ recipe: 'human-benchmark', ...options }));

/** Takes minutes on a laptop for a few hundred faces. */
export const QUICK_BENCHMARK = createStudy({
  networks: ['resnet18', 'mobilenetv3-large'],
  weights: 'pretrained',
  size: 128,
  epochs: 10,
  learningRate: 3e-4,
});

/** Apart from `fit`, the recipe's defaults are the paper's settings. */
export const BENCHMARK_PRESETS = createPresets(QUICK_BENCHMARK, createStudy({ fit: 'crop' }));
