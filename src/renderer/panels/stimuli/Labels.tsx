import { Anchor, Autocomplete, Group, SegmentedControl, Select, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api, type Stimulus } from '../../api.ts';
import { formatCount } from '../../../shared/format.ts';
import { saveEdit } from '../../state/edits.ts';
import { runWithErrorNotice, showNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';

type LabelChange = Omit<Parameters<typeof api.stimuli.label>[0], 'images'>;

const FLAG_OPTIONS = [
  { value: '1', label: 'Yes' },
  { value: '0', label: 'No' },
  { value: '', label: 'Not set' },
];

const formatFlagCell = (flag: boolean | null): string => (flag === null ? '' : String(Number(flag)));

async function labelAllAsAnimate(images: Stimulus[], animate: string): Promise<void> {
  const saveAnimateCell = (subset: Stimulus[], cell: string): Promise<unknown> =>
    api.stimuli.label({ images: subset.map(({ id }) => id), metadata: { animate: cell } });
  await saveAnimateCell(images, animate);
  const imagesByPreviousCell = Map.groupBy(images, ({ metadata }) =>
    Object.hasOwn(metadata, 'animate') ? metadata.animate : '',
  );
  showNotice('success', `Marked ${formatCount(images.length, 'image')}`, '', () =>
    Promise.all([...imagesByPreviousCell].map(([cell, subset]) => saveAnimateCell(subset, cell))),
  );
}

function LabelRow({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Group justify="space-between" wrap="nowrap">
      <Text size="sm" c="dimmed">
        {label}
      </Text>
      {children}
    </Group>
  );
}

/** The caller must pass a React `key` that changes with the image or its category, to reset the category field. */
export function StimulusLabels({
  image,
  categories,
  assignedSplit,
}: {
  image: Stimulus;
  categories: string[];
  assignedSplit: string | null;
}): ReactNode {
  const { images, readOnly } = useWorkspace();
  const [typedCategory, setTypedCategory] = useState(image.category ?? '');
  const saveLabel = (change: LabelChange): void => saveEdit(() => api.stimuli.label({ images: [image.id], ...change }));
  const saveCategory = (text: string): void => {
    if (text.trim() !== (image.category ?? '')) saveLabel({ category: text.trim() || null });
  };
  const { animate } = image.flags;
  const differingImages = images.filter(
    ({ set, category, flags }) => set === image.set && category === image.category && flags.animate !== animate,
  );
  const fieldProps = { size: 'xs', w: 210, disabled: readOnly } as const;
  return (
    <Stack gap={6}>
      <LabelRow label="Category">
        <Autocomplete
          {...fieldProps}
          aria-label="Category"
          data={categories}
          filter={({ options }) => options}
          value={typedCategory}
          onChange={setTypedCategory}
          onOptionSubmit={saveCategory}
          onBlur={() => saveCategory(typedCategory)}
          onKeyDown={({ key, currentTarget }) =>
            key === 'Enter' && !currentTarget.getAttribute('aria-activedescendant') && currentTarget.blur()
          }
        />
      </LabelRow>
      {(['animate', 'face'] as const).map((column) => {
        const title = column === 'face' ? 'Face' : 'Animate';
        return (
          <LabelRow key={column} label={title}>
            <SegmentedControl
              {...fieldProps}
              aria-label={title}
              data={FLAG_OPTIONS}
              value={formatFlagCell(image.flags[column])}
              onChange={(cell) => saveLabel({ metadata: { [column]: cell } })}
            />
          </LabelRow>
        );
      })}
      {animate !== null && image.category !== null && differingImages.length > 0 && !readOnly && (
        <Anchor
          component="button"
          size="xs"
          ta="right"
          onClick={() => runWithErrorNotice(() => labelAllAsAnimate(differingImages, formatFlagCell(animate)))}
        >
          Mark every “{image.category}” as {animate ? 'animate' : 'inanimate'}
        </Anchor>
      )}
      <LabelRow label="Split">
        <Select<NonNullable<Stimulus['split']>>
          {...fieldProps}
          aria-label="Split"
          placeholder={assignedSplit ? `Automatic: ${assignedSplit}` : 'Automatic'}
          data={['fine-tuning', 'test', 'none']}
          value={image.split}
          clearable
          clearButtonProps={{ 'aria-label': 'Assign the split automatically' }}
          onChange={(split) => saveLabel({ split })}
        />
      </LabelRow>
    </Stack>
  );
}
