import { Anchor, Button, Group, Stack, Switch, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, buildImageUrl, queries, type Stimulus } from '../../api.ts';
import { Confirm } from '../../components/Confirm.tsx';
import { Exclude } from '../../components/Exclude.tsx';
import { Facts } from '../../components/Facts.tsx';
import { formatCount } from '../../../shared/format.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { StimulusLabels } from './Labels.tsx';
import { OrientationRepair } from './OrientationRepair.tsx';
import { CropLayer, MaskLayer, useFormCrops } from './layers.tsx';

const WIDTH_PX = 320;

interface Props {
  image: Stimulus;
  categories: string[];
  /** The split that the settings in the Training form assign to `image`, or null if it is in neither. */
  assignedSplit: string | null;
  /** A near-duplicate of `image`. */
  duplicate?: Stimulus;
}

function RemoveButton({
  label,
  ...confirmation
}: Record<'label' | 'question' | 'consequence', string> & { action: () => unknown }): ReactNode {
  const { readOnly } = useWorkspace();
  return (
    <Confirm {...confirmation} verb="Remove">
      {(requestConfirmation) => (
        <Button
          size="xs"
          variant="subtle"
          color="gray"
          c="var(--mantine-color-text)"
          disabled={readOnly}
          onClick={requestConfirmation}
        >
          {label}
        </Button>
      )}
    </Confirm>
  );
}

export function StimulusDetails({ image, categories, assignedSplit, duplicate }: Props): ReactNode {
  const { images, chooseImage } = useWorkspace();
  const [showsRegions, setShowsRegions] = useState(true);
  const { id, width, height, set, excluded, flags } = image;
  const { data: masks = [] } = useQuery(queries.regions.list.queryOptions({ input: { image: id } }));
  const isCropped = useFormCrops() && width !== height;
  const isFlagColumn = (column: string): boolean =>
    Object.entries(flags).some(([name, flag]) => name === column && flag !== null);
  return (
    <Stack
      w={WIDTH_PX}
      flex="none"
      gap="xs"
      className="scrolls"
      component="section"
      aria-label="Chosen image"
      tabIndex={0}
    >
      <div
        className="layers"
        style={{
          aspectRatio: width / height,
          width: `${100 * Math.min(1, width / height)}%`,
          flex: 'none',
          alignSelf: 'center',
        }}
      >
        <img alt={image.path} draggable={false} src={buildImageUrl({ kind: 'whole', image: id })} />
        <svg viewBox={`0 0 ${width} ${height}`} aria-hidden>
          {showsRegions &&
            masks.map((mask, index) => (
              <MaskLayer
                key={index}
                mask={mask}
                colour={`hsl(${165 + 110 * image.regions.indexOf(mask.name)} 95% 50%)`}
              />
            ))}
          <CropLayer image={image} />
        </svg>
      </div>
      {isCropped && (
        <Text size="xs" c="dimmed">
          The study in the Training form uses only the central square.
        </Text>
      )}
      {image.regions.length > 0 && (
        <Switch
          label={`Show ${image.regions.join(', ')}`}
          checked={showsRegions}
          onChange={(event) => setShowsRegions(event.target.checked)}
        />
      )}
      {duplicate && (
        <Anchor component="button" size="sm" ta="left" className="message" onClick={() => chooseImage(duplicate.id)}>
          A near-duplicate of {duplicate.path}
        </Anchor>
      )}
      <StimulusLabels
        key={`${id} ${image.category}`}
        image={image}
        categories={categories}
        assignedSplit={assignedSplit}
      />
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" className="message">
          {excluded === null ? 'Included in studies' : `Excluded: ${excluded}`}
        </Text>
        <Exclude kind="image" subject={id} name={image.path} excluded={excluded} />
      </Group>
      <OrientationRepair key={id} image={image} />
      <Facts
        rows={[
          ['Image', image.path],

          ['Size', `${width} × ${height}`],
          ['Participants', String(image.participantCount)],
          ['Set', set],
          ...Object.entries({
            ...(image.link && { 'Linked to': image.link }),
            ...image.metadata,
          }).filter(([column]) => !isFlagColumn(column)),
        ]}
      />
      <Group mt="auto" gap="xs" flex="none" grow>
        <RemoveButton
          label="Remove this image…"
          question={`Remove ${image.path}?`}
          consequence="The image with its labels, masks and landmarks leaves the project, and studies of it go out of date. Its gaze, its responses and your original file stay."
          action={() => api.stimuli.removeImage({ image: id })}
        />
        <RemoveButton
          label="Remove this set…"
          question={`Remove the set “${set}”?`}
          consequence={`Its ${formatCount(images.filter((other) => other.set === set).length, 'image')} with their labels, masks and landmarks leave the project, and studies of them go out of date. Their gaze and your original files stay.`}
          action={() => api.stimuli.removeSet({ set })}
        />
      </Group>
    </Stack>
  );
}
