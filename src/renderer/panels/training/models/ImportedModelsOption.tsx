import { MultiSelect } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries } from '../../../api.ts';
import { useWorkspace } from '../../../state/workspace.ts';

/** Edits the study's option `maps` or `predictions`. Rendered only if the project or the study has such a model. */
export function ImportedModelsOption({ option }: { option: 'maps' | 'predictions' }): ReactNode {
  const { form, changeForm } = useWorkspace();
  const { data: models = [] } = useQuery(queries.models.list.queryOptions());
  const selectedNames = (form as Partial<Record<typeof option, string[]>>)[option] ?? [];
  const names = [...new Set([...models.flatMap(({ kind, name }) => (kind === option ? name : [])), ...selectedNames])];
  if (names.length === 0) return null;
  return (
    <MultiSelect
      label={`Imported ${option}`}
      placeholder={selectedNames.length > 0 ? '' : 'None'}
      data={names}
      value={selectedNames}
      onChange={(value) => changeForm({ [option]: value })}
    />
  );
}
