// An exported network lists the images that it was trained on, so that no study tests it on them.
import { matchesCategories, type ClassChoices } from '../class-groups.ts';

export const TRAINING_IMAGES = 'training_images';

/** In the list, it stands for further images that the network may have been trained on, and that are not known. */
export const UNKNOWN_IMAGES = 'unknown';

/** What a checkpoint tells of its training. A study's manifest saves it, so the field names are part of the format. */
export interface TrainingHistory {
  classNames: string[];
  /** Absent if the checkpoint has no list. */
  trainingImages?: string[];
}

/** Returns a prefix of an image's digest that is long enough to identify it. */
export const getImageHashPrefix = (digest: string): string => digest.slice(0, 12);

/**
 * Returns the image hash prefixes in a checkpoint's `metadata`, or undefined if it does not list its training images.
 */
export function parseTrainingImages(metadata: Record<string, unknown>): string[] | undefined {
  const list = metadata[TRAINING_IMAGES];
  return typeof list === 'string' ? (list.match(/\S+/g) ?? []) : undefined;
}

/** Returns whether a checkpoint may have been trained on any image of `categories`, beside those that it lists. */
export function hasUnknownTraining(
  { classNames, trainingImages = [UNKNOWN_IMAGES] }: TrainingHistory,
  categories: string[],
  classes: ClassChoices = {},
): boolean {
  return trainingImages.includes(UNKNOWN_IMAGES) && matchesCategories(classNames, categories, classes);
}
