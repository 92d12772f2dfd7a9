import {
  Alert,
  Button,
  Divider,
  Flex,
  Group,
  Loader,
  Modal,
  Pagination,
  Select,
  Stack,
  Text,
  TextInput,
} from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { upperFirst } from 'es-toolkit';
import { api, queries, type FilePreview, type GazeMapping } from '../../../api.ts';
import { getFileName } from '../../../format.ts';
import { formatCount } from '../../../../shared/format.ts';
import { startConfirmableImport } from '../../../state/confirmations.ts';
import { runWithErrorNotice } from '../../../state/notices.ts';
import { useWorkspace } from '../../../state/workspace.ts';
import { SceneView } from '../SceneView.tsx';
import { ImageChoices, isEveryNameResolved } from './ImageChoices.tsx';
import { MappingForm } from './MappingForm.tsx';
import { SettingsFields, type SettingsChoice } from './SettingsFields.tsx';

function PreviewSummary({ preview }: { preview: FilePreview }): ReactNode {
  const [requestedPage, setRequestedPage] = useState(1);
  const { trials, unmatched, warnings, placedCount, trialCount } = preview;
  const page = Math.min(requestedPage, trials.length);
  const trial = trials.at(page - 1);
  const missingImagesNote = `${formatCount(unmatched.length, 'image is', 'images are')} not in the project yet: ${unmatched.map(getFileName).slice(0, 200).join(', ')}`;
  const notes = [
    ...[...preview.notes, ...warnings].map(upperFirst),
    ...(unmatched.length > 0 ? [missingImagesNote] : []),
  ];
  return (
    <>
      <Text size="sm">
        <b>
          {placedCount} of {formatCount(trialCount, 'trial')}
        </b>{' '}
        show an image · {formatCount(preview.participants.length, 'participant')} · {preview.format}
      </Text>
      {notes.length > 0 && (
        <Alert color="yellow" p="xs" flex="none" role="note">
          <Text size="sm" mah={80} className="message scrolls" tabIndex={0}>
            {notes.join('\n')}
          </Text>
        </Alert>
      )}
      {trial && <SceneView key={page} scene={trial} />}
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" truncate>
          {trial &&
            `${trial.participant}, trial ${trial.label}: ${getFileName(trial.presentations.at(0)?.imageName ?? 'no image')}`}
        </Text>
        <Pagination
          size="sm"
          flex="none"
          total={trials.length}
          value={page}
          onChange={setRequestedPage}
          getControlProps={(control) => ({ 'aria-label': `${control} trial` })}
        />
      </Group>
    </>
  );
}

/** Previews the first file as it would be stored, while the user edits the mapping. */
export function ImportGazeDialog({
  files,
  first,
  onClose,
}: {
  files: string[];
  first: FilePreview;
  onClose: () => void;
}): ReactNode {
  const sets = [...new Set(useWorkspace().images.map(({ set }) => set))];
  const [mapping, setMapping] = useState<GazeMapping>(first.mapping);
  const [choice, setChoice] = useState<SettingsChoice>({ source: first.settingsName, name: '' });
  const [set, setSet] = useState<string>();
  const [preferredImages, setPreferredImages] = useState<string[]>([]);
  const [participant, setParticipant] = useState('');
  const [debouncedMapping] = useDebouncedValue(mapping, 300);
  const isUnchanged = debouncedMapping === first.mapping && !set && preferredImages.length === 0;
  const input = isUnchanged ? skipToken : { file: files[0], set, preferredImages, mapping: debouncedMapping };
  const {
    data: preview = first,
    error,
    isFetching,
  } = useQuery(queries.gaze.preview.queryOptions({ input, placeholderData: keepPreviousData }));
  const validationError = error?.message ?? preview.validationError;
  const isStale = isFetching || debouncedMapping !== mapping;
  const submitImport = async (): Promise<void> => {
    const request = {
      files,
      set,
      preferredImages,
      mapping,
      settingsName: choice.name.trim() || undefined,
      participant: participant.trim() || undefined,
    };
    await startConfirmableImport((replace) => api.gaze.import({ ...request, replace }));
    onClose();
  };
  const title = `Import ${getFileName(files[0])}${files.length > 1 ? ` and ${files.length - 1} more` : ''}`;
  return (
    <Modal opened onClose={onClose} title={title} size={1180} centered closeOnClickOutside={false}>
      <Flex gap="lg" h="min(590px, 68vh)">
        <Stack w={360} flex="none" gap="xs" className="scrolls" pr={4}>
          <ImageChoices ambiguous={preview.ambiguous} preferredImages={preferredImages} onChange={setPreferredImages} />
          <SettingsFields
            choice={choice}
            mapping={mapping}
            onChange={(newChoice, newMapping) => {
              setChoice(newChoice);
              setMapping(newMapping);
            }}
          />
          {files.length === 1 && preview.participants.length === 1 && (
            <TextInput
              size="xs"
              label="Participant’s name"
              placeholder={preview.participants[0]}
              value={participant}
              onChange={(event) => setParticipant(event.target.value)}
            />
          )}
          {sets.length > 1 && (
            <Select
              size="xs"
              label="Set of images"
              placeholder="Any"
              data={sets}
              value={set ?? null}
              onChange={(name) => setSet(name ?? undefined)}
            />
          )}
          <MappingForm mapping={mapping} preview={preview} onChange={setMapping} />
        </Stack>
        <Divider orientation="vertical" />
        <Stack className="fill" gap="xs" aria-busy={isStale} component="section" aria-label="Preview">
          {validationError ? (
            <Alert color="red" className="message">
              {[validationError, ...(error ? [] : preview.notes.map(upperFirst))].join('\n')}
            </Alert>
          ) : (
            <PreviewSummary preview={preview} />
          )}
        </Stack>
      </Flex>
      <Group justify="end" mt="md">
        <Text size="xs" c="dimmed" className="fill">
          Nothing is stored until you import. The settings are then saved, and applied to later files of this layout.
        </Text>
        {isStale && <Loader size="xs" color="gray" />}
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button
          disabled={isStale || validationError !== null || !isEveryNameResolved(preview.ambiguous, preferredImages)}
          onClick={() => runWithErrorNotice(submitImport)}
        >
          Import
        </Button>
      </Group>
    </Modal>
  );
}
