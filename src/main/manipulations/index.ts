export const CONDITION_NAMES = [
  ...(['STD', 'HS', 'AS', 'HS-moved', 'HS-other', 'HS-centre'] as const),
  ...(['gaze-supervised', 'gaze-zero', 'gaze-other', 'gaze-centre'] as const),
];
export type Condition = (typeof CONDITION_NAMES)[number];

export interface ConditionInfo {
  title: string;
  description: string;
  /** The role of gaze: none, selecting the blurred area, or the target of a loss term. */
  kind: 'plain' | 'spotlight' | 'supervised';
  /**
   * The map that guides the condition: the image's gaze map, that map shifted, another image's, or a central Gaussian.
   */
  guide: 'own' | 'moved' | 'other' | 'centre';
  controlFor?: Condition;
}

const defineCondition = (
  kind: ConditionInfo['kind'],
  title: string,
  description: string,
  control?: [Condition, ConditionInfo['guide']],
): ConditionInfo => ({
  kind,
  title,
  description,
  guide: control?.[1] ?? 'own',
  controlFor: control?.[0],
});

// prettier-ignore
export const CONDITIONS: Record<Condition, ConditionInfo> = {
  STD: defineCondition('plain', 'Standard', 'The unmanipulated image.'),
  HS: defineCondition('spotlight', 'Human-Spotlight', 'Sharp where participants fixated, blurred elsewhere.'),
  AS: defineCondition('spotlight', 'Anti-Spotlight', 'Blurred where participants fixated, sharp elsewhere.'),
  'HS-moved': defineCondition('spotlight', 'Equal area', 'Blurred as much as in HS, with the spotlight moved to a random position.', ['HS', 'moved']),
  'HS-other': defineCondition('spotlight', 'Another image’s gaze', 'Blurred as much as in HS, and sharp where participants fixated in another image.', ['HS', 'other']),
  'HS-centre': defineCondition('spotlight', 'Centre mask', 'Blurred as much as in HS, and sharp in the centre.', ['HS', 'centre']),
  'gaze-supervised': defineCondition('supervised', 'Gaze-supervised', 'A loss term aligns the network’s saliency map with the gaze map.'),
  'gaze-zero': defineCondition('supervised', 'No gaze loss', 'The same training, with the gaze loss at zero.', ['gaze-supervised', 'own']),
  'gaze-other': defineCondition('supervised', 'Another image’s gaze', 'The same training, toward the gaze map of another image.', ['gaze-supervised', 'other']),
  'gaze-centre': defineCondition('supervised', 'Centre mask', 'The same training, toward the middle of the image.', ['gaze-supervised', 'centre']),
};

export const PAPER_CONDITIONS: Condition[] = ['STD', 'HS', 'AS'];

export const SPOTLIGHT_RULES = ['range', 'quantile', 'share'] as const;

/** Lengths are in pixels of the gaze grid. */
export interface SpotlightSettings {
  /** The meaning of `level`: a fraction of the map's range, a quantile of its pixels, or the fraction that HS blurs. */
  rule: (typeof SPOTLIGHT_RULES)[number];
  level: number;
  blurSigma: number;
  blurWindow: number;
  edgeSigma: number;
  edgeWindow: number;
}
