// Shows a finished study's maps side by side, one image at a time.
import { Alert, Button, Center, Checkbox, Flex, Group, Stack, Text } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { IconPhotoDown } from '@tabler/icons-react';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useMemo, useState, type ReactNode } from 'react';
import { queries, type InspectorInfo } from '../../../api.ts';
import { ColourBar } from '../../../components/ColourBar.tsx';
import { Explanation } from '../../../components/Explanation.tsx';
import { CropBadge, isCropped } from '../../../components/fit.tsx';
import { buildOverlayQuery } from '../../../components/overlay/load-overlay.ts';
import { useViewport } from '../../../components/overlay/use-viewport.ts';
import { Pending } from '../../../components/Pending.tsx';
import { TimeSlider, formatTimeWindow, getTimeWindowMs } from '../../../components/TimeSlider.tsx';
import { usePersistentState } from '../../../components/use-persistent-state.ts';
import { getFileName } from '../../../format.ts';
import { runWithErrorNotice } from '../../../state/notices.ts';
import { queryClient } from '../../../state/query-client.ts';
import { useWorkspace } from '../../../state/workspace.ts';
import { useOverlaySettings } from '../use-overlay-settings.tsx';
import { exportInspectorFigure } from './export-figure.ts';
import { ImageList, useImageListing } from './ImageList.tsx';
import { Note, useNotes } from './Note.tsx';
import { getReferenceNames, buildTileSet, type InspectorSelection } from './tile-set.ts';
import { Tiles } from './Tiles.tsx';
import { Toolbar } from './Toolbar.tsx';
import { getRegionColour, useAnnotations } from './use-annotations.ts';

