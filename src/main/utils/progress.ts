/** One run's losses after an epoch, for the curves that are drawn while it trains. */
export interface CurvePoint {
  condition: string;
  run: number;
  epoch: number;
  trainingLoss: number;
  validationLoss: number;
}

export interface Progress {
  fraction: number;
  points?: CurvePoint[];
  /** True while the worker is blocked by compiling for a GPU. */
  isCompiling?: boolean;
}

export type ProgressCallback = (progress: Progress) => void;
