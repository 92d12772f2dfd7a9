import { Button, Checkbox, Group, Modal, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';

const CHOICES = {
  maps: {
    label: 'Maps as arrays',
    description: 'The gaze maps that each study scored against, and each model’s maps, as .npy.',
  },
  features: {
    label: 'Features',
    description: 'The activations of each study’s networks, as .npy. It needs the weights.',
  },
  heatMaps: { label: 'Heat maps', description: 'Each gaze map over its image, as PNG.' },
  scanpaths: { label: 'Scanpaths', description: 'Each trial’s fixations over its image, as JPEG.' },
  codes: { label: 'Codes for names and dates', description: 'The folder must be empty.' },
};

export type ExportChoices = Partial<Record<keyof typeof CHOICES, boolean>>;

interface Props {
  onExport: (choices: ExportChoices) => void;
  onClose: () => void;
}

/** Lets the user add the files that an export omits by default. */
export function ExportDialog({ onExport, onClose }: Props): ReactNode {
  const [choices, setChoices] = useState<ExportChoices>({ maps: true });
  const submitExport = (): void => {
    onClose();
    onExport(choices);
  };
  return (
    <Modal opened onClose={onClose} title="Export the results, with" withCloseButton={false} centered>
      <Stack gap="sm">
        {(Object.keys(CHOICES) as (keyof typeof CHOICES)[]).map((name) => (
          <Checkbox
            key={name}
            {...CHOICES[name]}
            checked={choices[name] ?? false}
            onChange={(event) => setChoices({ ...choices, [name]: event.target.checked })}
          />
        ))}
      </Stack>
      <Group justify="end" mt="lg">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button onClick={submitExport}>Choose a folder…</Button>
      </Group>
    </Modal>
  );
}
