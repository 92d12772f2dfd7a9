import { Alert, Center, Loader } from '@mantine/core';
import type { ReactNode } from 'react';

/** Shows a loading indicator, or `error` if loading failed. */
export function Pending({ error }: { error: Error | null }): ReactNode {
  return (
    <Center className="fill" h="100%" aria-busy={!error}>
      {error ? (
        <Alert color="red" className="message" maw={600}>
          {error.message}
        </Alert>
      ) : (
        <Loader color="gray" />
      )}
    </Center>
  );
}
