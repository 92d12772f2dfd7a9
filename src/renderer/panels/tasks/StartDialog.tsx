import { Alert, Button, Group, Modal, Select, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { useLocalStorage } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode, type SubmitEvent } from 'react';
import { api, bridge, queries, type TaskDesign, type TaskSession } from '../../api.ts';
import { NumberField } from '../../components/NumberField.tsx';
import { formatCount } from '../../../shared/format.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { ScreenFields } from './ScreenFields.tsx';

/** If neither field is set, the task runs as a test and nothing is saved. */
export interface SessionStartRequest {
  session?: TaskSession;
  newParticipant?: { participant: string; number: number };
}

function RunningTaskDialog({ id, name }: { id: string | null; name: string }): ReactNode {
  const { data: completedCount } = useQuery(
    queries.taskSessions.finished.queryOptions({
      input: { id: id ?? '' },
      enabled: id !== null,
      refetchInterval: 2000,
      refetchIntervalInBackground: true,
    }),
  );
  return (
    <Modal
      opened
      onClose={() => undefined}
      withCloseButton={false}
      centered
      title={id === null ? 'Trying the task out' : `${name} is doing the task`}
    >
      <Stack gap="sm">
        <Text size="sm" role="status">
          {id === null ? 'Nothing is saved.' : `${formatCount(completedCount ?? 0, 'trial')} saved.`}
        </Text>
        <Text size="sm" c="dimmed">
          Jobs are paused meanwhile. Escape pauses the task, and so does a click in this window.
        </Text>
        <Button variant="default" ml="auto" onClick={() => bridge.stopTask()}>
          Stop the task
        </Button>
      </Stack>
    </Modal>
  );
}

export function StartSessionDialog({
  design,
  start,
  onClose,
}: {
  design: TaskDesign;
  start: SessionStartRequest;
  onClose: () => void;
}): ReactNode {
  const { data: system } = useQuery({
    queryKey: ['displays'],
    queryFn: () => bridge.listDisplays(),
    refetchInterval: 3000,
    gcTime: 0,
  });
  const [selectedDisplayId, setSelectedDisplayId] = useLocalStorage<number | null>({
    key: 'display',
    defaultValue: null,
  });
  // The width is stored per display, because the project may have been used with another display.
  const [widthsCm, setWidthsCm] = useLocalStorage<Partial<Record<string, number>>>({
    key: 'display widths',
    defaultValue: {},
  });
  const [distanceCm, setDistanceCm] = useState(design.screen.distanceCm);
  const [newParticipant, setNewParticipant] = useState(start.newParticipant);
  const [running, setRunning] = useState<{ id: string | null } | null>(null);
  const displays = system?.listDisplays ?? [];
  const display =
    displays.find(({ id }) => id === selectedDisplayId) ??
    displays.find(({ hasMainWindow }) => !hasMainWindow) ??
    displays.at(0);
  const displayKey = `${display?.id} ${display?.label}`;
  const widthCm = widthsCm[displayKey];

  const startMutation = useMutation({
    networkMode: 'always',
    mutationFn: async () => {
      if (!display || !widthCm || !distanceCm) return;
      const screen = { width: display.width, height: display.height, widthCm, distanceCm };
      const id =
        (await api.taskSessions.prepare({ task: design.name, screen, newParticipant: newParticipant ?? null })) ??
        start.session?.id ??
        null;
      setRunning({ id });
      runWithErrorNotice(() =>
        bridge.runTask({ task: design.name, sessionId: id, display: display.id }).finally(onClose),
      );
    },
  });
  const submitForm = (event: SubmitEvent): void => {
    event.preventDefault();
    startMutation.mutate();
  };
  const name = newParticipant?.participant ?? start.session?.participant ?? '';
  if (running) return <RunningTaskDialog id={running.id} name={name} />;

  return (
    <Modal
      opened
      onClose={onClose}
      centered
      size={520}
      title={
        newParticipant
          ? 'New session'
          : start.session
            ? `Resume the session of ${name}, at trial ${start.session.done + 1}`
            : 'Try the task out'
      }
    >
      <form onSubmit={submitForm}>
        <Stack gap="sm">
          {newParticipant && (
            <SimpleGrid cols={2}>
              <TextInput
                data-autofocus
                required
                label="Participant"
                description="A code, not their real name"
                value={newParticipant.participant}
                onChange={(event) => setNewParticipant({ ...newParticipant, participant: event.target.value })}
              />
              <NumberField
                label="Counterbalancing index"
                description="Selects the trial list"
                rule={['task', 'counterbalancingIndex']}
                value={newParticipant.number}
                onChange={(counterbalancingIndex) =>
                  setNewParticipant({ ...newParticipant, number: counterbalancingIndex ?? NaN })
                }
              />
            </SimpleGrid>
          )}
          <Select<number>
            label="Display"
            data={displays.map(({ id, label, width, height, hz, hasMainWindow }) => ({
              value: id,
              label: `${label}: ${width} × ${height}${hz ? `, ${Math.round(hz)} Hz` : ''}${hasMainWindow ? ' (this one)' : ''}`,
            }))}
            value={display?.id ?? null}
            allowDeselect={false}
            onChange={setSelectedDisplayId}
          />
          <ScreenFields
            fields={['widthCm', 'distanceCm']}
            screen={{ widthCm, distanceCm }}
            onChange={(screen) => {
              setWidthsCm({ ...widthsCm, [displayKey]: screen.widthCm });
              setDistanceCm(screen.distanceCm);
            }}
          />
          {system && !system.synchronised && design.blocks.some(({ imageMs }) => imageMs !== null) && (
            <Alert color="yellow">
              This computer draws without its graphics card, so frames follow a timer and an image may be on the screen
              a frame more or less than is recorded. For brief images, install the card’s driver or use another
              computer.
            </Alert>
          )}
          {startMutation.error && (
            <Alert color="red" className="message">
              {startMutation.error.message}
            </Alert>
          )}
          <Group justify="end" mt="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={startMutation.isPending} disabled={!display || !widthCm || !distanceCm}>
              Start
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
