import { Button, Checkbox, Group, SegmentedControl, Select, Stack, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../../api.ts';
import { PathField } from '../../../components/PathField.tsx';
import { getFileName } from '../../../format.ts';
import { startConfirmableJob } from '../../../state/confirmations.ts';
import { runWithErrorNotice } from '../../../state/notices.ts';
import { useWorkspace } from '../../../state/workspace.ts';

type MapValues = Parameters<typeof api.models.importMaps>[0]['values'];

const TABLE_EXTENSION = /\.(csv|tsv|txt|xlsx|json)$/i;
const MAP_FILE_NAME = /[\\/][^\\/]+\.(npy|png|jpe?g|tiff?|bmp|webp)$/i;

const KINDS = [
  { value: 'maps', label: 'Saliency maps' },
  { value: 'predictions', label: 'Predictions' },
] as const;

const VALUE_CHOICES = [
  { value: 'saliency', label: 'Saliency, even if negative' },
  { value: 'log-density', label: 'Log density' },
] as const;

/** `droppedPath` is a table, a directory of maps, or a map that stands for its directory. */
export function ImportModelForm({ droppedPath, isBusy }: { droppedPath?: string; isBusy: boolean }): ReactNode {
  const { images, readOnly } = useWorkspace();
  const [kind, setKind] = useState<'maps' | 'predictions'>(
    TABLE_EXTENSION.test(droppedPath ?? '') ? 'predictions' : 'maps',
  );
  const [path, setPath] = useState(droppedPath?.replace(MAP_FILE_NAME, ''));
  const [enteredName, setEnteredName] = useState<string>();
  const [set, setSet] = useState<string | null>(null);
  const [values, setValues] = useState<MapValues | null>(null);
  const [stretch, setStretch] = useState(false);
  const name = enteredName ?? getFileName(path ?? '').replace(TABLE_EXTENSION, '');
  const sets = [...new Set(images.map((image) => image.set))];
  const startImport = (sourcePath: string): Promise<void> =>
    startConfirmableJob({
      question: 'Replace the earlier import?',
      start(replace) {
        const source = { name, set: set ?? undefined, replace };
        return kind === 'maps'
          ? api.models.importMaps({ ...source, directory: sourcePath, values: values ?? undefined, stretch })
          : api.models.importPredictions({ ...source, file: sourcePath });
      },
    });
  return (
    <Stack gap="xs">
      <SegmentedControl
        aria-label="What to import"
        data={[...KINDS]}
        value={kind}
        onChange={(selectedKind) => {
          setKind(selectedKind);
          setPath(undefined);
        }}
      />
      <PathField
        kind={kind === 'maps' ? 'directory' : 'table'}
        label={kind === 'maps' ? 'Directory of maps' : 'Table of predictions'}
        description={
          kind === 'maps'
            ? '.npy files or greyscale images of any size, named as the stimuli. Each covers its whole stimulus.'
            : 'The columns “image”, and “response” or “class” with “probability”; optionally “condition” and “run”.'
        }
        placeholder="Required"
        path={path}
        onChange={setPath}
      />
      <Group grow gap="xs">
        <TextInput label="Model name" value={name} onChange={(event) => setEnteredName(event.target.value)} />
        {sets.length > 1 && (
          <Select label="Set" placeholder="Any" allowDeselect data={sets} value={set} onChange={setSet} />
        )}
        {kind === 'maps' && (
          <Select label="Values" placeholder="Saliency" data={VALUE_CHOICES} value={values} onChange={setValues} />
        )}
      </Group>
      {kind === 'maps' && (
        <Checkbox
          label="Stretch maps of another aspect ratio"
          description="Only for a model that received the whole image squeezed, and not cropped or padded."
          checked={stretch}
          onChange={(event) => setStretch(event.target.checked)}
        />
      )}
      <Group justify="end">
        <Button
          disabled={readOnly || !path || !name.trim()}
          loading={isBusy}
          onClick={() => path && runWithErrorNotice(() => startImport(path))}
        >
          Import
        </Button>
      </Group>
    </Stack>
  );
}
