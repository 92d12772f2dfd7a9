import { Button, SegmentedControl } from '@mantine/core';
import { IconPhoto, IconPlus } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';

import { NextStep } from '../../components/NextStep.tsx';
import { Panel } from '../../components/Panel.tsx';
import { formatCount } from '../../../shared/format.ts';
import { useCommand } from '../../state/commands.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { StimulusCuration } from './Curation.tsx';
import { FaceGenerator } from './faces/FaceGenerator.tsx';
import { LandmarkEditor } from './faces/LandmarkEditor.tsx';
import { ImportImagesDialog } from './ImportDialog.tsx';
import { RegionEditor } from './regions/RegionEditor.tsx';

const VIEWS = {
  Images: <StimulusCuration />,
  Regions: <RegionEditor />,
  Landmarks: <LandmarkEditor />,
  Morphs: <FaceGenerator />,
};

export function StimuliPanel(): ReactNode {
  const { images, readOnly } = useWorkspace();
  const [importRequest, setImportRequest] = useState<{ directory?: string } | null>(null);
  useCommand('import-images', () => setImportRequest({}), !readOnly);
  const hasImages = images.length > 0;
  const categoryCount = new Set(images.flatMap(({ category }) => category ?? [])).size;
  const [view, setView] = useState<keyof typeof VIEWS>('Images');
  const excludedCount = images.filter((image) => image.excluded !== null).length;
  const actions = (
    <>
      <SegmentedControl
        aria-label="View"
        data={Object.keys(VIEWS) as (keyof typeof VIEWS)[]}
        value={view}
        onChange={setView}
      />
      <Button
        variant="default"
        leftSection={<IconPlus size={16} />}
        disabled={readOnly}
        onClick={() => setImportRequest({})}
      >
        Import images…
      </Button>
    </>
  );
  return (
    <Panel
      title="Stimuli"
      lead={
        hasImages
          ? `${formatCount(images.length, 'image')} in ${formatCount(categoryCount, 'category', 'categories')}${excludedCount > 0 ? `; ${excludedCount} excluded` : ''}.`
          : 'The images that participants and networks see.'
      }
      actions={hasImages && actions}
      next={hasImages && 'Gaze'}
      onDrop={([directory]) => setImportRequest({ directory })}
    >
      {hasImages ? (
        VIEWS[view]
      ) : (
        <NextStep
          icon={IconPhoto}
          title="Import the images that people saw"
          button="Import images…"
          onClick={() => setImportRequest({})}
        >
          Choose a folder with one subfolder for each category, or drop it here. The images are copied into the project,
          and your files are not changed.
        </NextStep>
      )}
      {importRequest && (
        <ImportImagesDialog
          directory={importRequest.directory}
          set={images.at(0)?.set ?? 'stimuli'}
          onClose={() => setImportRequest(null)}
        />
      )}
    </Panel>
  );
}
