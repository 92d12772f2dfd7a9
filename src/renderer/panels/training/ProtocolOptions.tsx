import { Select, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { useWorkspace } from '../../state/workspace.ts';
import { FitOption } from './fields.tsx';
import { SmoothingOptions } from './SmoothingOptions.tsx';

const CHOICES = [
  { value: '', label: 'Early gaze, by dwell time' },
  { value: 'benchmark', label: 'MIT/Tuebingen benchmark' },
];

/** Selects the protocol together with the values that it requires, and shows the options that it leaves open. */
export function ProtocolOptions(): ReactNode {
  const { form, changeForm } = useWorkspace();
  if (!('protocol' in form)) return null;
  const selectProtocol = (choice: string | null): void => {
    if (choice === 'benchmark')
      changeForm({
        protocol: choice,
        fit: 'whole',
        evenShare: 0,
        gazeSigmaDegrees: form.gazeSigmaPixels === null ? 1 : null,
        ...('metrics' in form && { metrics: null }),
      });
    else changeForm({ protocol: null, evenShare: 0.01, gazeSigmaDegrees: null });
  };
  return (
    <>
      <Select
        label="Protocol"
        description={
          form.protocol &&
          'The whole image and viewing time, each fixation once, and σ = 1°. If the recordings have no viewing geometry, give one of these two sizes.'
        }
        inputWrapperOrder={['label', 'input', 'description']}
        data={CHOICES}
        value={form.protocol ?? ''}
        allowDeselect={false}
        onChange={selectProtocol}
      />
      {form.protocol ? (
        <SimpleGrid cols={2} verticalSpacing="xs">
          <SmoothingOptions />
        </SimpleGrid>
      ) : (
        <FitOption />
      )}
    </>
  );
}
