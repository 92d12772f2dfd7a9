import { Select, SimpleGrid, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries, type GazeMapping } from '../../../api.ts';

/** The value of the choice that applies no saved settings. No saved name is blank. */
const NO_SETTINGS = ' ';

export interface SettingsChoice {
  /** The saved settings that the form was filled from. */
  source: string | null;
  /** The name to save the form under. Empty gives an automatic name. */
  name: string;
}

interface Props {
  choice: SettingsChoice;
  mapping: GazeMapping;
  onChange: (choice: SettingsChoice, mapping: GazeMapping) => void;
}

export function SettingsFields({ choice, mapping, onChange }: Props): ReactNode {
  const { data: saved = [] } = useQuery(queries.gaze.settings.list.queryOptions());
  const selectSettings = (name: string | null): void => {
    const settings = saved.find((candidate) => candidate.name === name);
    onChange({ source: settings?.name ?? null, name: '' }, settings?.mapping ?? {});
  };
  const existing = saved.find(({ name }) => name.toLowerCase() === choice.name.trim().toLowerCase());
  const replacesSettings = existing && JSON.stringify(existing.mapping) !== JSON.stringify(mapping);
  return (
    <SimpleGrid cols={2} spacing="xs">
      <Select
        size="xs"
        label="Saved settings"
        allowDeselect={false}
        comboboxProps={{ width: 360, position: 'bottom-start' }}
        data={[{ value: NO_SETTINGS, label: 'None' }, ...saved.map(({ name }) => name)]}
        value={choice.source ?? NO_SETTINGS}
        onOptionSubmit={selectSettings}
      />
      <TextInput
        size="xs"
        label="Save settings as"
        placeholder="An automatic name"
        maxLength={300}
        description={replacesSettings && 'This replaces the saved settings of that name.'}
        inputWrapperOrder={['label', 'input', 'description']}
        value={choice.name}
        onChange={(event) => onChange({ ...choice, name: event.target.value }, mapping)}
      />
    </SimpleGrid>
  );
}
