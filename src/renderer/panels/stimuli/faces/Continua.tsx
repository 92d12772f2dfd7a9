import { Button, Center, Group, Image, Stack, Text, Title } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, buildImageUrl, queries } from '../../../api.ts';
import { Confirm } from '../../../components/Confirm.tsx';
import { exportToDirectory } from '../../../components/choose-directory.ts';
import { formatCount } from '../../../../shared/format.ts';
import { useWorkspace } from '../../../state/workspace.ts';

const MAX_THUMBNAIL_COUNT = 21;

interface ThumbnailStrip {
  name: string;
  set: string;
  summary: string;
  tiles: { image: string; label: string }[];
}

/** Lists the project's continua, and the other sets that were generated from faces. */
export function ContinuumList(): ReactNode {
  const { images, readOnly } = useWorkspace();
  const { data: continua = [] } = useQuery(queries.faces.continua.queryOptions());
  const otherImagesBySet = Map.groupBy(
    images.filter(({ isMade, set }) => isMade && !continua.some((continuum) => continuum.set === set)),
    ({ set }) => set,
  );
  const strips: ThumbnailStrip[] = [
    ...continua.map(({ name, set, levels, ends: endpoints, validationError, width, height, images: ids }) => ({
      name,
      set,
      tiles: ids.map((image, index) => ({ image, label: String(levels[index]) })),
      summary: validationError
        ? `Cannot be tested: ${validationError}.`
        : `${formatCount(levels.length, 'level')}${endpoints ? ` from ${endpoints.join(' to ')}` : ''}, ${width} × ${height}`,
    })),
    ...[...otherImagesBySet].map(([set, setImages]) => ({
      name: set,
      set,
      summary: formatCount(setImages.length, 'image'),
      tiles: setImages.map(({ id }) => ({ image: id, label: '' })),
    })),
  ];
  if (strips.length === 0) {
    return (
      <Center className="fill">
        <Stack gap={4} maw={380} ta="center">
          <Title order={2} size="h4">
            No continuum yet
          </Title>
          <Text size="sm" c="dimmed">
            Choose two faces on the left; both need landmarks. Or bring a ready one in with “Import images…”.
          </Text>
        </Stack>
      </Center>
    );
  }
  return (
    <Stack className="fill scrolls" gap="lg">
      {strips.map(({ name, set, summary, tiles }) => (
        <Stack key={name} gap={6} component="section" aria-label={name}>
          <Group gap="xs" wrap="nowrap">
            <Text size="sm" className="fill message">
              <b>{name}</b> · {summary}
            </Text>
            <Button
              size="xs"
              variant="default"
              onClick={() =>
                exportToDirectory('Choose a folder for the images', (destination) =>
                  api.conditions.exportImages({ ...destination, images: set, conditions: ['colour'] }),
                )
              }
            >
              Export images…
            </Button>
            <Confirm
              question={`Remove the set “${set}”?`}
              consequence={`Its ${formatCount(images.filter((image) => image.set === set).length, 'image')} leave the project, and studies of them go out of date.`}
              verb="Remove"
              action={() => api.stimuli.removeSet({ set })}
            >
              {(requestConfirmation) => (
                <Button size="xs" variant="default" disabled={readOnly} onClick={requestConfirmation}>
                  Remove…
                </Button>
              )}
            </Confirm>
          </Group>
          <div style={{ display: 'grid', gridTemplateColumns: 'repeat(7, minmax(0, 120px))', gap: 4 }}>
            {tiles
              .filter(
                (_, index) => index % Math.ceil(tiles.length / MAX_THUMBNAIL_COUNT) === 0 || index === tiles.length - 1,
              )
              .map(({ image, label }) => (
                <div key={image}>
                  <Image radius="sm" alt="" src={buildImageUrl({ kind: 'thumbnail', image })} />
                  <Text size="xs" c="dimmed" ta="center">
                    {label}
                  </Text>
                </div>
              ))}
          </div>
        </Stack>
      ))}
    </Stack>
  );
}
