import { formatCount } from '../../../shared/format.ts';
import type { RecipeView } from '../recipe-view.ts';
import { NoManipulationsPanel } from './NoManipulationsPanel.tsx';
import { LeaderboardForm, type LeaderboardDraft } from './StudyForm.tsx';

function formatSummary({ networks, saliency, maps, predictions }: LeaderboardDraft): string {
  const { size: importedCount } = new Set([...maps, ...predictions].map((name) => name.toLowerCase()));
  return [
    ...(networks.length > 0 ? [formatCount(networks.length, 'network'), saliency.join(', ')] : []),
    ...(importedCount > 0 ? [formatCount(importedCount, 'imported model')] : []),
  ].join(' · ');
}

export const leaderboardView: RecipeView<LeaderboardDraft> = {
  title: 'Leaderboard',
  leads: {
    Training: 'Rank networks and imported models as they are, with no training.',
    Saliency: 'Participants’ gaze maps beside the entries’ saliency maps, from the most human-like image to the least.',
    Statistics: 'Which model and saliency method align best with humans?',
  },
  manualSections: ['metrics', 'baseline-and-noise-ceiling'],
  Form: LeaderboardForm,
  ManipulationsPanel: NoManipulationsPanel,
  listWeightNames: ({ networks }) => networks.map(({ weights }) => weights),
  formatSummary,
  drillDown: 'inspector',
  showsWatermarkBadge: true,
};
