import { Alert, Button, Fieldset, Flex, Group, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type TaskDesign } from '../../api.ts';
import { Confirm } from '../../components/Confirm.tsx';
import { usePersistentState } from '../../components/use-persistent-state.ts';
import { formatCount } from '../../../shared/format.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { refreshQueries } from '../../state/query-client.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { DesignForm } from './DesignForm.tsx';
import { Storyboard } from './Storyboard.tsx';

interface Props {
  saved: TaskDesign;
  isNew: boolean;
  /** Whether the task has participants, so that its design can no longer change. */
  isFixed: boolean;
  onCopy: () => void;
  /** Called with the task's name if it was saved, and with null if the edits were discarded. */
  onLeave: (name: string | null) => void;
}

export function TaskDesigner({ saved, isNew, isFixed, onCopy, onLeave }: Props): ReactNode {
  const { readOnly, overview } = useWorkspace();
  // Unsaved edits are stored on this computer, so that they survive switching panels and quitting.
  const [editedDesign, setEditedDesign] = usePersistentState<TaskDesign | null>(
    `edits of ${JSON.stringify([overview.path, saved])}`,
    null,
  );
  const design = editedDesign ?? saved;
  const [debouncedDesign] = useDebouncedValue(design, 150);
  const { data: preview } = useQuery(
    queries.tasks.preview.queryOptions({ input: { design: debouncedDesign }, placeholderData: keepPreviousData }),
  );
  const [choices, setChoices] = useState(preview?.script?.choices);
  if (preview?.script && preview.script.choices !== choices) setChoices(preview.script.choices);

  const changeDesign = (changes: Partial<TaskDesign>): void => setEditedDesign({ ...design, ...changes });
  const closeDesigner = (name: string | null): void => {
    setEditedDesign(null);
    onLeave(name);
  };
  const saveTask = (): void =>
    runWithErrorNotice(async () => {
      const { name } = await api.tasks.save({ design, replaces: isNew ? null : saved.name });
      await refreshQueries({ queryKey: queries.tasks.list.key() });
      closeDesigner(name);
    });
  const isChanged = isNew || JSON.stringify(design) !== JSON.stringify(saved);

  return (
    <Flex className="fill" gap="lg">
      <Stack w={400} flex="none" gap="sm">
        <div
          className="fill scrolls"
          tabIndex={isFixed || readOnly ? 0 : undefined}
          role="group"
          aria-label="The task’s settings"
        >
          <Fieldset variant="unstyled" disabled={isFixed || readOnly} pr="sm" miw={0}>
            <DesignForm
              design={design}
              onChange={changeDesign}
              choices={choices ?? []}
              defaultSource={preview?.script ? (preview.continuum ?? preview.set) : null}
            />
          </Fieldset>
        </div>
        {isFixed ? (
          <Group wrap="nowrap">
            <Text size="sm" c="dimmed" className="fill">
              It has participants, so it stays as it is.
            </Text>
            <Button variant="default" disabled={readOnly} onClick={onCopy}>
              Change a copy
            </Button>
          </Group>
        ) : (
          <Group grow>
            {isChanged ? (
              <Button variant="default" onClick={() => closeDesigner(null)}>
                Discard
              </Button>
            ) : (
              <Confirm
                question={`Remove ${saved.name}?`}
                consequence="Its settings leave the project. Nobody has done it yet."
                verb="Remove"
                action={() => api.tasks.remove({ name: saved.name })}
              >
                {(requestConfirmation) => (
                  <Button variant="default" disabled={readOnly} onClick={requestConfirmation}>
                    Remove…
                  </Button>
                )}
              </Confirm>
            )}
            <Button disabled={!isChanged || readOnly} onClick={saveTask}>
              Save task
            </Button>
          </Group>
        )}
      </Stack>
      <Stack className="fill scrolls" tabIndex={0} role="group" aria-label="Preview of the task">
        {preview?.problem && (
          <Alert color="yellow" className="message" role="status" flex="none">
            {preview.problem}
          </Alert>
        )}
        {preview?.problem === null && (
          <>
            <Text size="sm" role="status">
              <b>
                {formatCount(
                  preview.trialsInBlocks.reduce((total, count) => total + count),
                  'trial',
                )}
                , about {formatCount(Math.max(1, Math.round(preview.minutes)), 'minute')}
              </b>
              {` without ${preview.rests === 1 ? 'the break' : 'breaks'}. `}
              {preview.continuum === null
                ? `${formatCount(preview.images, 'image')} of “${preview.set}”`
                : `${formatCount(preview.images, 'level')} of “${preview.continuum}”`}
              {preview.reservedPracticeImageCount > 0 &&
                `; ${preview.reservedPracticeImageCount} more are set aside for practice, and are in no block`}
              .{preview.balancedAfter > 1 && ` It is balanced after every ${preview.balancedAfter} participants.`}
            </Text>
            <Storyboard script={preview.script} trialsInBlocks={preview.trialsInBlocks} />
          </>
        )}
      </Stack>
    </Flex>
  );
}
