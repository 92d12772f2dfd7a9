import { Button, Group, Modal, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { describeMissingWeights } from '../../shared/format.ts';
import { api } from '../api.ts';
import { useJobs } from '../state/live.ts';
import { runWithErrorNotice } from '../state/notices.ts';

/** The prompt is above the dialog of a job that blocks the window, and below the notices. */
const Z_INDEX = 250;

/** Asks before any job downloads weights. */
export function DownloadPrompt(): ReactNode {
  const job = useJobs().find(({ pendingDownload }) => pendingDownload);
  if (!job?.pendingDownload) return null;
  const { id, title, pendingDownload } = job;
  const cancelJob = (): void => runWithErrorNotice(() => api.jobs.cancel({ id }));
  const approveDownload = (): void =>
    runWithErrorNotice(() => api.jobs.approveDownloads({ id, repositories: [pendingDownload.repository] }));
  return (
    <Modal
      opened
      onClose={cancelJob}
      title="Download weights?"
      withCloseButton={false}
      closeOnClickOutside={false}
      zIndex={Z_INDEX}
      centered
    >
      <Text size="sm" className="message">
        {describeMissingWeights(pendingDownload)} The job “{title}” needs them.
      </Text>
      <Group justify="end" mt="lg">
        <Button variant="default" onClick={cancelJob} data-autofocus>
          Cancel
        </Button>
        <Button onClick={approveDownload}>Download</Button>
      </Group>
    </Modal>
  );
}
