// Maps the columns of a response table to their roles.
import { uniq } from 'es-toolkit';
import { z } from 'zod';
import type { ColumnSpec } from '../io/tables/read-table.ts';

export const DEFAULT_RESPONSE_COLUMN_NAMES = {
  participant: ['participant', 'subject', 'participant_id', 'subject_id', 'subj', 'observer', 'prolific_pid'],
  level: ['level', 'morph_level', 'morph_percent', 'morph'],
  image: ['image', 'file', 'stimulus', 'image_name', 'filename', 'image_file'],
  response: ['response', 'answer', 'choice', 'object_response', 'key_press'],
  count: ['count', 'k', 'yes', 'n_yes', 'n_upper'],
  share: ['share', 'proportion', 'prop'],
  trials: ['trials', 'n', 'n_trials', 'total'],
  continuum: ['continuum'],
  condition: ['condition'],
  block: ['block'],
  responseMs: ['rt_ms', 'response_ms', 'response_time_ms'],
  shownMs: ['shown_ms', 'presentation_ms', 'exposure_ms'],
};

export type ResponseColumnRole = keyof typeof DEFAULT_RESPONSE_COLUMN_NAMES;
export const RESPONSE_COLUMN_ROLES = Object.keys(DEFAULT_RESPONSE_COLUMN_NAMES) as ResponseColumnRole[];

const optionalTextSchema = z.string().trim().min(1).max(200).optional();

export const responseMappingSchema = z.object({
  /** An empty name says that the table has no such column. */
  columns: z
    .partialRecord(
      z.enum(RESPONSE_COLUMN_ROLES),
      z.string(),
      `A column can be one of: ${RESPONSE_COLUMN_ROLES.join(', ')}.`,
    )
    .optional(),
  /** `participant`, `continuum` and `condition` apply to every row. */
  participant: optionalTextSchema,
  continuum: optionalTextSchema,
  condition: optionalTextSchema,
  /** The response that corresponds to high levels. */
  upper: optionalTextSchema,
});

export type ResponseMapping = z.output<typeof responseMappingSchema>;

/** "a.keys+b.keys" names the response columns of several blocks. */
export const splitColumnNames = (name: string): string[] => name.split('+').map((part) => part.trim());

export function buildResponseColumnSpecs({
  columns = {},
  participant,
}: ResponseMapping): Record<ResponseColumnRole, ColumnSpec> {
  const buildSpec = (role: ResponseColumnRole): ColumnSpec => {
    const name = columns[role];
    if (name && role === 'response') return { names: uniq([name, ...splitColumnNames(name)]), required: true };
    if (name !== undefined) return { names: name ? [name] : [], required: name !== '' };
    return {
      names: DEFAULT_RESPONSE_COLUMN_NAMES[role],
      defaultsToSheetName: role === 'participant' && participant === undefined,
    };
  };
  return Object.fromEntries(RESPONSE_COLUMN_ROLES.map((role) => [role, buildSpec(role)])) as Record<
    ResponseColumnRole,
    ColumnSpec
  >;
}
