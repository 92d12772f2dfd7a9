// Chooses each observer's blur for each fold of images, from its scores on the other folds.
import { range } from 'es-toolkit';
import type { GazeGrid } from '../../gaze/maps.ts';
import { BLUR_FACTORS } from '../../metrics/blur.ts';
import { argmax, sum } from '../../statistics/descriptive.ts';
import type { MapObserver } from './observers.ts';

/** The scores of one group of images. */
export interface BlurScores {
  /** [held-out fold, observer, blur factor]: the sum over the runs and the images outside that fold. Higher is better. */
  totals: Float64Array;
  grids: GazeGrid[];
}

export interface BlurFit {
  /** The fold of each image. */
  folds: number[];
  /** The grid of each image, on which its maps are blurred. */
  grids: GazeGrid[];
  /** In the order of the scored maps. `factors` has the multiple of a grid's sigma for each fold. */
  observers: (MapObserver & { factors: number[] })[];
}

/** Returns the factor with which the map of the observer `name` is blurred on an image, or 0 without `fit`. */
export function getBlurFactor(fit: BlurFit | undefined, name: string, imageIndex: number): number {
  return fit?.observers.find((observer) => observer.name === name)?.factors[fit.folds[imageIndex]] ?? 0;
}

/** Returns the factor of each run of each observer on an image. */
export function listMapBlurFactors({ observers, folds }: BlurFit, imageIndex: number): number[] {
  return observers.flatMap(({ runs, factors }) => new Array<number>(runs || 1).fill(factors[folds[imageIndex]]));
}

/** Of factors with equal scores, the smallest is chosen. */
export default function fitBlur(
  { observers, folds }: { observers: MapObserver[]; folds: number[] },
  { groups }: { groups: BlurScores[] },
): BlurFit {
  const chooseFactor = (fold: number, observerIndex: number): number => {
    const offset = (fold * observers.length + observerIndex) * BLUR_FACTORS.length;
    return BLUR_FACTORS[
      argmax(BLUR_FACTORS.map((_, index) => sum(groups.map(({ totals }) => totals[offset + index]))))
    ];
  };
  return {
    folds,
    grids: groups.flatMap(({ grids }) => grids),
    observers: observers.map((observer, observerIndex) => ({
      ...observer,
      factors: range(new Set(folds).size).map((fold) => chooseFactor(fold, observerIndex)),
    })),
  };
}
