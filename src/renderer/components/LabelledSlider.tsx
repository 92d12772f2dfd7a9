import { Group, Slider, Text } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  label: string;
  value: number;
  range: [min: number, max: number, step: number];
  format: (value: number) => string;
  hint?: string;
  onChange: (value: number) => void;
}

export function LabelledSlider({ label, value, range: [min, max, step], format, hint, onChange }: Props): ReactNode {
  return (
    <div>
      <Group justify="space-between" wrap="nowrap" mb={4}>
        <Text size="sm" fw={500}>
          {label}
        </Text>
        <Text size="sm" className="figures">
          {format(value)}
        </Text>
      </Group>
      <Slider
        size="sm"
        thumbSize={16}
        label={null}
        thumbLabel={label}
        value={value}
        min={min}
        max={max}
        step={step}
        onChange={onChange}
      />
      {hint && (
        <Text size="xs" c="dimmed" mt={6}>
          {hint}
        </Text>
      )}
    </div>
  );
}
