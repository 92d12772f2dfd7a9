export const MAP_VALUE_KINDS = ['saliency', 'log-density'] as const;

/** How the files of imported maps are interpreted. */
export interface MapSettings {
  /** If it is absent, the values are saliency, and a map that may be a log density is rejected. */
  values?: (typeof MAP_VALUE_KINDS)[number];
  /** Whether a map of another aspect ratio is accepted as covering its whole image. */
  stretch?: boolean;
}
