import { Center, Text } from '@mantine/core';
import type { ReactNode } from 'react';

/** Covers the layers of a map or an image whose request failed, so that nothing from an earlier request shows. */
export function ImageLoadError({ message }: { message: string }): ReactNode {
  return (
    <Center role="alert" bg="var(--mantine-color-body)" bd="2px solid red.8" bdrs="md" p={6} title={message}>
      <Text size="xs" ta="center" mah="100%" style={{ overflowWrap: 'anywhere' }}>
        <b>Could not be loaded:</b> {message}
      </Text>
    </Center>
  );
}
