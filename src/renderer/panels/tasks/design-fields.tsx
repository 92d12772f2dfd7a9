// The list fields of the task design form.
import { ActionIcon, Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { IconArrowUp, IconPlus, IconX } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { TaskDesign, TaskScript } from '../../api.ts';
import { NumberField } from '../../components/NumberField.tsx';
import { formatKeyLabel } from '../../runner/painter.ts';

export interface DesignFormProps {
  design: TaskDesign;
  onChange: (changes: Partial<TaskDesign>) => void;
}

export function BlockFields({ design: { blocks, answerBy }, onChange }: DesignFormProps): ReactNode {
  const editBlock = (index: number, changes: Partial<TaskDesign['blocks'][number]>): void =>
    onChange({ blocks: blocks.with(index, { ...blocks[index], ...changes }) });
  return (
    <Stack gap={6}>
      {blocks.map(({ name, imageMs, maskMs }, index) => {
        const getLabelProps = (label: string): object =>
          index === 0 ? { label } : { 'aria-label': `${label}, block ${index + 1}` };
        return (
          <Group key={index} gap="xs" wrap="nowrap" align="end">
            <TextInput
              {...getLabelProps('Block')}
              flex={1}
              value={name}
              onChange={(event) => editBlock(index, { name: event.target.value })}
            />
            <NumberField
              {...getLabelProps('Image (ms)')}
              w={116}
              placeholder={answerBy === 'keys' ? 'Until answer' : ''}
              rule={['block', 'imageMs']}
              value={imageMs ?? undefined}
              onChange={(ms) => editBlock(index, { imageMs: ms ?? null })}
            />
            <NumberField
              {...getLabelProps('Mask (ms)')}
              w={86}
              placeholder="None"
              rule={['block', 'maskMs']}
              value={maskMs === 0 ? undefined : maskMs}
              onChange={(ms) => editBlock(index, { maskMs: ms ?? 0 })}
            />
            <ActionIcon
              variant="subtle"
              color="gray"
              c="var(--mantine-color-text)"
              mb={4}
              aria-label={`Remove block ${index + 1}`}
              disabled={blocks.length === 1}
              onClick={() => onChange({ blocks: blocks.toSpliced(index, 1) })}
            >
              <IconX size={16} />
            </ActionIcon>
          </Group>
        );
      })}
      <Button
        size="compact-sm"
        variant="subtle"
        mr="auto"
        leftSection={<IconPlus size={14} />}
        onClick={() =>
          onChange({ blocks: [...blocks, { ...blocks[blocks.length - 1], name: `block ${blocks.length + 1}` }] })
        }
      >
        Add a block
      </Button>
    </Stack>
  );
}

/** `choices` are the task's response options with all defaults applied. */
export function ResponseFields({
  design,
  onChange,
  choices,
}: DesignFormProps & { choices: TaskScript['choices'] }): ReactNode {
  const editableChoices = choices.map(
    ({ category }) => design.choices.find((choice) => choice.category === category) ?? { category, label: '', key: '' },
  );
  const editChoice = (index: number, changes: Partial<TaskDesign['choices'][number]>): void =>
    onChange({ choices: editableChoices.with(index, { ...editableChoices[index], ...changes }) });
  const isCategorisation = design.paradigm === 'categorisation';
  return (
    <Stack gap={6}>
      <Text size="xs" c="dimmed">
        {isCategorisation
          ? 'Their labels, clockwise from the left. The first half are on top.'
          : 'The labels of the low and the high levels. Every second participant has the keys swapped.'}
      </Text>
      {editableChoices.map(({ category, label, key }, index) => (
        <Group key={category} gap="xs" wrap="nowrap">
          <TextInput
            aria-label={`Label of ${category}`}
            flex={1}
            placeholder={category}
            value={label}
            onChange={(event) => editChoice(index, { label: event.target.value })}
          />
          {design.answerBy === 'keys' && (
            <TextInput
              aria-label={`Key of ${category}`}
              w={86}
              readOnly
              value={`Key ${formatKeyLabel(key || choices[index].key)}`}
              title="Click here, and press the key"
              onKeyDown={(event) =>
                /^([\p{L}\p{N}]|Arrow\w+)$/u.test(event.key) && editChoice(index, { key: event.key.toLowerCase() })
              }
            />
          )}
          {isCategorisation && (
            <ActionIcon
              variant="subtle"
              color="gray"
              c="var(--mantine-color-text)"
              aria-label={`Move ${category} earlier`}
              data-repeatable
              disabled={index === 0}
              onClick={() =>
                onChange({
                  choices: editableChoices.toSpliced(index - 1, 2, editableChoices[index], editableChoices[index - 1]),
                })
              }
            >
              <IconArrowUp size={16} />
            </ActionIcon>
          )}
        </Group>
      ))}
    </Stack>
  );
}
