import { Box, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { COLOUR_MAPS, type ColourScale } from '../../shared/figures/colour-maps.ts';

export function ColourBar({ kind = 'map', label }: Partial<ColourScale> & { label: string }): ReactNode {
  const { colours, ends } = COLOUR_MAPS[kind];
  const stops = colours.filter((_, intensity) => intensity % 15 === 0).join();
  return (
    <div role="img" aria-label={`Colour bar: ${label}, from ${ends[0]} to ${ends[1]}`}>
      <Box h={12} bdrs="xs" style={{ background: `linear-gradient(to right, ${stops})` }} />
      <Group justify="space-between" wrap="nowrap" mt={2} gap={6}>
        {[ends[0], label, ends[1]].map((text, index) => (
          <Text key={index} size="xs" c="dimmed" truncate flex={index === 1 ? undefined : 'none'}>
            {text}
          </Text>
        ))}
      </Group>
    </div>
  );
}
