import { Select, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { FilePreview, GazeMapping } from '../../../api.ts';
import { NumberField } from '../../../components/NumberField.tsx';

type Position = Exclude<NonNullable<GazeMapping['placement']>, 'fill'>;

const POSITION_FIELDS = [
  ['x', 'Centre x'],
  ['y', 'Centre y'],
  ['width', 'Width'],
  ['height', 'Height'],
] as const;

function PositionFields({
  name,
  position,
  onChange,
}: {
  name?: string;
  position: Position;
  onChange: (position: Position) => void;
}): ReactNode {
  return (
    <div>
      {name && (
        <Text size="xs" fw={600}>
          {name}
        </Text>
      )}
      <SimpleGrid cols={4} spacing={6}>
        {POSITION_FIELDS.map(([field, label]) => (
          <NumberField
            key={field}
            size="xs"
            description={label}
            aria-label={name ? `${label} for ${name}` : label}
            placeholder={field.length > 1 ? 'native' : '0'}
            rule={field.length > 1 ? ['gaze', 'positiveNumber'] : undefined}
            value={position[field]}
            onChange={(value) => onChange({ ...position, [field]: field.length > 1 ? value : (value ?? 0) })}
          />
        ))}
      </SimpleGrid>
    </div>
  );
}

interface Props {
  mapping: GazeMapping;
  preview: FilePreview;
  onChange: (changes: GazeMapping) => void;
}

export function PlacementFields({
  mapping: { placement, placementVariable, placements = {} },
  preview: { variables, screen },
  onChange,
}: Props): ReactNode {
  const screenCentre = { x: (screen?.width ?? 0) / 2, y: (screen?.height ?? 0) / 2 };
  const variableOptions = Object.keys(variables).map((name) => ({ value: `by ${name}`, label: `Depends on ${name}` }));
  const selectPlacement = (choice: string | null): void => {
    const variable = choice?.startsWith('by ') ? choice.slice(3) : undefined;
    onChange({
      placement: choice === 'fill' ? 'fill' : choice === 'fixed' ? screenCentre : undefined,
      placementVariable: variable,
      placements:
        variable === undefined
          ? undefined
          : Object.fromEntries(variables[variable].map((value) => [value, screenCentre])),
    });
  };
  return (
    <Stack gap={6}>
      <Select
        size="xs"
        label="Placement"
        placeholder="As the file says"
        data={[
          { value: 'fixed', label: 'Fixed position' },
          { value: 'fill', label: 'Fills the screen' },
          ...variableOptions,
        ]}
        value={
          placementVariable ? `by ${placementVariable}` : placement === 'fill' ? 'fill' : placement ? 'fixed' : null
        }
        onChange={selectPlacement}
      />
      {typeof placement === 'object' && (
        <PositionFields position={placement} onChange={(newPosition) => onChange({ placement: newPosition })} />
      )}
      {Object.entries(placements).map(
        ([value, position]) =>
          position !== 'fill' && (
            <PositionFields
              key={value}
              name={value}
              position={position}
              onChange={(newPosition) => onChange({ placements: { ...placements, [value]: newPosition } })}
            />
          ),
      )}
    </Stack>
  );
}
