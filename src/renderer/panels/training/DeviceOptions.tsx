import type { ReactNode } from 'react';
import { DEVICE_TITLES } from '../../system/Devices.tsx';
import { useWorkspace } from '../../state/workspace.ts';
import { ChoiceOption } from './fields.tsx';

const PRECISION_TITLES = { '': 'Default', float32: 'float32', tf32: 'tf32', bfloat16: 'bfloat16' };

/** Only CUDA has a choice of precision. */
export function DeviceOptions(): ReactNode {
  const { device, precision } = useWorkspace().form;
  return (
    <>
      <ChoiceOption option="device" label="Device" choices={DEVICE_TITLES} />
      {(device === 'cuda' || precision !== null) && (
        <ChoiceOption option="precision" label="Precision" choices={PRECISION_TITLES} />
      )}
    </>
  );
}
