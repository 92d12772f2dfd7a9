import { Button, Group, Modal, Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { getFileName } from '../format.ts';
import { useJobs } from '../state/live.ts';
import { runWithErrorNotice } from '../state/notices.ts';
import { useCorruptProject } from '../state/projects.ts';
import { useExclusiveJobId, promptRecoverProject } from './actions.ts';

export function ExclusiveJobDialog(): ReactNode {
  const id = useExclusiveJobId();
  const job = useJobs().find((candidate) => candidate.id === id);
  if (!job) return null;
  return (
    <Modal opened onClose={() => undefined} title={job.title} withCloseButton={false} centered>
      <Stack gap="xs">
        <Text size="sm">{job.activity || 'Starting'}…</Text>
        <Progress value={100 * job.fraction} aria-label={job.title} />
        <Button
          variant="default"
          ml="auto"
          mt="xs"
          onClick={() => runWithErrorNotice(() => api.jobs.cancel({ id: job.id }))}
        >
          Cancel
        </Button>
      </Stack>
    </Modal>
  );
}

export function RecoveryDialog(): ReactNode {
  const corruptProject = useCorruptProject();
  if (!corruptProject) return null;
  const closeDialog = (): void => useCorruptProject.setState(null);
  const startRecovery = (): void => {
    closeDialog();
    runWithErrorNotice(() => promptRecoverProject(corruptProject.path));
  };
  return (
    <Modal opened onClose={closeDialog} title="This project is damaged" withCloseButton={false} centered>
      <Stack gap="xs">
        <Text size="sm" className="message">
          {getFileName(corruptProject.path)} cannot be opened: {corruptProject.finding}.
        </Text>
        <Text size="sm">
          Likeness can put all that it can read into a new project, and list what was lost. The damaged file stays as it
          is.
        </Text>
      </Stack>
      <Group justify="end" mt="lg">
        <Button variant="default" onClick={closeDialog}>
          Cancel
        </Button>
        <Button onClick={startRecovery} data-autofocus>
          Recover…
        </Button>
      </Group>
    </Modal>
  );
}
