import { SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import type { TaskDesign } from '../../api.ts';
import { NumberField } from '../../components/NumberField.tsx';

type Screen = TaskDesign['screen'];

const FIELDS = {
  width: { label: 'Width (px)' },
  height: { label: 'Height (px)' },
  widthCm: { label: 'Screen width (cm)', description: 'The visible area, without the bezel' },
  distanceCm: { label: 'Distance (cm)', description: 'From the eyes to the screen' },
};

export function ScreenFields({
  fields,
  screen,
  onChange,
}: {
  fields: (keyof Screen)[];
  screen: Screen;
  onChange: (screen: Screen) => void;
}): ReactNode {
  return (
    <SimpleGrid cols={2} verticalSpacing="sm">
      {fields.map((field) => (
        <NumberField
          key={field}
          {...FIELDS[field]}
          required
          rule={['screen', field]}
          value={screen[field]}
          onChange={(value) => onChange({ ...screen, [field]: value })}
        />
      ))}
    </SimpleGrid>
  );
}
