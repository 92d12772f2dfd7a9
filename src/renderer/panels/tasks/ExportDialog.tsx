import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api, type TaskDesign } from '../../api.ts';
import { NumberField } from '../../components/NumberField.tsx';
import { exportToDirectory } from '../../components/choose-directory.ts';
import { formatCount } from '../../../shared/format.ts';
import { ScreenFields } from './ScreenFields.tsx';

const FIELDS = ['width', 'height', 'widthCm', 'distanceCm'] as const;

export function TrackerExportDialog({
  design,
  exportedCount,
  onClose,
}: {
  design: TaskDesign;
  exportedCount: number;
  onClose: () => void;
}): ReactNode {
  const [screen, setScreen] = useState<TaskDesign['screen']>({ width: 1920, height: 1080, ...design.screen });
  const [participantCount, setParticipantCount] = useState<number | undefined>(exportedCount || 24);
  const exportTask = (): void =>
    exportToDirectory('Choose a folder for the tracker’s files', async (destination) => {
      const jobId = await api.tasks.export({
        ...destination,
        task: design.name,
        screen,
        participants: participantCount ?? 0,
      });
      onClose();
      return jobId;
    });
  return (
    <Modal opened onClose={onClose} centered size={520} title="Export for the tracker">
      <Stack gap="sm">
        <Text size="sm">
          Each participant gets a trial list that Experiment Builder and PsychoPy read, with the images and masks at
          their size on the tracker’s screen. A one-page guide gives the messages that make the recordings import with
          no mapping.
        </Text>
        <NumberField
          label="Participants"
          description={
            exportedCount > 0
              ? `In all. The ${formatCount(exportedCount, 'list')} that you exported before will keep their trials.`
              : 'They are named p01, p02 and so on. You can add more later.'
          }
          rule={['task', 'participantCount']}
          value={participantCount}
          onChange={setParticipantCount}
        />
        <ScreenFields fields={[...FIELDS]} screen={screen} onChange={setScreen} />
        <Group justify="end" mt="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button disabled={!participantCount || FIELDS.some((field) => !screen[field])} onClick={exportTask}>
            Choose a folder…
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
