import { Radio, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { api } from '../../api.ts';

export type OrientationMode = Parameters<typeof api.stimuli.files.orient>[0]['mode'];

interface Props {
  description: string;
  mode: OrientationMode | null;
  onChange: (mode: OrientationMode) => void;
}

export function OrientationChoice({ description, mode, onChange }: Props): ReactNode {
  return (
    <Radio.Group label="How did participants see them?" description={description} value={mode} onChange={onChange}>
      <Stack gap={6} mt={6}>
        <Radio value="apply" label="Rotated by the EXIF orientation, as in a browser or a photo viewer" />
        <Radio value="ignore" label="Not rotated, as in PsychoPy" />
      </Stack>
    </Radio.Group>
  );
}
