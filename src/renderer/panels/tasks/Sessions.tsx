import { Badge, Button, Group, Stack, Table, Text, VisuallyHidden } from '@mantine/core';
import { IconPlayerPlay } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type TaskDesign, type TaskSession } from '../../api.ts';
import { Confirm } from '../../components/Confirm.tsx';
import { Exclude } from '../../components/Exclude.tsx';
import { Pending } from '../../components/Pending.tsx';
import { formatPercent } from '../../format.ts';
import { formatCount } from '../../../shared/format.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { TrackerExportDialog } from './ExportDialog.tsx';
import { StartSessionDialog, type SessionStartRequest } from './StartDialog.tsx';

function SessionStatusBadge({
  session: { excluded, exported, isRecorded, done: completedCount, total: trialCount },
}: {
  session: TaskSession;
}): ReactNode {
  const [label, color] =
    excluded !== null
      ? ['Excluded', 'var(--mantine-color-dimmed)']
      : exported
        ? [isRecorded ? 'Recorded' : 'At the tracker', isRecorded ? 'var(--good)' : 'var(--mantine-color-dimmed)']
        : [
            completedCount === trialCount ? 'Done' : 'Unfinished',
            completedCount === trialCount ? 'var(--good)' : 'var(--doubt)',
          ];
  return (
    <Badge color={color} variant="outline">
      {label}
    </Badge>
  );
}

function formatTiming({
  done: completedCount,
  droppedFrameTrialCount,
  mistimedTrialCount: mistimedCount,
  isUnsynchronised,
}: TaskSession): string {
  if (completedCount === 0) return '';
  const droppedFramesText =
    droppedFrameTrialCount === 0
      ? 'No dropped frames'
      : `Dropped frames in ${formatCount(droppedFrameTrialCount, 'trial')}`;
  return (
    droppedFramesText +
    (mistimedCount > 0 ? `; ${mistimedCount} left out` : '') +
    (isUnsynchronised ? '; paced by a timer' : '')
  );
}

export function SessionList({ design }: { design: TaskDesign }): ReactNode {
  const { readOnly } = useWorkspace();
  const { data, error } = useQuery(queries.taskSessions.list.queryOptions({ input: { task: design.name } }));
  const [start, setStart] = useState<SessionStartRequest | null>(null);
  const [isExporting, setExporting] = useState(false);
  if (!data) return <Pending error={error} />;
  const { sessions, next: nextParticipant } = data;
  const hasAccuracy = design.paradigm === 'categorisation';

  const renderRow = (session: TaskSession): ReactNode => {
    const {
      id,
      number: counterbalancingIndex,
      participant,
      exported,
      done: completedCount,
      total: trialCount,
      accuracy,
      excluded,
      isRecorded,
    } = session;
    return (
      <Table.Tr key={id}>
        <Table.Td>{counterbalancingIndex}</Table.Td>
        <Table.Th scope="row" fw={600} className="message">
          {participant}
        </Table.Th>
        <Table.Td>
          <SessionStatusBadge session={session} />
        </Table.Td>
        <Table.Td>{exported ? trialCount : `${completedCount} of ${trialCount}`}</Table.Td>
        {hasAccuracy && <Table.Td>{formatPercent(accuracy)}</Table.Td>}
        <Table.Td>{formatTiming(session)}</Table.Td>
        <Table.Td>
          <Group gap="xs" justify="end" wrap="nowrap">
            {!exported && excluded === null && completedCount < trialCount && (
              <Button
                size="xs"
                aria-label={`Resume the session of ${participant}`}
                disabled={readOnly}
                onClick={() => setStart({ session })}
              >
                Resume…
              </Button>
            )}
            {(completedCount > design.practiceTrials || isRecorded) && (
              <Exclude kind="participant" subject={participant} name={participant} excluded={excluded} />
            )}
            <Confirm
              question={`Remove the session of ${participant}?`}
              consequence={
                exported
                  ? 'Their list leaves the project, and the next participant takes their counterbalancing index. A recording stays.'
                  : `Its ${formatCount(completedCount, 'trial')} will be deleted, and there is no other copy. To keep them out of studies, exclude the participant instead.`
              }
              verb="Remove"
              action={() => api.taskSessions.remove({ id })}
            >
              {(requestConfirmation) => (
                <Button
                  size="xs"
                  variant="default"
                  aria-label={`Remove the session of ${participant}`}
                  disabled={readOnly}
                  onClick={requestConfirmation}
                >
                  Remove…
                </Button>
              )}
            </Confirm>
          </Group>
        </Table.Td>
      </Table.Tr>
    );
  };

  return (
    <Stack className="fill">
      <Group gap="sm">
        <Button
          leftSection={<IconPlayerPlay size={16} />}
          disabled={readOnly}
          onClick={() => setStart({ newParticipant: nextParticipant })}
        >
          New session…
        </Button>
        <Button variant="default" disabled={readOnly} onClick={() => setStart({})}>
          Try it out…
        </Button>
        <Button variant="default" disabled={readOnly} onClick={() => setExporting(true)}>
          Export for the tracker…
        </Button>
      </Group>
      {sessions.length === 0 ? (
        <Text size="sm" c="dimmed" maw={640}>
          Nobody has done this task yet. Try it yourself first, which saves nothing: with the first participant, its
          design is fixed. Responses are saved trial by trial, and studies use them with no import.
        </Text>
      ) : (
        <div className="fill scrolls">
          <Table aria-label="Sessions" stickyHeader>
            <Table.Thead>
              <Table.Tr>
                {['Index', 'Participant', 'State', 'Trials', ...(hasAccuracy ? ['Correct'] : []), 'Timing'].map(
                  (title) => (
                    <Table.Th key={title} fw={500} c="dimmed">
                      {title}
                    </Table.Th>
                  ),
                )}
                <Table.Th>
                  <VisuallyHidden>Actions</VisuallyHidden>
                </Table.Th>
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>{sessions.map(renderRow)}</Table.Tbody>
          </Table>
        </div>
      )}
      {start && <StartSessionDialog design={design} start={start} onClose={() => setStart(null)} />}
      {isExporting && (
        <TrackerExportDialog
          design={design}
          exportedCount={sessions.filter(({ exported }) => exported).length}
          onClose={() => setExporting(false)}
        />
      )}
    </Stack>
  );
}
