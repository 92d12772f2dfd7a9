import { Button, Group, Modal, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { runWithErrorNotice } from '../state/notices.ts';

interface Props {
  question: string;
  consequence: string;
  verb: string;
  action: () => unknown;
}

export function ConfirmDialog({
  question,
  consequence,
  verb,
  action,
  opened,
  onClose,
}: Props & { opened: boolean; onClose: () => void }): ReactNode {
  const handleConfirm = (): void => {
    onClose();
    runWithErrorNotice(async () => await action());
  };
  return (
    <Modal opened={opened} onClose={onClose} title={question} withCloseButton={false} centered>
      <Text size="sm" className="message">
        {consequence}
      </Text>
      <Group justify="end" mt="lg">
        <Button variant="default" onClick={onClose} data-autofocus>
          Cancel
        </Button>
        <Button color="red.9" onClick={handleConfirm}>
          {verb}
        </Button>
      </Group>
    </Modal>
  );
}

/** `children` renders the control that opens the confirmation dialog. */
export function Confirm({
  children,
  ...dialog
}: Props & { children: (openDialog: () => void) => ReactNode }): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      {children(open)}
      <ConfirmDialog {...dialog} opened={opened} onClose={close} />
    </>
  );
}
