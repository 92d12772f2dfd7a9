// The column names that plain gaze tables are read by.
import { getColumnKey, type ColumnSpec } from '../../io/tables/read-table.ts';
import { TABLE_COLUMNS } from '../mapping-constants.ts';
import type { GazeMapping } from '../mapping.ts';

export type TableColumn = (typeof TABLE_COLUMNS)[number];

export const COLUMN_NAMES: Record<TableColumn | 'message', string[]> = {
  participant: ['participant', 'participant_id', 'subject', 'subject_id', 'observer'],
  image: ['image', 'image_name', 'image_file', 'file', 'filename', 'stimulus'],
  x: ['x', 'x_px', 'fix_x', 'fixation_x'],
  y: ['y', 'y_px', 'fix_y', 'fixation_y'],
  duration: ['duration_ms', 'duration', 'fixation_duration', 'fix_duration'],
  index: ['index', 'fixation_index', 'fix_index'],
  onset: ['onset_ms', 'onset', 'start_ms'],
  end: ['end_ms', 'offset_ms', 'end', 'offset'],
  trial: ['trial', 'trial_index', 'trial_id'],
  // A table is read as samples only if its mapping names a time column.
  time: [],
  message: ['msg', 'message', 'event'],
};

const FIXATION_COLUMNS: TableColumn[] = ['duration', 'index', 'onset', 'end'];

export function isDefaultColumnName(name: string): boolean {
  return TABLE_COLUMNS.some((column) => COLUMN_NAMES[column].map(getColumnKey).includes(getColumnKey(name)));
}

export function getColumnSpecs({ columns }: GazeMapping): Record<TableColumn, ColumnSpec> {
  const required: TableColumn[] = columns ? ['x', 'y'] : ['participant', 'image', 'x', 'y'];
  const getSpec = (column: TableColumn): ColumnSpec => {
    if (columns?.[column]) return { names: [columns[column]], required: true };
    return {
      names: columns?.time && FIXATION_COLUMNS.includes(column) ? [] : COLUMN_NAMES[column],
      required: required.includes(column),
      defaultsToSheetName: column === 'participant',
    };
  };
  return Object.fromEntries(TABLE_COLUMNS.map((column) => [column, getSpec(column)])) as Record<
    TableColumn,
    ColumnSpec
  >;
}
