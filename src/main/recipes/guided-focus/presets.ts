import { createPresets } from '../shared/presets.ts';
import { applyDefaults, guidedFocusOptions, type GuidedFocusOptions } from './options.ts';

const createStudy = (options: object): GuidedFocusOptions =>
  applyDefaults(guidedFocusOptions.parse({ recipe: 'guided-focus', ...options }));

/**
 * This preset gives a first result in seconds, from weights that are a small download. Its schedule keeps the paper's
 * learning rate, which gaze supervision also uses. docs/studies.md documents its convergence.
 */
export const QUICK_GUIDED_FOCUS_STUDY = createStudy({
  network: 'resnet18',
  runs: 10,
  ratios: [],
  epochs: 500,
  patience: 10,
  batchSize: 16,
  momentum: 0.98,
  weightDecay: 0.003,
});

/** Apart from `fit`, the recipe's defaults are the paper's settings. */
export const GUIDED_FOCUS_PRESETS = createPresets(QUICK_GUIDED_FOCUS_STUDY, createStudy({ fit: 'crop' }));
