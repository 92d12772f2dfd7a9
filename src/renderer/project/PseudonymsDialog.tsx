import { Modal, Table, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries } from '../api.ts';
import { Pending } from '../components/Pending.tsx';

export function PseudonymsDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { data: pseudonyms, error } = useQuery(queries.project.codes.queryOptions());
  return (
    <Modal opened onClose={onClose} title="Key to the codes" centered>
      <Text size="sm" mb="xs">
        A participant has the same code in every export of this project. No export holds this key.
      </Text>
      {pseudonyms ? (
        <Table data={{ head: ['Participant', 'Code'], body: pseudonyms.map(({ name, code }) => [name, code]) }} />
      ) : (
        <Pending error={error} />
      )}
    </Modal>
  );
}
