// These settings and curves are saved and hashed, so their field names are part of the format.

export const OPTIMISERS = ['sgd', 'adam'] as const;

export interface OptimiserSettings {
  optimiser: (typeof OPTIMISERS)[number];
  /** The head's learning rate. */
  learningRate: number;
  /** The backbone's learning rate. */
  bodyLearningRate: number;
  /** Applies to SGD only. */
  momentum: number;
  weightDecay: number;
}

/** The validation measures that can select the epoch whose weights are kept. */
export const BEST_EPOCH_CRITERIA = ['loss', 'accuracy'] as const;

export interface TrainingSchedule {
  epochs: number;
  /** Early stopping ends training after this many epochs without improvement. */
  patience: number;
  batchSize: number;
}

export const AUGMENTATIONS = ['crop', 'flip'] as const;
export type Augmentation = (typeof AUGMENTATIONS)[number];

export interface FitSettings extends TrainingSchedule {
  augment: Augmentation[];
  balance: boolean;
  /** True decays the learning rates linearly to zero after the last epoch, and keeps that epoch's weights. */
  decays?: boolean;
  bestBy: (typeof BEST_EPOCH_CRITERIA)[number];
}

export interface TrainingCurves {
  trainingLoss: number[];
  validationLoss: number[];
  validationAccuracy: number[];
  /** The similarity of the saliency maps to the target maps, if there are targets. */
  validationSimilarity?: number[];
  /** The epoch whose weights are kept, counted from 1. */
  bestEpoch: number;
}
