// The training configuration of every recipe that trains: its options, its step parameters and its methods text.
import { z } from 'zod';
import { TRAINABLE_PARTS } from '../../networks/model-info.ts';
import { BEST_EPOCH_CRITERIA, OPTIMISERS } from '../../networks/training/settings.ts';
import { formatList } from '../../reports/apa.ts';
import { augmentationsSchema, createIntegerSchema, type CommonOptions } from './options.ts';

/**
 * Every value is hashed into the keys of the training steps. A new option must therefore be undefined by default
 * (`.optional()`), or every saved study becomes out of date.
 */
const optimisationSchemas = {
  optimiser: z.enum(OPTIMISERS),
  bestBy: z.enum(BEST_EPOCH_CRITERIA),
  epochs: createIntegerSchema(1, 10_000),
  patience: createIntegerSchema(1, 10_000),
  batchSize: createIntegerSchema(1, 4096),
  learningRate: z.number().positive().max(100),
  weightDecay: z.number().min(0).max(1),
};

const trainingSchemas = {
  trainable: z.enum(TRAINABLE_PARTS),
  frozenDropout: z.boolean(),
  augment: augmentationsSchema,
  ...optimisationSchemas,
};

type TrainingValues = z.output<z.ZodObject<typeof trainingSchemas>>;
type TrainingDefaults = { [Name in keyof TrainingValues]: TrainingValues[Name] | null };
type TrainingOptions<Defaults extends TrainingDefaults> = {
  [Name in keyof TrainingValues]-?: z.ZodType<TrainingValues[Name] | Extract<Defaults[Name], null>>;
};

/** A study's training options, after the recipe has resolved every null default. */
export type TrainingConfiguration = TrainingValues &
  Pick<CommonOptions, 'momentum' | 'seed'> & { bodyLearningRate: number; validationShare: number };

export const OPTIMISATION_OPTION_NAMES = [...Object.keys(optimisationSchemas), 'bodyLearningRate', 'momentum'];

const CONFIGURATION_NAMES = new Set([
  ...Object.keys(trainingSchemas),
  ...OPTIMISATION_OPTION_NAMES,
  'validationShare',
  'seed',
]);

/** Returns the schemas of the training options with a recipe's `defaults`. A null default makes an option nullable. */
export function createTrainingOptions<Defaults extends TrainingDefaults>(
  defaults: Defaults,
): TrainingOptions<Defaults> {
  const entries = Object.entries<z.ZodType>(trainingSchemas).map(([name, schema]) => {
    const defaultValue = (defaults as Record<string, unknown>)[name];
    if (defaultValue === undefined) return [name, schema];
    return [name, (defaultValue === null ? schema.nullable() : schema).default(defaultValue)];
  });
  return Object.fromEntries(entries) as TrainingOptions<Defaults>;
}

/** Returns `options` without the study's other options, which must not be hashed into a training step's key. */
export function selectTrainingConfiguration(options: TrainingConfiguration): TrainingConfiguration {
  const entries = Object.entries(options).filter(([name]) => CONFIGURATION_NAMES.has(name));
  return Object.fromEntries(entries) as TrainingConfiguration;
}

export type HeadConfiguration = Omit<
  TrainingConfiguration,
  'trainable' | 'frozenDropout' | 'augment' | 'optimiser' | 'bestBy' | 'bodyLearningRate'
>;

/** Returns the parameters of the steps that train many heads together, or null if they do not implement `configuration`. */
export function getBatchedHeadConfiguration(configuration: TrainingConfiguration): HeadConfiguration | null {
  const { trainable, optimiser, augment, bestBy } = configuration;
  if (trainable !== 'head' || optimiser !== 'sgd' || augment.length > 0 || bestBy !== 'loss') return null;
  const { epochs, patience, batchSize, learningRate, momentum, weightDecay, validationShare, seed } = configuration;
  return { epochs, patience, batchSize, learningRate, momentum, weightDecay, validationShare, seed };
}

/** Returns the methods sentence on training. A null `backboneLearningRate` is not mentioned. */
export function describeTraining(
  options: Omit<TrainingConfiguration, 'batchSize' | 'patience' | 'bodyLearningRate'>,
  batchSizes: string,
  backboneLearningRate: number | null,
): string {
  const { optimiser, momentum, learningRate, weightDecay, augment } = options;
  const algorithm = optimiser === 'sgd' ? `stochastic gradient descent with momentum ${momentum}` : 'Adam';
  const backboneRate = backboneLearningRate === null ? '' : ` (${backboneLearningRate} below the last layer)`;
  const augmentation =
    augment.length > 0 ? `random ${formatList(augment.map((name) => `${name}s`))}` : 'no augmentation';
  return `Training used ${algorithm}, a learning rate of ${learningRate}${backboneRate}, weight decay ${weightDecay}, batches of ${batchSizes}, and ${augmentation}.`;
}
