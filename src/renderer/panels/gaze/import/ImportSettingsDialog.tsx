import { Button, Group, Modal, Stack, Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries } from '../../../api.ts';
import { Confirm } from '../../../components/Confirm.tsx';
import { Pending } from '../../../components/Pending.tsx';
import { runWithErrorNotice } from '../../../state/notices.ts';

const REMOVAL_CONSEQUENCE = 'Later files are read as they say. Recordings that are already imported do not change.';

function SettingsRow({ name, description }: { name: string; description: string }): ReactNode {
  const [newName, setNewName] = useState(name);
  const isEdited = newName.trim() !== name && newName.trim() !== '';
  const renameSettings = (): void => {
    if (isEdited) runWithErrorNotice(() => api.gaze.settings.rename({ name, newName }));
  };
  return (
    <Group align="start" gap="xs" wrap="nowrap">
      <TextInput
        className="fill"
        aria-label={`Name of ${name}`}
        description={description}
        inputWrapperOrder={['input', 'description']}
        value={newName}
        onChange={(event) => setNewName(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && renameSettings()}
      />
      <Button variant="default" aria-label={`Rename ${name}`} disabled={!isEdited} onClick={renameSettings}>
        Rename
      </Button>
      <Confirm
        question={`Remove “${name}”?`}
        consequence={REMOVAL_CONSEQUENCE}
        verb="Remove"
        action={() => api.gaze.settings.remove({ name })}
      >
        {(openConfirmation) => (
          <Button variant="default" aria-label={`Remove ${name}`} onClick={openConfirmation}>
            Remove
          </Button>
        )}
      </Confirm>
    </Group>
  );
}

export function ImportSettingsDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { data: saved, error } = useQuery(queries.gaze.settings.list.queryOptions());
  return (
    <Modal opened onClose={onClose} title="Saved import settings" size="lg" centered>
      <Stack gap="sm">
        {!saved && <Pending error={error} />}
        {saved?.length === 0 && <Text size="sm">There are none. Settings are saved when gaze is imported.</Text>}
        {saved?.map(({ name, layouts }) => (
          <SettingsRow
            key={name}
            name={name}
            description={layouts
              .map(({ family, description }) => `${family}: ${description ?? 'layout not saved'}`)
              .join('; ')}
          />
        ))}
        <Group justify="space-between">
          <Confirm
            question="Remove all import settings?"
            consequence={REMOVAL_CONSEQUENCE}
            verb="Remove all"
            action={() => api.gaze.settings.remove({ name: null })}
          >
            {(openConfirmation) => (
              <Button variant="default" disabled={!saved?.length} onClick={openConfirmation}>
                Reset all…
              </Button>
            )}
          </Confirm>
          <Button onClick={onClose}>Done</Button>
        </Group>
      </Stack>
    </Modal>
  );
}
