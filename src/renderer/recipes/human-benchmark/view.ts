import type { HumanBenchmarkDraft, ProjectOverview, Stimulus } from '../../api.ts';
import { formatRunSummary } from '../format-runs.ts';
import type { RecipeView } from '../recipe-view.ts';
import { ConditionsPanel } from './ConditionsPanel.tsx';
import { BenchmarkForm } from './StudyForm.tsx';

/** Faces, or responses without images, suggest a benchmark unless the project has gaze trials. */
function isSuggested({ counts }: ProjectOverview, images: Stimulus[]): boolean {
  const hasFaces = images.some(({ landmarks, metadata }) => landmarks ?? metadata.level);
  const hasResponsesOnly = images.length === 0 && counts.responses > 0;
  return (hasFaces || hasResponsesOnly) && counts.trials === 0;
}

export const humanBenchmarkView: RecipeView<HumanBenchmarkDraft> = {
  title: 'Human benchmark',
  leads: {
    Training: 'Train networks, and compare them with participants.',
    Saliency: 'Each network’s saliency maps along the continuum.',
    Statistics: 'Do the networks have the same category boundary as the participants?',
  },
  manualSections: ['networks-against-participants', 'psychometric-curves'],
  Form: BenchmarkForm,
  ManipulationsPanel: ConditionsPanel,
  scalesToSquare: true,
  acceptsResponsesOnly: true,
  isSuggested,
  listWeightNames: ({ weights }) => (typeof weights === 'string' ? [weights] : Object.values(weights)),
  formatSummary: ({ runs, predictions, maps }, variants) => {
    const importedNames = [...new Set([...predictions, ...maps])];
    const hasRuns = variants.length > 0 || importedNames.length === 0;
    return [...(hasRuns ? [formatRunSummary(variants, runs)] : []), ...importedNames].join(' · ');
  },
  getTrainedRuns: ({ runs }) => ({ variantLabel: 'Network', runCount: runs }),
  showsWatermarkBadge: true,
};
