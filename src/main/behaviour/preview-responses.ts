// Previews the import of a response table under a mapping, for the import form.
import { uniq } from 'es-toolkit';
import { sum } from '../statistics/descriptive.ts';
import { describeError } from '../utils/errors.ts';
import { formatCount } from '../../shared/format.ts';
import { readTable } from '../io/tables/read-table.ts';
import { detectExperimentProgram, type ExperimentProgram } from './experiment-logs.ts';
import { parseResponseTable, selectTrialRows, resolveColumnRoles } from './read-responses.ts';
import { suggestJoinedColumn } from './response-columns.ts';
import {
  buildResponseColumnSpecs,
  RESPONSE_COLUMN_ROLES,
  type ResponseMapping,
  type ResponseColumnRole,
} from './response-mapping.ts';

export interface ResponsePreview {
  program: ExperimentProgram | null;
  header: string[];
  /** For each column, its first few distinct values. */
  examples: string[][];
  /** The column name for each role, which is empty if the role has no column. */
  columns: Record<ResponseColumnRole, string>;
  /** An additional option for the response column: the keyboard columns of all blocks, joined with "+". */
  joinedResponse: string | null;
  hasLevels: boolean;
  imageNames: string[];
  /** `summary` describes what would be imported. If the import would fail, `problem` is its error message. */
  summary: string;
  problem: string;
}

export default async function previewResponses({
  file,
  mapping,
}: {
  file: string;
  mapping: ResponseMapping;
}): Promise<ResponsePreview> {
  const table = await readTable(file, buildResponseColumnSpecs(mapping));
  const { header, position, rows } = resolveColumnRoles(table, mapping);
  const preview = {
    program: detectExperimentProgram(table),
    header,
    hasLevels: position.level >= 0,
    summary: '',
    problem: '',
    imageNames: [],
    joinedResponse: suggestJoinedColumn(selectTrialRows(table, mapping).table),
    examples: header.map((_, column) =>
      uniq(rows.slice(0, 500).flatMap(({ cells }) => cells[column] || [])).slice(0, 4),
    ),
    columns: Object.fromEntries(RESPONSE_COLUMN_ROLES.map((role) => [role, header[position[role]] ?? ''])) as Record<
      ResponseColumnRole,
      string
    >,
  };
  try {
    const { trials, readings, notes, responseColumn } = parseResponseTable(table, mapping);
    const levels = uniq(trials.flatMap(({ level }) => (Number.isNaN(level) ? [] : level))).sort((a, b) => a - b);
    const participants = uniq(trials.map(({ participant }) => participant.toLowerCase()));
    const stimulusSummary =
      levels.length > 0
        ? `at ${formatCount(levels.length, 'level')} from ${levels[0]} to ${levels[levels.length - 1]}`
        : `to ${formatCount(uniq(trials.map(({ imageName }) => imageName)).length, 'image')}`;
    const contents = `${formatCount(sum(trials.map(({ count }) => count)), 'response')} of ${formatCount(participants.length, 'participant')}, ${stimulusSummary}`;
    const imageNames = uniq(trials.flatMap(({ imageName }) => imageName || []));
    return {
      ...preview,
      columns: { ...preview.columns, response: responseColumn },
      imageNames,
      hasLevels: levels.length > 0,
      summary: [`${[contents, ...readings].join('; ')}.`, ...notes].join('\n'),
    };
  } catch (error) {
    return { ...preview, problem: describeError(error).replace(file, 'This table') };
  }
}
