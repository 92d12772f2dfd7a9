import { Button, Group, Progress, Text } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, queries } from '../api.ts';
import { chooseDirectoryAndRun } from '../components/choose-directory.ts';
import { isJobActive, useJobs } from '../state/live.ts';
import { runWithErrorNotice } from '../state/notices.ts';

/** Renders nothing unless this computer has an NVIDIA GPU and lacks the CUDA libraries. */
export function CudaInstaller({ onInstalled }: { onInstalled: () => void }): ReactNode {
  const { data: status } = useQuery(queries.cuda.getStatus.queryOptions());
  const job = useJobs().findLast(({ weights }) => weights === 'cuda');
  const isInstalled = job?.state === 'done';
  useDidUpdate(onInstalled, [isInstalled]);
  if (job && isJobActive(job)) {
    return (
      <Group mt="xs">
        <Progress className="fill" value={100 * job.fraction} aria-label={job.title} />
        <Button
          size="compact-sm"
          variant="default"
          onClick={() => runWithErrorNotice(() => api.jobs.cancel({ id: job.id }))}
        >
          Cancel
        </Button>
      </Group>
    );
  }
  if (!status?.isInstallable) return null;
  const installFromDirectory = (): void =>
    chooseDirectoryAndRun('Choose the folder with the CUDA files', (sourceDirectory) =>
      api.cuda.install({ sourceDirectory }),
    );
  return (
    <Group mt="xs" gap="xs">
      <Button size="compact-sm" onClick={() => runWithErrorNotice(() => api.cuda.install({}))}>
        Install CUDA support
      </Button>
      <Button size="compact-sm" variant="default" onClick={installFromDirectory}>
        From a folder…
      </Button>
      <Text size="xs" c="dimmed">
        A download of {(status.downloadBytes / 1e9).toFixed(1)} GB, under NVIDIA’s licences.
      </Text>
    </Group>
  );
}
