import { Button, Checkbox, Group, Modal, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';

interface Props {
  onExport: (options: { codes: boolean; includeExcluded: boolean }) => void;
  onClose: () => void;
}

/** Lets the user include the names, dates and excluded data that a BIDS export omits by default. */
export function BidsDialog({ onExport, onClose }: Props): ReactNode {
  const [keepsNames, setKeepsNames] = useState(false);
  const [includeExcluded, setIncludeExcluded] = useState(false);
  const submitExport = (): void => {
    onClose();
    onExport({ codes: !keepsNames, includeExcluded });
  };
  return (
    <Modal opened onClose={onClose} title="Export as BIDS" withCloseButton={false} centered>
      <Stack gap="sm">
        <Text size="sm">A data set for sharing has codes for names and dates, and no excluded data.</Text>
        <Checkbox
          label="Keep names and dates"
          checked={keepsNames}
          onChange={(event) => setKeepsNames(event.target.checked)}
        />
        <Checkbox
          label="Include excluded data"
          description="They are marked as excluded. With names, the reasons are written too."
          checked={includeExcluded}
          onChange={(event) => setIncludeExcluded(event.target.checked)}
        />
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
