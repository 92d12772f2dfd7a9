import { pick } from 'es-toolkit';
import { createContext, use } from 'react';
import type { HumanBenchmarkDraft, StudyDrafts, ProjectOverview, Stimulus, GuidedFocusDraft } from '../api.ts';
import type { RecipeName } from '../recipes/recipe-view.ts';

export type AnyStudy = StudyDrafts['studies'][RecipeName];

/** The panels, in workflow order. */
export const PANEL_NAMES = [
  'Overview',
  'Stimuli',
  'Tasks',
  'Gaze',
  'Manipulations',
  'Training',
  'Saliency',
  'Statistics',
] as const;
export type PanelName = (typeof PANEL_NAMES)[number];

/** The state that the panels share, so that the selected image and the study's options persist between panels. */
export interface Workspace {
  overview: ProjectOverview;
  readOnly: boolean;
  images: Stimulus[];
  /** The values of each recipe's form. */
  drafts: StudyDrafts['studies'];
  draft: GuidedFocusDraft;
  changeDraft: (changes: Partial<GuidedFocusDraft>) => void;
  benchmark: HumanBenchmarkDraft;
  changeBenchmark: (changes: Partial<HumanBenchmarkDraft>) => void;
  /** The draft of the selected recipe. */
  form: AnyStudy;
  /** The values of the `weights` options of `form`. */
  formWeightNames: string[];
  changeForm: (changes: object) => void;
  recipeTitles: Record<RecipeName, string>;
  chooseRecipe: (recipe: RecipeName) => void;
  fillForm: (study: AnyStudy) => void;
  goTo: (panel: PanelName) => void;
  imageId: string | null;
  chooseImage: (id: string | null) => void;
  /** The selected leaderboard entry. */
  entryName: string | null;
  chooseEntry: (name: string | null) => void;
  studyName: string | null;
  chooseStudy: (name: string | null) => void;
}

export const WorkspaceContext = createContext<Workspace | null>(null);

export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('useWorkspace must be called inside a WorkspaceContext.');
  return workspace;
}

/** Returns the selected image if it is among `images`, and otherwise the first. */
export function useSelectedImage<Image extends { id: string }>(images: Image[]): Image {
  const { imageId } = useWorkspace();
  return images.find(({ id }) => id === imageId) ?? images[0];
}

const GAZE_OPTION_NAMES = [
  'fit',
  'protocol',
  'gazeMs',
  'gazeClock',
  'gazeBlock',
  'gazeSigma',
  'gazeSigmaPixels',
  'gazeSigmaDegrees',
  'imageDegrees',
] as const;

export type GazeOptions = Pick<GuidedFocusDraft, (typeof GAZE_OPTION_NAMES)[number]>;

export function selectGazeOptions(draft: GazeOptions): GazeOptions {
  return pick(draft, GAZE_OPTION_NAMES);
}
