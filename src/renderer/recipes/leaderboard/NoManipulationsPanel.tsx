import { IconTrophy } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { NextStep } from '../../components/NextStep.tsx';
import { Panel } from '../../components/Panel.tsx';
import { RecipeChoice } from '../../components/RecipeChoice.tsx';
import { useWorkspace } from '../../state/workspace.ts';

export function NoManipulationsPanel(): ReactNode {
  const { goTo } = useWorkspace();
  return (
    <Panel title="Manipulations" lead="What the networks are shown." actions={<RecipeChoice />}>
      <NextStep icon={IconTrophy} title="Nothing to set here" button="Go to Training" onClick={() => goTo('Training')}>
        A leaderboard shows every network the images as they are.
      </NextStep>
    </Panel>
  );
}
