import { ActionIcon, Button, Flex, Group, Select, Stack, Text, UnstyledButton } from '@mantine/core';
import { IconPlus, IconX } from '@tabler/icons-react';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries } from '../../../api.ts';
import { LabelledSlider } from '../../../components/LabelledSlider.tsx';
import { exportToDirectory } from '../../../components/choose-directory.ts';
import { getFileName } from '../../../format.ts';
import { formatCount } from '../../../../shared/format.ts';
import { useWorkspace } from '../../../state/workspace.ts';
import { TransformEditor } from './TransformEditor.tsx';
import { ConditionPreview } from './ConditionPreview.tsx';

/** The conditions in which networks are tested, previewed on a continuum or on any set. */
export function Conditions(): ReactNode {
  const { images, benchmark, changeBenchmark } = useWorkspace();
  const { conditions, boxes, seed } = benchmark;
  const { data: continua = [] } = useQuery(queries.faces.continua.queryOptions());
  const { data: descriptions = [] } = useQuery(
    queries.conditions.describe.queryOptions({ input: { conditions }, placeholderData: keepPreviousData }),
  );
  const [requestedConditionIndex, setConditionIndex] = useState(0);
  const [requestedSource, setSource] = useState<string | null>(null);
  const [requestedImageIndex, setImageIndex] = useState<number | null>(null);
  const conditionIndex = Math.min(requestedConditionIndex, conditions.length - 1);

  const validContinua = continua.filter(({ validationError }) => !validationError);
  const sets = [...new Set(images.map(({ set }) => set))].filter(
    (set) => !validContinua.some((candidate) => candidate.set === set),
  );
  const sources = [...validContinua.map(({ name }) => name), ...sets];
  const source = sources.find((name) => name === (requestedSource ?? benchmark.continuum)) ?? sources[0];
  const continuum = validContinua.find(({ name }) => name === source);
  const previewImages = continuum
    ? continuum.images.flatMap((id) => images.find((image) => image.id === id) ?? [])
    : images.filter(({ set }) => set === source);
  const imageIndex = Math.min(requestedImageIndex ?? previewImages.length >> 1, previewImages.length - 1);

  const replaceCondition = (index: number, ...replacements: string[]): void =>
    changeBenchmark({ conditions: conditions.toSpliced(index, 1, ...replacements), rankBy: [] });
  const addCondition = (): void => {
    replaceCondition(conditions.length, conditions[conditionIndex] === 'invert' ? 'colour' : 'invert');
    setConditionIndex(conditions.length);
  };
  const exportImages = (exportedConditions: string[]): void =>
    exportToDirectory('Choose a directory for the images', (destination) =>
      api.conditions.exportImages({
        ...destination,
        images: previewImages[0].set,
        conditions: exportedConditions,
        boxes,
        seed,
      }),
    );
  return (
    <Flex className="fill" gap="lg">
      <Stack w={215} flex="none" gap="xs">
        <Stack gap={0} className="fill scrolls" role="group" aria-label="Conditions">
          {conditions.map((name, index) => {
            const title = descriptions.find((description) => description.name === name)?.title ?? name;
            return (
              <Group
                key={index}
                className="choice"
                aria-current={index === conditionIndex}
                py={2}
                pl="sm"
                gap={0}
                wrap="nowrap"
              >
                <UnstyledButton className="fill" title={name} onClick={() => setConditionIndex(index)}>
                  <Text size="sm" truncate>
                    {title}
                  </Text>
                </UnstyledButton>
                <ActionIcon
                  size={24}
                  variant="subtle"
                  color="gray"
                  aria-label={`Remove ${title}`}
                  disabled={conditions.length === 1}
                  onClick={() => replaceCondition(index)}
                >
                  <IconX size={14} />
                </ActionIcon>
              </Group>
            );
          })}
        </Stack>
        <Button size="xs" flex="none" variant="default" leftSection={<IconPlus size={14} />} onClick={addCondition}>
          Add a condition
        </Button>
      </Stack>
      {previewImages.length > 0 && (
        <ConditionPreview image={previewImages[imageIndex]} condition={conditions[conditionIndex]} />
      )}
      <Stack w={250} flex="none" gap="sm" className="scrolls" px={4}>
        <Select
          size="xs"
          label="Preview on"
          data={sources}
          value={source}
          allowDeselect={false}
          onChange={(name) => [setSource(name), setImageIndex(null)]}
        />
        {previewImages.length > 1 && (
          <LabelledSlider
            label={continuum ? 'Level' : 'Image'}
            value={imageIndex}
            range={[0, previewImages.length - 1, 1]}
            format={(index) => String(continuum?.levels[index] ?? getFileName(previewImages[index].path).slice(0, 22))}
            onChange={setImageIndex}
          />
        )}
        <TransformEditor
          key={conditionIndex}
          condition={conditions[conditionIndex]}
          onChange={(...replacements) => replaceCondition(conditionIndex, ...replacements)}
        />
        <Button
          mt="auto"
          size="xs"
          flex="none"
          variant="default"
          onClick={() => exportImages([conditions[conditionIndex]])}
        >
          Export the set like this…
        </Button>
        <Button size="xs" flex="none" variant="default" onClick={() => exportImages(conditions)}>
          Export it in {formatCount(conditions.length, 'condition')}…
        </Button>
      </Stack>
    </Flex>
  );
}
