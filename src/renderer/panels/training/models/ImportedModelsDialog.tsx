import { Button, Divider, Modal, Stack, Table, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatCount } from '../../../../shared/format.ts';
import { api, queries } from '../../../api.ts';
import { Confirm } from '../../../components/Confirm.tsx';
import { JobBar } from '../../../components/JobBar.tsx';
import { isJobActive, useJobs } from '../../../state/live.ts';
import { useWorkspace } from '../../../state/workspace.ts';
import { ImportModelForm } from './ImportModelForm.tsx';

/** The dialog stays open during an import, so the confirmation of a replacement must appear above it. */
const DIALOG_Z_INDEX = 190;

function ModelTable(): ReactNode {
  const { readOnly } = useWorkspace();
  const { data: models = [] } = useQuery(queries.models.list.queryOptions());
  if (models.length === 0) return null;
  return (
    <Table aria-label="Imported models">
      <Table.Tbody>
        {models.map(({ id, name, kind, set, imageCount, details }) => (
          <Table.Tr key={id}>
            <Table.Th scope="row" fw={500} className="message">
              {name}
            </Table.Th>
            <Table.Td className="message">
              {`${kind === 'maps' ? 'Maps' : 'Predictions'} for ${formatCount(imageCount, 'image')} of “${set}”, from ${details.source}`}
            </Table.Td>
            <Table.Td ta="right">
              <Confirm
                question={`Remove the ${kind} of ${name}?`}
                consequence="Studies that used them go out of date. Your original files stay."
                verb="Remove"
                action={() => api.models.remove({ ids: [id] })}
              >
                {(requestConfirmation) => (
                  <Button
                    size="xs"
                    variant="default"
                    aria-label={`Remove the ${kind} of ${name}`}
                    disabled={readOnly}
                    onClick={requestConfirmation}
                  >
                    Remove…
                  </Button>
                )}
              </Confirm>
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

export function ImportedModelsDialog({
  droppedPath,
  onClose,
}: {
  droppedPath?: string;
  onClose: () => void;
}): ReactNode {
  const isBusy = useJobs().some((job) => job.queueName === 'data' && isJobActive(job));
  return (
    <Modal opened onClose={onClose} title="Imported models" size={780} zIndex={DIALOG_Z_INDEX} centered>
      <Stack gap="sm">
        <Text size="sm">
          Import the outputs of a model that was run elsewhere. Then choose it in the form of a leaderboard or a human
          benchmark.
        </Text>
        <ModelTable />
        <Divider />
        <ImportModelForm key={droppedPath} droppedPath={droppedPath} isBusy={isBusy} />
        {isBusy && <JobBar />}
      </Stack>
    </Modal>
  );
}
