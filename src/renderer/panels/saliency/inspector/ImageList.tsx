import { ActionIcon, Checkbox, Group, Indicator, Popover, Select, Stack, Text } from '@mantine/core';
import { IconFilter, IconSortAscending, IconSortDescending } from '@tabler/icons-react';
import { skipToken, useQuery } from '@tanstack/react-query';
import { useMemo, useState, type ReactNode } from 'react';
import { queries, type ImageNote, type InspectorInfo } from '../../../api.ts';
import { ImageChooser } from '../../../components/ImageChooser.tsx';
import { NumberField } from '../../../components/NumberField.tsx';
import { formatNumber } from '../../../../shared/format.ts';
import { useWorkspace } from '../../../state/workspace.ts';

export type ScoredImage = InspectorInfo['images'][number] & { value?: number };

interface ListOptions {
  /** An index into the inspector's scores, or null for the unsorted order. */
  score: number | null;
  isDescending: boolean;
  minScore?: number;
  maxScore?: number;
  onlyStarred?: boolean;
}

export interface ImageListing {
  /** It is null until the scores have loaded. */
  images: ScoredImage[] | null;
  order: ListOptions;
  changeOrder: (changes: Partial<ListOptions>) => void;
}

const getDefaultOrder = ({ scores }: InspectorInfo, scoreIndex: number): ListOptions => ({
  score: scoreIndex < 0 ? null : scoreIndex,
  isDescending: !scores[scoreIndex]?.isLowerBetter,
});

export function useImageListing(study: string, info: InspectorInfo, notes: Map<string, ImageNote>): ImageListing {
  const { entryName, chooseImage } = useWorkspace();
  const initialScoreIndex = [entryName, info.sortedBy]
    .map((name) => info.scores.findIndex(({ group }) => group === name))
    .find((index) => index >= 0);
  const [order, setOrder] = useState(
    getDefaultOrder(info, info.sortedBy === undefined ? -1 : (initialScoreIndex ?? -1)),
  );
  const { data: values } = useQuery(
    queries.inspector.values.queryOptions({ input: order.score === null ? skipToken : { study, score: order.score } }),
  );
  const images = useMemo(() => {
    const { score: scoreIndex, isDescending, minScore, maxScore, onlyStarred } = order;
    if (scoreIndex !== null && !values) return null;
    const scoredImages: ScoredImage[] = info.images.map((image, index) => ({ ...image, value: values?.[index] }));
    const isNumber = (limit?: number): limit is number => Number.isFinite(limit);
    const isInRange = ({ value = NaN }: ScoredImage): boolean =>
      (!isNumber(minScore) || value >= minScore) && (!isNumber(maxScore) || value <= maxScore);
    const filteredImages = scoredImages.filter(
      (image) => isInRange(image) && (!onlyStarred || notes.get(image.id)?.starred),
    );
    // Images without a score come last in both directions.
    const getSortKey = ({ value = NaN }: ScoredImage): number =>
      Number.isNaN(value) ? Number.MAX_VALUE : isDescending ? -value : value;
    return scoreIndex === null ? filteredImages : filteredImages.sort((a, b) => getSortKey(a) - getSortKey(b));
  }, [info, order, values, notes]);
  const changeOrder = (changes: Partial<ListOptions>): void => {
    setOrder(
      changes.score === undefined
        ? { ...order, ...changes }
        : { ...getDefaultOrder(info, changes.score ?? -1), onlyStarred: order.onlyStarred },
    );
    if (changes.score !== undefined || changes.isDescending !== undefined) chooseImage(null);
  };
  return { images, order, changeOrder };
}

interface Props {
  study: string;
  info: InspectorInfo;
  listing: ImageListing;
  chosen: ScoredImage;
  notes: Map<string, ImageNote>;
}

export function ImageList({ study, info, listing: { images, order, changeOrder }, chosen, notes }: Props): ReactNode {
  const { score: scoreIndex, isDescending, minScore, maxScore, onlyStarred = false } = order;
  const groups = [...Map.groupBy(info.scores.entries(), ([, { group }]) => group)].map(([group, members]) => ({
    group,
    items: members.map(([value, { title }]) => ({ value, label: `${title} · ${group}` })),
  }));
  const SortIcon = isDescending ? IconSortDescending : IconSortAscending;
  const isFiltered = onlyStarred || minScore !== undefined || maxScore !== undefined;
  const formatCaption = ({ id, caption: imageCaption, value }: ScoredImage): string =>
    [notes.get(id)?.starred && '★', value !== undefined && formatNumber(value), imageCaption, notes.get(id)?.note]
      .filter(Boolean)
      .join(' · ');
  const hasConditions = info.views[0].grid !== undefined;
  return (
    <ImageChooser
      layout="list"
      images={images ?? []}
      chosen={chosen}
      caption={formatCaption}
      followsKeys
      thumbnail={hasConditions ? ({ id }) => ({ kind: 'tested', study, image: id, condition: 0 }) : undefined}
    >
      <Group gap={4} wrap="nowrap" w={200}>
        <Select<number>
          className="fill"
          size="xs"
          aria-label="Sort by"
          placeholder="Sort by a score"
          searchable
          comboboxProps={{ width: 'max-content', position: 'bottom-start' }}
          renderOption={({ option }) => info.scores[option.value].title}
          data={groups}
          value={scoreIndex}
          onChange={(value) => changeOrder({ score: value })}
        />
        <ActionIcon
          variant="default"
          size={30}
          aria-label={isDescending ? 'Highest first' : 'Lowest first'}
          title={isDescending ? 'Highest first' : 'Lowest first'}
          disabled={scoreIndex === null}
          onClick={() => changeOrder({ isDescending: !isDescending })}
        >
          <SortIcon size={16} />
        </ActionIcon>
        <Popover position="bottom-start" shadow="md" trapFocus>
          <Indicator disabled={!isFiltered} size={8}>
            <Popover.Target>
              <ActionIcon variant="default" size={30} aria-label="Filter" title="Filter">
                <IconFilter size={16} />
              </ActionIcon>
            </Popover.Target>
          </Indicator>
          <Popover.Dropdown>
            <Stack gap="xs" w={220}>
              <Checkbox
                label="Only starred images"
                checked={onlyStarred}
                onChange={(event) => changeOrder({ onlyStarred: event.target.checked })}
              />
              <Group grow gap="xs">
                <NumberField
                  size="xs"
                  label="Score at least"
                  disabled={scoreIndex === null}
                  value={minScore}
                  onChange={(value) => changeOrder({ minScore: value })}
                />
                <NumberField
                  size="xs"
                  label="At most"
                  disabled={scoreIndex === null}
                  value={maxScore}
                  onChange={(value) => changeOrder({ maxScore: value })}
                />
              </Group>
              <Text size="xs" c="dimmed" role="status">
                {images?.length} of {info.images.length} images.{' '}
                {scoreIndex === null && 'Sort by a score to filter by it.'}
              </Text>
            </Stack>
          </Popover.Dropdown>
        </Popover>
      </Group>
    </ImageChooser>
  );
}
