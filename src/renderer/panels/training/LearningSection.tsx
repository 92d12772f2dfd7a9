import type { ReactNode } from 'react';
import { ChoiceOption, NumberOption, OptionSection } from './fields.tsx';

interface Props {
  /** The fields for the learning rates and the batch size, which differ between recipes. */
  learningRateFields: ReactNode;
  /** If present, patience may be left empty. */
  patiencePlaceholder?: string;
  children?: ReactNode;
}

/** The optimiser's options, for every recipe that trains. */
export function LearningSection({ learningRateFields, patiencePlaceholder, children }: Props): ReactNode {
  return (
    <OptionSection title="Learning">
      <ChoiceOption option="optimiser" label="Optimiser" choices={{ sgd: 'SGD', adam: 'Adam' }} />
      {learningRateFields}
      <NumberOption option="weightDecay" label="Weight decay" />
      <NumberOption option="patience" label="Patience" placeholder={patiencePlaceholder} />
      {children}
    </OptionSection>
  );
}
