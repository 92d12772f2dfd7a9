import { Button, Stack, Table, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, queries } from '../../api.ts';
import { Confirm } from '../../components/Confirm.tsx';
import { formatCount } from '../../../shared/format.ts';

import { useWorkspace } from '../../state/workspace.ts';

export function ResponseTableList({ onImport }: { onImport: () => void }): ReactNode {
  const { readOnly, overview } = useWorkspace();
  const { data: tables = [] } = useQuery(queries.responses.tables.queryOptions());
  const recordedCount =
    overview.counts.responses - tables.reduce((total, { responses: responseCount }) => total + responseCount, 0);
  return (
    <Stack className="fill scrolls" align="start">
      <Text size="sm" maw={760}>
        A study compares participants’ responses with the networks’. The recordings hold{' '}
        {formatCount(recordedCount, 'response')}. Others come from Tasks, or from tables: who named which category for
        an image, or who chose which of two answers at a level of a continuum. PsychoPy’s and jsPsych’s files are read
        as they are.
      </Text>
      <Button variant="default" flex="none" disabled={readOnly} onClick={onImport}>
        Import responses…
      </Button>
      {tables.length > 0 && (
        <Table aria-label="Tables of responses" maw={760}>
          <Table.Tbody>
            {tables.map(({ id, name, participants, responses: responseCount, simulated, isTaskSession }) => (
              <Table.Tr key={id}>
                <Table.Th scope="row" fw={500} className="message">
                  {name}
                </Table.Th>
                <Table.Td>{`${formatCount(responseCount, simulated ? 'simulated response' : 'response')} of ${formatCount(participants.length, 'participant')}`}</Table.Td>
                <Table.Td ta="right">
                  {isTaskSession ? (
                    <Text size="sm" c="dimmed">
                      Collected under Tasks
                    </Text>
                  ) : (
                    <Confirm
                      question={`Remove ${name}?`}
                      consequence="Its responses leave the project, and studies that used them go out of date. Your original file stays."
                      verb="Remove"
                      action={() => api.responses.remove({ id })}
                    >
                      {(requestConfirmation) => (
                        <Button
                          size="xs"
                          variant="default"
                          aria-label={`Remove ${name}`}
                          disabled={readOnly}
                          onClick={requestConfirmation}
                        >
                          Remove…
                        </Button>
                      )}
                    </Confirm>
                  )}
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      )}
    </Stack>
  );
}
