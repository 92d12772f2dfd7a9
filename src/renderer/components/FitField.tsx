import { Select } from '@mantine/core';
import type { ReactNode } from 'react';
import type { ImageFit } from '../api.ts';

export interface FitChoice {
  label: string;
  description: string;
}

const WHOLE_CHOICE: FitChoice = {
  label: 'The whole image',
  description: 'Each image keeps its aspect ratio.',
};

const CROP_CHOICE: FitChoice = {
  label: 'The central square',
  description: 'The rest of each image, and the gaze on it, is left out.',
};

interface Props {
  value: ImageFit;
  onChange: (fit: ImageFit) => void;
  /** Describes `crop` for a recipe in which it is not the central square. */
  cropChoice?: FitChoice;
}

export function FitField({ value, onChange, cropChoice = CROP_CHOICE }: Props): ReactNode {
  const choices = { whole: WHOLE_CHOICE, crop: cropChoice };
  return (
    <Select<ImageFit>
      label="Image area"
      description={choices[value].description}
      inputWrapperOrder={['label', 'input', 'description']}
      data={(['whole', 'crop'] as const).map((fit) => ({ value: fit, label: choices[fit].label }))}
      value={value}
      allowDeselect={false}
      onChange={(fit) => fit && onChange(fit)}
    />
  );
}
