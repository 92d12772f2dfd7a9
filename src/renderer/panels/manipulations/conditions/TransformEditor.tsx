import { Button, CloseButton, Group, Menu, Paper, Stack, Text, TextInput } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { KeyboardEvent, ReactNode } from 'react';
import { api, queries } from '../../../api.ts';
import { LabelledSlider } from '../../../components/LabelledSlider.tsx';
import { runWithErrorNotice } from '../../../state/notices.ts';

/** Edits the transforms of one condition. A list of levels expands the condition into one condition per level. */
export function TransformEditor({
  condition,
  onChange,
}: {
  condition: string;
  onChange: (...conditions: string[]) => void;
}): ReactNode {
  const { data: { effects, boxes } = { effects: [], boxes: [] } } = useQuery(queries.conditions.links.queryOptions());
  const transforms = condition === 'colour' ? [] : condition.split('+');
  const replaceTransform = (index: number, ...replacements: string[]): string =>
    transforms.toSpliced(index, 1, ...replacements).join('+') || 'colour';
  const createAddHandler = (transform: string) => () => onChange(replaceTransform(transforms.length, transform));
  const createLevelsHandler =
    (index: number, name: string) =>
    ({ key, currentTarget: field }: KeyboardEvent<HTMLInputElement>) => {
      if (key !== 'Enter' || field.value.trim() === '') return;
      const steppedCondition = replaceTransform(
        index,
        `${name}-${field.value
          .trim()
          .split(/\s*[,;/]\s+|[\s;/]+/)
          .join('/')
          .replaceAll(',', '.')}`,
      );
      runWithErrorNotice(async () => {
        onChange(
          ...(await api.conditions.describe({ conditions: [steppedCondition] })).map((expanded) => expanded.name),
        );
        field.value = '';
      });
    };
  return (
    <Stack gap={6} role="group" aria-label="Steps">
      <Text size="sm" fw={500}>
        Steps, in this order
      </Text>
      {transforms.map((transform, index) => {
        const [name, amountText] = transform.split('-');
        const effect = effects.find((candidate) => candidate.name === name);
        const { amount } = effect ?? {};
        const title = effect?.title ?? boxes.find((box) => box.name === transform)?.title ?? transform;
        return (
          <Paper key={index} withBorder px="xs" py={6}>
            <Group gap={4} wrap="nowrap" align="start">
              <Stack gap={6} className="fill" title={effect?.description}>
                {amount ? (
                  <>
                    <LabelledSlider
                      label={title}
                      value={Number(amountText)}
                      range={amount.slider}
                      format={(value) => `${value}${amount.unit}`}
                      onChange={(value) => onChange(replaceTransform(index, `${name}-${value}`))}
                    />
                    <TextInput
                      size="xs"
                      aria-label={`Levels of ${title}`}
                      placeholder="Or levels: 2 4 8, then Enter"
                      onKeyDown={createLevelsHandler(index, name)}
                    />
                  </>
                ) : (
                  <Text size="sm">{title}</Text>
                )}
              </Stack>
              <CloseButton
                size="sm"
                aria-label={`Remove the step ${title}`}
                onClick={() => onChange(replaceTransform(index))}
              />
            </Group>
          </Paper>
        );
      })}
      <Menu position="left-start">
        <Menu.Target>
          <Button size="xs" variant="light" leftSection={<IconPlus size={14} />}>
            Add a step
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {effects.map(({ name, title, description, amount }) => (
            <Menu.Item
              key={name}
              title={description}
              onClick={createAddHandler(amount ? `${name}-${amount.defaultValue}` : name)}
            >
              {title}
            </Menu.Item>
          ))}
          <Menu.Divider />
          {boxes
            .filter(({ name }) => !/-(small|large)$/.test(name))
            .map(({ name, title }) => (
              <Menu.Item key={name} onClick={createAddHandler(name)}>
                {title}
              </Menu.Item>
            ))}
        </Menu.Dropdown>
      </Menu>
    </Stack>
  );
}
