// Controls that each edit one option of the study in the form, whichever its recipe.
import {
  Button,
  Checkbox,
  Collapse,
  Divider,
  Group,
  SegmentedControl,
  Select,
  SimpleGrid,
  TextInput,
} from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconChevronDown, IconChevronRight } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries, type GuidedFocusDraft, type ImageFit } from '../../api.ts';
import { FitField, type FitChoice } from '../../components/FitField.tsx';
import { NumberField } from '../../components/NumberField.tsx';
import { buildSelectOptions } from '../../format.ts';
import { useWorkspace, type AnyStudy } from '../../state/workspace.ts';

export const TRAINABLE_TITLES = {
  head: 'Only the last layer',
  'last-stage': 'The last stage',
  all: 'The whole network',
};

const PRESETS = [
  { value: 'quick', label: 'Quick look' },
  { value: 'paper', label: 'As in the paper' },
] as const;

export const buildIdentityChoices = (names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, name]));

type KeysOfType<Form, Kind> = Form extends unknown
  ? { [Key in keyof Form]: Form[Key] extends Kind ? Key : never }[keyof Form]
  : never;
type OptionName<Kind> = KeysOfType<AnyStudy, Kind>;

function useOption<Kind>(option: OptionName<Kind>): [Kind, (value: Kind) => void] {
  const { form, changeForm } = useWorkspace();
  return [(form as Record<string, unknown>)[option] as Kind, (value) => changeForm({ [option]: value })];
}

/** With a `placeholder`, the field may be left empty, which sets the option to null. */
export function NumberOption({
  option,
  ...field
}: {
  option: OptionName<number | null>;
  label: string;
  placeholder?: string;
}): ReactNode {
  const { form } = useWorkspace();
  const [value, setValue] = useOption<number | null>(option);
  return (
    <NumberField
      {...field}
      rule={[form.recipe, option]}
      value={value ?? undefined}
      onChange={(enteredValue) => setValue(enteredValue ?? (field.placeholder ? null : NaN))}
    />
  );
}

export function ChoiceOption({
  option,
  label,
  choices,
}: {
  option: OptionName<string | null>;
  label: string;
  choices: Record<string, string>;
}): ReactNode {
  const [value, setValue] = useOption<string | null>(option);
  return (
    <Select
      label={label}
      data={buildSelectOptions(choices)}
      value={value ?? ''}
      allowDeselect={false}
      comboboxProps={{ width: 'max-content', position: 'bottom-start' }}
      // The empty choice stands for null.
      onChange={(selected) => setValue(selected === '' ? null : selected)}
    />
  );
}

export function FlagOption({ option, label }: { option: OptionName<boolean>; label: string }): ReactNode {
  const [value, setValue] = useOption<boolean>(option);
  return <Checkbox label={label} checked={value} onChange={(event) => setValue(event.target.checked)} />;
}

export function NameOption(): ReactNode {
  const [value, setValue] = useOption<string>('name');
  return <TextInput label="Study name" value={value} onChange={(event) => setValue(event.target.value)} />;
}

export function FitOption({ cropChoice }: { cropChoice?: FitChoice }): ReactNode {
  const [value, setValue] = useOption<ImageFit>('fit');
  return <FitField value={value} onChange={setValue} cropChoice={cropChoice} />;
}

/** Sorts lists, because the order of their items is not significant. */
const serializeOption = (value: unknown): string => JSON.stringify(Array.isArray(value) ? value.toSorted() : value);

/** Each of `presets` holds the options that it sets. */
export function PresetChoice({ presets }: { presets: Record<'quick' | 'paper', object> }): ReactNode {
  const { form, changeForm } = useWorkspace();
  const selectedPreset = PRESETS.find(({ value: name }) =>
    Object.entries(presets[name]).every(
      ([option, value]) => serializeOption(value) === serializeOption((form as Record<string, unknown>)[option]),
    ),
  );
  return (
    <SegmentedControl
      aria-label="Preset"
      data={[...PRESETS]}
      value={selectedPreset?.value ?? ''}
      onChange={(name) => changeForm(presets[name as keyof typeof presets])}
    />
  );
}

/** Rendered only for weights that the user supplies. */
export function AssumeUnseenOption(): ReactNode {
  const { formWeightNames } = useWorkspace();
  const { data: choices } = useQuery(queries.studies.choices.queryOptions());
  const builtInNames = [
    'random',
    'pretrained',
    ...(choices?.networks.map(({ defaultWeights }) => defaultWeights) ?? []),
  ];
  if (!choices || formWeightNames.every((name) => builtInNames.includes(name))) return null;
  return <FlagOption option="assumeUnseen" label="The weights saw none of these images" />;
}

/** Rendered only if the project has several image sets, or the selected set is absent. */
export function SetOption(): ReactNode {
  const [value, setValue] = useOption<string | null>('set');
  const sets = [...new Set(useWorkspace().images.map(({ set }) => set))];
  if (sets.length <= 1 && (value ?? sets[0]) === sets[0]) return null;
  return <Select label="Images" placeholder="The set with gaze" data={sets} value={value} onChange={setValue} />;
}

export function AugmentOption(): ReactNode {
  const [value, setValue] = useOption<GuidedFocusDraft['augment']>('augment');
  return (
    <Checkbox.Group aria-label="Augmentation" value={value} onChange={setValue}>
      <Group>
        <Checkbox value="crop" label="Random crop" />
        <Checkbox value="flip" label="Random flip" />
      </Group>
    </Checkbox.Group>
  );
}

export function IdentityOption(): ReactNode {
  const [value, setValue] = useOption<string | boolean>('identity');
  const columns = [...new Set(useWorkspace().images.flatMap(({ metadata }) => Object.keys(metadata)))];
  if (columns.length === 0) return null;
  return (
    <Select<string | boolean>
      label="Identity column"
      data={[{ value: true, label: 'Automatic' }, { value: false, label: 'None' }, ...columns]}
      value={value}
      allowDeselect={false}
      onChange={(identity) => setValue(identity ?? true)}
    />
  );
}

export function OptionSection({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <>
      <Divider label={title} labelPosition="left" styles={{ label: { color: 'var(--mantine-color-dimmed)' } }} />
      <SimpleGrid cols={2} verticalSpacing="xs">
        {children}
      </SimpleGrid>
    </>
  );
}

export function MoreSettingsToggle({ children }: { children: ReactNode }): ReactNode {
  const [isOpen, { toggle }] = useDisclosure();
  return (
    <>
      <Button
        variant="transparent"
        color="gray"
        c="var(--mantine-color-text)"
        size="compact-sm"
        px={0}
        justify="start"
        aria-expanded={isOpen}
        leftSection={isOpen ? <IconChevronDown size={16} /> : <IconChevronRight size={16} />}
        onClick={toggle}
      >
        More settings
      </Button>
      <Collapse expanded={isOpen}>{children}</Collapse>
    </>
  );
}
