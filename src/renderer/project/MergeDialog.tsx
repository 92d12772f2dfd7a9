import { Button, Group, Modal, Radio, Stack, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../api.ts';
import { getFileName } from '../format.ts';
import { formatCount } from '../../shared/format.ts';
import { runWithErrorNotice } from '../state/notices.ts';

export type NameConflicts = Awaited<ReturnType<typeof api.project.findMergeConflicts>>;

const MAX_LISTED_PATH_COUNT = 3;

/** Asks the user to resolve the participant and set names that both projects use for different data. */
export function MergeDialog({
  path,
  conflicts,
  restoreRemoved,
  onClose,
}: {
  path: string;
  conflicts: NameConflicts;
  restoreRemoved: boolean;
  onClose: () => void;
}): ReactNode {
  const otherProjectName = getFileName(path).replace(/\.likeness$/, '');
  // Maps each name in the other project to its name in this one. An unchanged name means the same participant.
  const [participantNames, setParticipantNames] = useState(new Map<string, string>());
  const [distinctParticipants, setDistinctParticipants] = useState(new Set<string>());
  const [newSetNames, setNewSetNames] = useState(
    new Map(conflicts.sets.map(({ name }) => [name, `${name} (${otherProjectName})`.slice(0, 80)])),
  );
  const resolveConflict = (name: string, isSame: boolean): void => {
    setParticipantNames(
      new Map(participantNames).set(name, isSame ? name : `${name}-${otherProjectName}`.slice(0, 80)),
    );
    setDistinctParticipants(
      isSame ? distinctParticipants.difference(new Set([name])) : new Set(distinctParticipants).add(name),
    );
  };
  const isNewName = (name: string, newName = ''): boolean =>
    ![name.toLowerCase(), ''].includes(newName.trim().toLowerCase());
  const isResolved =
    conflicts.participants.every(({ name }) =>
      distinctParticipants.has(name) ? isNewName(name, participantNames.get(name)) : participantNames.has(name),
    ) && [...newSetNames].every(([name, newName]) => isNewName(name, newName));
  const submitMerge = async (): Promise<void> => {
    const request = { path, participants: [...participantNames], sets: [...newSetNames], restoreRemoved };
    // This rejects a name that is already in use while the dialog is still open, so that the user can change it.
    await api.project.findMergeConflicts(request);
    await api.project.merge(request);
    onClose();
  };
  return (
    <Modal opened onClose={onClose} title={`Merge ${getFileName(path)}`} size="lg" centered closeOnClickOutside={false}>
      <Stack gap="md" mah="60vh" className="scrolls" p={2}>
        {conflicts.sets.map(({ name, paths }) => (
          <TextInput
            key={name}
            label={`A new name for its set “${name}”`}
            description={`This project has other images under ${formatCount(paths.length, 'name')} (${paths.slice(0, MAX_LISTED_PATH_COUNT).join(', ')}${paths.length > MAX_LISTED_PATH_COUNT ? ', …' : ''}), so the set is merged as a separate set, with its gaze and responses.`}
            value={newSetNames.get(name)}
            onChange={(event) => setNewSetNames(new Map(newSetNames).set(name, event.target.value))}
          />
        ))}
        {conflicts.participants.length > 0 && (
          <Text size="sm">Both projects have these participants, with different data. Is each one person?</Text>
        )}
        {conflicts.participants.map(({ name, differences }) => (
          <Radio.Group
            key={name}
            label={name}
            description={differences.length > 0 && `Noted: ${differences.join('; ')}.`}
            value={participantNames.has(name) ? String(!distinctParticipants.has(name)) : null}
            onChange={(isSame) => resolveConflict(name, isSame === 'true')}
          >
            <Group mt={4} h={30} wrap="nowrap">
              <Radio value="true" label="The same person" />
              <Radio value="false" label="Someone else" />
              {distinctParticipants.has(name) && (
                <TextInput
                  size="xs"
                  flex={1}
                  aria-label={`New name for ${name}`}
                  value={participantNames.get(name)}
                  onChange={(event) => setParticipantNames(new Map(participantNames).set(name, event.target.value))}
                />
              )}
            </Group>
          </Radio.Group>
        ))}
      </Stack>
      <Group justify="end" mt="lg">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button disabled={!isResolved} onClick={() => runWithErrorNotice(submitMerge)}>
          Merge
        </Button>
      </Group>
    </Modal>
  );
}
