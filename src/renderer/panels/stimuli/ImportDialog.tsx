import { Alert, Button, Checkbox, Group, Modal, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { skipToken, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { api, queries } from '../../api.ts';
import { Confirm } from '../../components/Confirm.tsx';
import { PathField } from '../../components/PathField.tsx';
import { getFileName } from '../../format.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { OrientationChoice, type OrientationMode } from './OrientationChoice.tsx';

interface Props {
  directory: string | undefined;
  set: string;
  onClose: () => void;
}

export function ImportImagesDialog({ onClose, ...initial }: Props): ReactNode {
  const [directory, setDirectory] = useState(initial.directory);
  const [metadata, setMetadata] = useState<string>();
  const [regions, setRegions] = useState<string>();
  const [set, setSet] = useState(initial.set);
  const [link, setLink] = useState(false);
  const [landmarks, setLandmarks] = useState<string>();
  const [isContinuum, setContinuum] = useState(false);
  const toggleContinuum = (checked: boolean): void => {
    setContinuum(checked);
    if (checked && set === initial.set) setSet(directory ? getFileName(directory) : 'continuum');
  };
  const [orientation, setOrientation] = useState<OrientationMode | null>(null);
  const [debouncedSet] = useDebouncedValue(set.trim(), 300);
  const { data: rotatedPaths = [], isFetching } = useQuery(
    queries.stimuli.files.findRotated.queryOptions({
      input: directory ? { directory, regions, set: debouncedSet } : skipToken,
      gcTime: 0,
    }),
  );
  const needsOrientation = orientation === null && (isFetching || rotatedPaths.length > 0);
  const existingImages = useWorkspace().images.filter((image) => image.set === set.trim());
  const mayReplace = existingImages.some(
    (image) => metadata !== undefined || (regions !== undefined && image.regions.length > 0),
  );
  const submitImport = async (): Promise<void> => {
    if (directory)
      await api.stimuli.import({
        directory,
        metadata,
        regions,
        landmarks,
        set: set.trim(),
        link,
        orientation: orientation ?? undefined,
        continuum: isContinuum ? {} : undefined,
      });
    onClose();
  };
  return (
    <Modal opened onClose={onClose} title="Import images" size={700} centered>
      <Stack gap="xs">
        <PathField
          kind="directory"
          label="Image folder"
          description="Each subfolder is a category, such as cat or car."
          placeholder="Required"
          path={directory}
          onChange={(path) => {
            setDirectory(path);
            setOrientation(null);
          }}
        />
        {rotatedPaths.length > 0 && (
          <Alert color="yellow" py="xs" role="status">
            <OrientationChoice
              description={`${formatCount(rotatedPaths.length, 'image has', 'images have')} an EXIF orientation: ${formatTruncatedList(rotatedPaths, 3)}.`}
              mode={orientation}
              onChange={setOrientation}
            />
          </Alert>
        )}
        <PathField
          kind="table"
          label="Metadata table"
          description="CSV or Excel, with a “file” column, and any of “category”, “split” and your own."
          placeholder="Optional"
          path={metadata}
          onChange={setMetadata}
        />
        <PathField
          kind="directory"
          label="Region masks"
          description="A subfolder for each region, such as face, with masks named as their images; or LabelMe or COCO files."
          placeholder="Optional"
          path={regions}
          onChange={setRegions}
        />
        <PathField
          kind="directory"
          label="Landmarks"
          placeholder="Optional: WebMorph’s .tem files, if not beside the images"
          path={landmarks}
          onChange={setLandmarks}
        />
        <TextInput
          label="Set"
          description="A study tests on one set, and may train on another."
          value={set}
          onChange={(event) => setSet(event.target.value)}
        />
        <Checkbox
          label="These are the levels of a continuum"
          description="Each level is the number in a file’s name, or the table’s column “level”."
          checked={isContinuum}
          onChange={(event) => toggleContinuum(event.target.checked)}
        />
        <Checkbox
          label="Leave the images on disk"
          description="For a training set of thousands. The project stays small, but training needs the folder."
          checked={link}
          onChange={(event) => setLink(event.target.checked)}
        />
        <Group justify="end" mt="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Confirm
            question={`Import over what “${set.trim()}” has?`}
            consequence="For images that the set already has, the imported metadata and masks replace the existing ones, including any edits to them."
            verb="Import and replace"
            action={submitImport}
          >
            {(requestConfirmation) => (
              <Button
                disabled={!directory || !set.trim() || needsOrientation}
                loading={isFetching}
                onClick={mayReplace ? requestConfirmation : () => runWithErrorNotice(submitImport)}
              >
                Import
              </Button>
            )}
          </Confirm>
        </Group>
      </Stack>
    </Modal>
  );
}
