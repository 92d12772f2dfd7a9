import type { ReactNode } from 'react';
import { useConfirmationStore } from '../state/confirmations.ts';
import { ConfirmDialog } from './Confirm.tsx';

export function JobConfirmation(): ReactNode {
  const confirmations = useConfirmationStore().pending;
  if (confirmations.length === 0) return null;
  const [{ question, consequence, start }, ...remaining] = confirmations;
  return (
    <ConfirmDialog
      opened
      question={question}
      consequence={consequence}
      verb="Replace"
      action={() => start(true)}
      onClose={() => useConfirmationStore.setState({ pending: remaining })}
    />
  );
}
