import { Box, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatNumber } from '../../shared/format.ts';

interface Props {
  r: number;
  /** The centre-bias baseline. */
  centreBiasBaseline: number;
  /** The noise ceiling. */
  ceiling: number;
  colour: string;
  /** The minimum of the scale, which adjacent gauges share. */
  lowest: number;
}

/** Shows the correlation `r` on a band that runs from the centre-bias baseline to the noise ceiling. */
export function SimilarityGauge({ r, centreBiasBaseline, ceiling, colour, lowest }: Props): ReactNode {
  const formatPosition = (value: number): string => `${(100 * (value - lowest)) / (1 - lowest)}%`;
  return (
    <div className="figures">
      <Text size="lg" lh={1.3} fw={600}>
        r = {formatNumber(r)}
      </Text>
      <Box pos="relative" h={14} mx={7} mb={2} aria-hidden>
        <Box pos="absolute" top={6} h={2} w="100%" bg="var(--mantine-color-default-border)" />
        {centreBiasBaseline < ceiling && (
          <Box
            pos="absolute"
            top={3}
            h={8}
            left={formatPosition(centreBiasBaseline)}
            w={`calc(${formatPosition(ceiling)} - ${formatPosition(centreBiasBaseline)})`}
            bg="var(--band)"
            bdrs={2}
          />
        )}
        {!Number.isNaN(r) && (
          <Box
            pos="absolute"
            left={formatPosition(r)}
            ml={-7}
            w={14}
            h={14}
            bdrs="xl"
            bd="2px solid white"
            bg={colour}
          />
        )}
      </Box>
      <Group justify="space-between" wrap="nowrap" gap={4} align="baseline">
        <Text size="xs" c="dimmed">
          baseline {formatNumber(centreBiasBaseline)}
        </Text>

        <Text size="xs" c="dimmed">
          ceiling {formatNumber(ceiling)}
        </Text>
      </Group>
    </div>
  );
}