function StudyInspector({ study, info }: { study: string; info: InspectorInfo }): ReactNode {
  const { images: stimuli, imageId, entryName, readOnly } = useWorkspace();
  const { views, gaze, fit } = info;
  const notes = useNotes();
  const listing = useImageListing(study, info, notes);
  const listedImages = listing.images ?? [];
  const image =
    listedImages.find(({ id }) => id === imageId) ??
    listedImages.at(0) ??
    info.images.find(({ id }) => id === imageId) ??
    info.images[0];
  const { aspect } = image;
  const stimulus = stimuli.find(({ id }) => id === image.id);
  const { opacity, isPixelated, controls } = useOverlaySettings();
  const viewportControls = useViewport();
  const { viewport, zoomBy, panBy, resetViewport } = viewportControls;
  const [showsFixations, setShowsFixations] = usePersistentState('fixations', false);
  const [showsRegions, setShowsRegions] = usePersistentState('regions', false);

  const [storedSelection, setStoredSelection] = useState<Omit<InspectorSelection, 'isPixelated' | 'isHighResolution'>>(
    () => {
      const isEntry = views[0].tiles.some(({ title }) => title === entryName);
      const gazeTileTitles = views[0].tiles.flatMap(({ title, address }) => (address ? [] : title));
      return {
        view: views[0],
        names: isEntry && entryName ? [...gazeTileTitles, entryName] : views[0].visibleTitles,
        reference: null,
        step: 0,
      };
    },
  );
  const reference = getReferenceNames(storedSelection.view).find((name) => name === storedSelection.reference) ?? null;
  const selection = { ...storedSelection, reference, isPixelated, isHighResolution: viewport.zoom > 1.5 };
  const changeSelection = (changes: Partial<InspectorSelection>): void =>
    setStoredSelection({ ...storedSelection, ...changes });
  const tileSet = buildTileSet(study, info, image.id, selection);
  const { run, step } = selection;
  const { data: captions = [] } = useQuery(
    queries.inspector.captions.queryOptions({
      input: {
        study,
        image: image.id,
        addresses: tileSet.tiles.map(({ address }) => address),
        run,
        window: step > 0 ? step - 1 : undefined,
      },
      placeholderData: keepPreviousData,
    }),
  );

  const regionNames = useMemo(() => [...new Set(stimuli.flatMap(({ regions }) => regions))].sort(), [stimuli]);
  const windowMs = gaze && getTimeWindowMs(step, gaze);
  const hasRegions = !tileSet.grid && regionNames.length > 0;
  const annotations = useAnnotations({
    image: stimulus,
    fit,
    gaze,
    regionNames: hasRegions && showsRegions ? regionNames : null,
    windowMs: gaze && showsFixations ? (windowMs ?? [0, gaze.protocol ? Number.MAX_SAFE_INTEGER : gaze.gazeMs]) : null,
  });
  const overlayStyle = useMemo(
    () => ({ ...annotations, viewport, opacity, isPixelated: isPixelated && reference === null }),
    [annotations, viewport, opacity, isPixelated, reference],
  );

  const prefetchNextImage = useEffectEvent(async () => {
    // The current image is loaded first. Its tiles show any failure.
    await Promise.allSettled(tileSet.tiles.map(({ request }) => queryClient.query(buildOverlayQuery(request))));
    const imageIndex = listedImages.indexOf(image);
    for (const { id } of listedImages.slice(imageIndex + 1, imageIndex + 2))
      await Promise.allSettled(
        buildTileSet(study, info, id, selection).tiles.map(({ request }) =>
          queryClient.query({ ...buildOverlayQuery(request), gcTime: 60_000 }),
        ),
      );
  });
  useEffect(() => void prefetchNextImage(), [image.id]);
  useHotkeys([
    ['I', () => zoomBy(1.5)],
    ['O', () => zoomBy(1 / 1.5)],
    ['0', resetViewport],
    ['shift+ArrowLeft', () => panBy([-0.2, 0])],
    ['shift+ArrowRight', () => panBy([0.2, 0])],
    ['shift+ArrowUp', () => panBy([0, -0.2])],
    ['shift+ArrowDown', () => panBy([0, 0.2])],
  ]);

  const timeLabel = gaze && formatTimeWindow(windowMs ?? undefined, gaze);
  const saveFigure = (): void =>
    runWithErrorNotice(() =>
      exportInspectorFigure({
        study,
        aspect,
        overlayStyle,
        tileSet: buildTileSet(study, info, image.id, { ...selection, isHighResolution: true }),
        title: [
          image.path,
          isCropped(stimulus, fit) && 'central square',
          selection.view.title,
          run && `run ${run}`,
          windowMs && timeLabel,
        ]
          .filter(Boolean)
          .join(' · '),
        fileName: `${study} ${getFileName(image.path).replace(/\.\w+$/, '')}.png`,
      }),
    );

  return (
    <Flex className="fill" gap="lg">
      <ImageList study={study} info={info} listing={listing} notes={notes} chosen={image} />
      <Stack className="fill" gap="sm">
        <Toolbar info={info} selection={selection} onChange={changeSelection}>
          <Group gap="sm" ml={4}>
            {gaze && (
              <Checkbox
                size="xs"
                label="Fixations"
                checked={showsFixations}
                onChange={(event) => setShowsFixations(event.target.checked)}
              />
            )}
            {hasRegions && (
              <Checkbox
                size="xs"
                label="Regions"
                checked={showsRegions}
                onChange={(event) => setShowsRegions(event.target.checked)}
              />
            )}
            {controls.pixelationCheckbox}
            <CropBadge image={stimulus} fit={fit} />
            {viewport.zoom > 1 && (
              <Button size="compact-xs" variant="light" onClick={resetViewport}>
                {viewport.zoom.toFixed(1)}× · Fit
              </Button>
            )}
          </Group>
        </Toolbar>
        {annotations.error && (
          <Alert color="red" p="xs" flex="none" className="message">
            The fixations or the regions could not be loaded. {annotations.error.message}
          </Alert>
        )}
        <Tiles
          tileSet={tileSet}
          captions={captions}
          aspect={aspect}
          overlayStyle={overlayStyle}
          viewportControls={viewportControls}
        />
        <Group gap="xl" wrap="nowrap" grow preventGrowOverflow={false} align="start">
          {gaze && (
            <Stack gap={0} flex={1.3}>
              <Text size="sm" className="figures" truncate>
                <b>{timeLabel}</b> of participants’ gaze
              </Text>
              <TimeSlider step={step} steps={gaze.windows} onChange={(value) => changeSelection({ step: value })} />
            </Stack>
          )}
          <div className="fill">{controls.slider}</div>
          {tileSet.scales.map((scale) => (
            <div key={scale.kind} className="fill" style={{ paddingTop: 8 }}>
              <ColourBar {...scale} />
            </div>
          ))}
        </Group>
        <Group gap="xs" wrap="nowrap">
          <Note key={image.id} image={image.id} saved={notes.get(image.id)} disabled={readOnly || !stimulus} />
          {[...new Set(annotations.regions.map(({ name }) => name))].map((name) => (
            <Text key={name} size="xs" maw={120} truncate>
              <span className="swatch" style={{ borderColor: getRegionColour(name, regionNames) }} /> {name}
            </Text>
          ))}
          <Explanation
            of="these maps"
            sections={['reading-the-inspector', ...(gaze ? ['baseline-and-noise-ceiling'] : [])]}
            first={info.explanation}
          />
          <Button
            size="xs"
            variant="default"
            flex="none"
            leftSection={<IconPhotoDown size={16} />}
            onClick={saveFigure}
          >
            Save as a figure…
          </Button>
        </Group>
      </Stack>
    </Flex>
  );
}

export function Inspector({ study }: { study: string }): ReactNode {
  const { data: info, error } = useQuery(
    queries.inspector.getInfo.queryOptions({ input: { study }, structuralSharing: true }),
  );
  if (!info) return <Pending error={error} />;
  if (info.images.length > 0)
    return (
      <StudyInspector key={JSON.stringify([study, info.runs, info.views, info.scores])} study={study} info={info} />
    );
  return (
    <Center className="fill">
      <Text c="dimmed">This study tested no network on a continuum, so it has no maps.</Text>
    </Center>
  );
}
