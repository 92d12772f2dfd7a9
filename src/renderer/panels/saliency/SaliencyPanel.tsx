import { SegmentedControl } from '@mantine/core';

import { useState, type ReactNode } from 'react';

import { NeedsImages } from '../../components/NextStep.tsx';
import { Panel } from '../../components/Panel.tsx';
import { ResultsPanel } from '../../components/ResultsPanel.tsx';
import { useWorkspace } from '../../state/workspace.ts';
import { Explore } from './Explore.tsx';
import { Inspector } from './inspector/Inspector.tsx';

export function SaliencyPanel(): ReactNode {
  const { images } = useWorkspace();
  const [view, setView] = useState('Study');
  const viewSelector = (
    <SegmentedControl aria-label="View" data={['Study', 'Explore']} value={view} onChange={setView} />
  );
  if (view === 'Explore') {
    return (
      <Panel
        title="Saliency"
        lead="Any method, layer and class, for one image at a time."
        actions={viewSelector}
        next="Statistics"
      >
        {images.length === 0 ? <NeedsImages /> : <Explore />}
      </Panel>
    );
  }
  return (
    <ResultsPanel title="Saliency" actions={viewSelector} next="Statistics">
      {({ name }) => <Inspector study={name} />}
    </ResultsPanel>
  );
}
