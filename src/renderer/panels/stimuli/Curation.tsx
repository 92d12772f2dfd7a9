import { Alert, Button, Flex, Group, Select, Stack, Switch } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { queries, type Stimulus } from '../../api.ts';
import { ImageChooser } from '../../components/ImageChooser.tsx';
import { formatCount } from '../../../shared/format.ts';
import { useSelectedImage, useWorkspace } from '../../state/workspace.ts';
import { useFormCrops } from './layers.tsx';
import { StimulusDetails } from './StimulusDetails.tsx';

type StimulusFilter = (image: Stimulus) => boolean;

export function StimulusCuration(): ReactNode {
  const { images, draft } = useWorkspace();
  const { data: split } = useQuery(
    queries.studies.previewSplit.queryOptions({ input: draft, placeholderData: keepPreviousData }),
  );
  const [category, setCategory] = useState<string | null>(null);
  const [filter, setFilter] = useState<string | null>(null);
  const [isCropped, setCropped] = useState(false);
  const canCrop = useFormCrops();
  const { test: testImageIds = [], fineTuning: trainImageIds = [], duplicateGroups = [] } = split ?? {};
  const testIds = new Set(testImageIds);
  const trainIds = new Set(trainImageIds);
  // Maps each image's id to the id of the next image in its group of near-duplicates.
  const duplicateIdById = new Map(
    duplicateGroups.flatMap((ids) => ids.map((id, index) => [id, ids[(index + 1) % ids.length]] as const)),
  );
  const sets = [...new Set(images.map(({ set }) => set))];
  const filters: Record<string, StimulusFilter> = {
    Included: ({ excluded }) => excluded === null,
    Excluded: ({ excluded }) => excluded !== null,
    Duplicates: ({ id }) => duplicateIdById.has(id),
    'Test set': ({ id }) => testIds.has(id),
    'Training set': ({ id }) => trainIds.has(id),
    Animate: ({ flags }) => flags.animate === true,
    Inanimate: ({ flags }) => flags.animate === false,
    'With a face': ({ flags }) => flags.face === true,
    'With no face': ({ flags }) => flags.face === false,
    'A label is missing': ({ flags, category: imageCategory }) =>
      [imageCategory, flags.animate, flags.face].includes(null),
    'No gaze': ({ participantCount }) => participantCount === 0,
    'No region': ({ regions }) => regions.length === 0,
    ...(sets.length > 1 &&
      Object.fromEntries(sets.map((name): [string, StimulusFilter] => [`Set “${name}”`, ({ set }) => set === name]))),
  };
  const matchesFilter = filter !== null && filter in filters ? filters[filter] : () => true;
  const visibleImages = images.filter(
    (image) => (category ?? image.category) === image.category && matchesFilter(image),
  );
  const selectedImage = useSelectedImage(images);
  const categories = [...new Set(images.flatMap((image) => image.category ?? []))].sort();
  const formatCaption = ({ id, category: imageCategory, regions, excluded }: Stimulus): string =>
    excluded === null
      ? [...(duplicateIdById.has(id) ? ['duplicate'] : []), imageCategory ?? 'no category', ...regions].join(' · ')
      : `excluded: ${excluded}`;
  const selectProps = { size: 'xs', w: 150, clearable: true } as const;

  return (
    <Flex className="fill" gap="lg">
      <Stack className="fill" gap="xs">
        {duplicateIdById.size > 0 && (
          <Alert color="gray" py={6} flex="none" role="status">
            <Group justify="space-between" wrap="nowrap">
              {formatCount(duplicateIdById.size, 'image')} are near-duplicates. A study keeps each group on one side of
              its splits.
              <Button
                size="xs"
                variant="default"
                flex="none"
                onClick={() => [setFilter('Duplicates'), setCategory(null)]}
              >
                Show duplicates
              </Button>
            </Group>
          </Alert>
        )}
        <ImageChooser
          layout={canCrop && isCropped ? 'squares' : 'grid'}
          images={visibleImages}
          chosen={selectedImage}
          caption={formatCaption}
          isFaded={({ excluded }) => excluded !== null}
        >
          <Select
            {...selectProps}
            aria-label="Show a category"
            placeholder="All categories"
            searchable
            data={categories}
            value={category}
            onChange={setCategory}
            clearButtonProps={{ 'aria-label': 'Show all categories' }}
          />
          <Select
            {...selectProps}
            aria-label="Filter"
            placeholder="All images"
            maxDropdownHeight={400}
            data={Object.keys(filters)}
            value={filter}
            onChange={setFilter}
            clearButtonProps={{ 'aria-label': 'Show all images' }}
          />
          {canCrop && (
            <Switch
              size="xs"
              label="As cropped"
              checked={isCropped}
              onChange={(event) => setCropped(event.target.checked)}
            />
          )}
        </ImageChooser>
      </Stack>
      <StimulusDetails
        image={selectedImage}
        categories={categories}
        assignedSplit={testIds.has(selectedImage.id) ? 'test' : trainIds.has(selectedImage.id) ? 'fine-tuning' : null}
        duplicate={images.find(({ id }) => id === duplicateIdById.get(selectedImage.id))}
      />
    </Flex>
  );
}
