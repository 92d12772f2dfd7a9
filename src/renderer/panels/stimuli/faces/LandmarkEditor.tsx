import { Button, Divider, Flex, Select, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type Stimulus } from '../../../api.ts';
import { Confirm } from '../../../components/Confirm.tsx';
import { ImageChooser } from '../../../components/ImageChooser.tsx';
import { LabelledSlider } from '../../../components/LabelledSlider.tsx';
import { Pending } from '../../../components/Pending.tsx';
import { chooseDirectoryAndRun } from '../../../components/choose-directory.ts';
import { formatPercent } from '../../../format.ts';
import { formatCount } from '../../../../shared/format.ts';
import { runWithErrorNotice } from '../../../state/notices.ts';
import { useSelectedImage, useWorkspace } from '../../../state/workspace.ts';
import { LandmarkCanvas } from './LandmarkCanvas.tsx';

const STATUS_LABELS = { placed: '✓ placed', copied: 'to adjust' };
const BASIC_TEMPLATE = 'basic';

function LandmarkInitializer({ image, sourceImageId }: { image: Stimulus; sourceImageId: string | null }): ReactNode {
  const { images, readOnly } = useWorkspace();
  const [source, setSource] = useState(sourceImageId ?? BASIC_TEMPLATE);
  const annotatedImages = images
    .filter(({ landmarks }) => landmarks === 'placed')
    .sort((a, b) => Number(b.id === sourceImageId) - Number(a.id === sourceImageId));
  return (
    <>
      <Select
        size="xs"
        label="Start from"
        description="Faces that are mixed need the same template."
        searchable
        limit={100}
        comboboxProps={{ width: 'max-content', position: 'bottom-end' }}
        data={[
          { value: BASIC_TEMPLATE, label: 'The basic template' },
          ...annotatedImages.map(({ id, path }) => ({ value: id, label: path })),
        ]}
        value={source}
        allowDeselect={false}
        onChange={(value) => setSource(value ?? BASIC_TEMPLATE)}
      />
      <Button
        size="xs"
        flex="none"
        disabled={readOnly}
        onClick={() =>
          runWithErrorNotice(() =>
            api.landmarks.start({ image: image.id, from: source === BASIC_TEMPLATE ? null : source }),
          )
        }
      >
        Put landmarks here
      </Button>
    </>
  );
}

export function LandmarkEditor(): ReactNode {
  const { images, readOnly } = useWorkspace();
  const image = useSelectedImage(images);
  const { data, error } = useQuery(queries.landmarks.of.queryOptions({ input: { image: image.id } }));
  const [influenceRadius, setInfluenceRadius] = useState(0);
  const annotatedCount = images.filter(({ landmarks }) => landmarks).length;
  const hasPlacedLandmarks = images.some(({ set, landmarks }) => set === image.set && landmarks === 'placed');
  const importFiles = (): void =>
    chooseDirectoryAndRun('Choose a folder of .tem files', (directory) =>
      api.landmarks.import({ directory, set: image.set }),
    );
  const buttonProps = { size: 'xs', flex: 'none', variant: 'default', disabled: readOnly } as const;
  return (
    <Flex className="fill" gap="md">
      <ImageChooser
        layout="list"
        images={images}
        chosen={image}
        caption={({ landmarks }) => (landmarks ? STATUS_LABELS[landmarks] : 'none')}
      />
      {data ? (
        <LandmarkCanvas key={image.id} image={image} influenceRadius={influenceRadius} saved={data.landmarks} />
      ) : (
        <Pending error={error} />
      )}
      <Stack w={200} flex="none" gap="xs" className="scrolls">
        {data && !data.landmarks && (
          <LandmarkInitializer key={image.id} image={image} sourceImageId={data.sourceImageId} />
        )}
        {data?.landmarks && (
          <>
            <LabelledSlider
              label="Take neighbours along"
              hint="Within this fraction of the distance between the pupils."
              value={influenceRadius}
              range={[0, 1, 0.05]}
              format={formatPercent}
              onChange={setInfluenceRadius}
            />
            <Text size="xs" c="dimmed">
              {formatCount(data.landmarks.points.length, 'point')}. Every move is saved at once.
              {data.landmarks.isCopy && ' They have not been adjusted to this face yet.'}
            </Text>
            <Confirm
              question="Remove these landmarks?"
              consequence="Images that were made from them stay as they are."
              verb="Remove"
              action={() => api.landmarks.save({ image: image.id, landmarks: null })}
            >
              {(requestConfirmation) => (
                <Button {...buttonProps} onClick={requestConfirmation}>
                  Remove landmarks…
                </Button>
              )}
            </Confirm>
          </>
        )}
        <Divider mt="auto" />
        <Text size="xs" c="dimmed">
          {annotatedCount} of {formatCount(images.length, 'image')} have landmarks.
        </Text>
        <Button
          {...buttonProps}
          title="Each image that has none takes those of another with the same “person” or “identity”."
          disabled={readOnly || annotatedCount === 0 || annotatedCount === images.length}
          onClick={() => runWithErrorNotice(() => api.landmarks.copy({}))}
        >
          Copy within each person
        </Button>
        <Confirm
          question="Import over the landmarks that are here?"
          consequence="A .tem file replaces its image’s landmarks, including any adjustments to them."
          verb="Choose the folder…"
          action={importFiles}
        >
          {(requestConfirmation) => (
            <Button {...buttonProps} onClick={hasPlacedLandmarks ? requestConfirmation : importFiles}>
              Import .tem files…
            </Button>
          )}
        </Confirm>
      </Stack>
    </Flex>
  );
}
