import { Group, Image, MultiSelect, Stack, Text } from '@mantine/core';
import { skipToken, useQuery } from '@tanstack/react-query';
import { useMemo, type ReactNode } from 'react';
import { buildImageUrl, queries } from '../../../api.ts';
import { formatCount } from '../../../../shared/format.ts';
import { useWorkspace } from '../../../state/workspace.ts';

interface Props {
  label: string;
  /** One image's id, or conditions such as "category=smiling" that must all hold. */
  terms: string[];
  onChange: (terms: string[]) => void;
}

const isCondition = (term: string): boolean => term.includes('=');

export function FaceChoice({ label, terms, onChange }: Props): ReactNode {
  const { images } = useWorkspace();
  const options = useMemo(() => {
    const cells = images.flatMap(({ set, category, metadata }) =>
      Object.entries({ category: category ?? '', set, ...metadata }),
    );
    const usableCells = cells.filter(
      ([column, cell]) => cell && !/[,=]/.test(column + cell) && !/^(template|level)$/.test(column),
    );
    const termsByColumn = Map.groupBy(new Set(usableCells.map((pair) => pair.join('='))), (term) => term.split('=')[0]);
    return [
      // Columns with few distinct values come first, because they are more likely to define groups.
      ...[...termsByColumn.values()]
        .sort((a, b) => a.length - b.length)
        .flat()
        .map((value) => ({ value, label: value.replace('=', ': ') })),
      ...images.map(({ id, path }) => ({ value: id, label: path })),
    ];
  }, [images]);
  const { data: selection, error } = useQuery(
    queries.faces.chosen.queryOptions({ input: terms.length > 0 ? { choice: terms.join() } : skipToken }),
  );
  const changeTerms = (newTerms: string[]): void =>
    onChange(isCondition(newTerms.at(-1) ?? '=') ? newTerms.filter(isCondition) : newTerms.slice(-1));
  return (
    <Stack gap={6}>
      <MultiSelect
        label={label}
        data={options}
        placeholder={terms.length > 0 ? '' : 'Type an image, a category, a person…'}
        searchable
        limit={60}
        value={terms}
        onChange={changeTerms}
        error={error?.message}
      />
      {selection && (
        <Group gap={4} wrap="nowrap">
          {selection.first.map((image) => (
            <Image
              key={image}
              w={44}
              h={44}
              fit="contain"
              radius="sm"
              alt=""
              src={buildImageUrl({ kind: 'thumbnail', image })}
            />
          ))}
          <Text size="xs" c="dimmed" ml={4}>
            {formatCount(selection.count, 'image')}
          </Text>
        </Group>
      )}
    </Stack>
  );
}
