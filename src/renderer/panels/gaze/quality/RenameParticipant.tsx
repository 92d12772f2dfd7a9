import { ActionIcon, Button, Group, Modal, Text, TextInput } from '@mantine/core';
import { IconPencil } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode, type SubmitEvent } from 'react';
import { queries } from '../../../api.ts';
import { useWorkspace } from '../../../state/workspace.ts';

function RenameDialog({ oldName, onClose }: { oldName: string; onClose: () => void }): ReactNode {
  const [newName, setNewName] = useState(oldName);
  const renameMutation = useMutation(queries.recordings.rename.mutationOptions({ onSuccess: onClose }));
  const submitRename = (event: SubmitEvent): void => {
    event.preventDefault();
    renameMutation.mutate({ oldName, newName });
  };
  return (
    <Modal opened onClose={onClose} title={`Rename ${oldName}`} withCloseButton={false} centered>
      <form onSubmit={submitRename}>
        <TextInput
          data-autofocus
          label="New name"
          description="Their recordings, responses, notes and exclusions take the new name. Studies that use their responses go out of date."
          value={newName}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setNewName(event.target.value)}
        />
        {renameMutation.error && (
          <Text size="sm" mt="xs" c="var(--bad)" role="alert">
            {renameMutation.error.message}
          </Text>
        )}
        <Group justify="end" mt="lg">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" disabled={['', oldName].includes(newName.trim()) || renameMutation.isPending}>
            Rename
          </Button>
        </Group>
      </form>
    </Modal>
  );
}

export function RenameParticipant({ name }: { name: string }): ReactNode {
  const { readOnly } = useWorkspace();
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <ActionIcon
        variant="subtle"
        color="gray"
        c="var(--mantine-color-text)"
        aria-label={`Rename ${name}`}
        title="Rename"
        disabled={readOnly}
        onClick={() => setOpen(true)}
      >
        <IconPencil size={16} />
      </ActionIcon>
      {isOpen && <RenameDialog oldName={name} onClose={() => setOpen(false)} />}
    </>
  );
}
