import { formatCount } from '../../../shared/format.ts';
import { hasSimulatedResponses } from '../../project/repositories/responses.ts';
import type { Recipe } from '../recipe.ts';
import { listEntries } from './entries.ts';
import buildInspector from './inspector.ts';
import { applyDefaults, leaderboardOptions, normalizeOptions, type LeaderboardOptions } from './options.ts';
import { applyProtocol } from '../shared/protocol-options.ts';
import type { LeaderboardManifest } from './plan.ts';
import { buildLeaderboardTables } from './report/csv-tables.ts';
import { buildLeaderboardReport } from './report/index.ts';
import { getGazeUsage, loadLeaderboardResults, type LeaderboardResults } from './results.ts';

export const leaderboardRecipe: Recipe<LeaderboardOptions, LeaderboardManifest, LeaderboardResults> = {
  name: 'leaderboard',
  options: leaderboardOptions,
  normalizeOptions: (document) => applyProtocol(normalizeOptions(document)),
  applyDefaults,
  initialStudy: applyDefaults(leaderboardOptions.parse({ recipe: 'leaderboard' })),
  draftSettingKey: 'leaderboard-draft',
  getWeightsNames: ({ networks }) => networks.map(({ weights }) => weights),
  getNetworks: ({ networks }) => networks.map(({ network }) => network),
  resolveWeightPaths: (study, resolvePath) => ({
    ...study,
    networks: study.networks.map((model) => ({ ...model, weights: resolvePath(model.weights) })),
  }),
  loadPlanner: () => import('./plan.ts'),
  describePlan: (manifest) =>
    `${formatCount(listEntries(manifest).length, 'entry', 'entries')} will be ranked on ${formatCount(manifest.test.length, 'image')}.`,
  // A study that was saved without these analyses has not changed by lacking them.
  getComparisonOverrides: (_manifest, { splits }) => (splits ? {} : { splits: null, subgroups: null, regions: null }),
  usesSimulatedResponses: (project, { set }) => hasSimulatedResponses(project, set),
  getGazeUsage,
  loadResults: loadLeaderboardResults,
  getNotes: ({ notes }) => notes,
  buildReport: buildLeaderboardReport,
  buildTables: buildLeaderboardTables,
  buildInspector,
};
