import { Button, Checkbox, Group, Modal, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type Stimulus } from '../../api.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { OrientationChoice, type OrientationMode } from './OrientationChoice.tsx';

/** Shows whether an image's EXIF orientation is applied, and lets the user change it. Renders nothing without one. */
export function OrientationRepair({ image }: { image: Stimulus }): ReactNode {
  const { readOnly } = useWorkspace();
  const { data: orientation = 1 } = useQuery(
    queries.stimuli.files.readOrientation.queryOptions({ input: { image: image.id } }),
  );
  // The dialog is open while a mode is selected.
  const [selectedMode, selectMode] = useState<OrientationMode | null>(null);
  const [includesSet, setIncludesSet] = useState(false);
  if (orientation === 1) return null;
  const isIgnored = image.decoding?.ignoredOrientation !== undefined;
  const closeDialog = (): void => selectMode(null);
  const submitChange = async (): Promise<void> => {
    closeDialog();
    if (selectedMode)
      await api.stimuli.files.orient({ images: includesSet ? image.set : image.id, mode: selectedMode });
  };
  return (
    <Group justify="space-between" wrap="nowrap">
      <Text size="sm">EXIF orientation {isIgnored ? 'ignored' : 'applied'}</Text>
      <Button
        size="xs"
        variant="default"
        aria-label="Change the orientation…"
        disabled={readOnly}
        onClick={() => selectMode(isIgnored ? 'apply' : 'ignore')}
      >
        Change…
      </Button>
      <Modal opened={selectedMode !== null} onClose={closeDialog} title="Change the orientation" size={560} centered>
        <Stack>
          <OrientationChoice
            description="Masks and landmarks rotate with an image, and its gaze stays where it was on the screen. Its studies go out of date."
            mode={selectedMode}
            onChange={selectMode}
          />
          <Checkbox
            label={`For every image of “${image.set}” that has an EXIF orientation`}
            checked={includesSet}
            onChange={(event) => setIncludesSet(event.target.checked)}
          />
          <Group justify="end">
            <Button variant="default" onClick={closeDialog}>
              Cancel
            </Button>
            <Button onClick={() => runWithErrorNotice(submitChange)}>Change</Button>
          </Group>
        </Stack>
      </Modal>
    </Group>
  );
}
