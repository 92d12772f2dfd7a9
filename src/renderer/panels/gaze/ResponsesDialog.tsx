import { Alert, Button, Checkbox, Group, Modal, Select, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type ResponsePreview } from '../../api.ts';
import { getFileName } from '../../format.ts';
import { formatCount } from '../../../shared/format.ts';
import { startConfirmableImport } from '../../state/confirmations.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { ImageChoices, isEveryNameResolved } from './import/ImageChoices.tsx';

type ColumnRole = keyof ResponsePreview['columns'];

const ROLE_LABELS: Partial<Record<ColumnRole, string>> = {
  level: 'Level',
  response: 'Response',
  participant: 'Participant',
  image: 'Image',
  continuum: 'Continuum',
  condition: 'Condition',
  count: 'Count of one answer',
  share: 'Or its proportion',
  trials: 'Out of how many trials',
};

const CONSTANT_FIELDS = {
  participant: ['All are of the participant', 'As the table says'],
  condition: ['All are in the condition', 'Such as grey'],
  upper: ['The answer at high levels', 'As the data show'],
} as const;

/** Lets the user assign a role to each column, and previews what that mapping would import. */
export function ResponsesDialog({
  files,
  first,
  onClose,
}: {
  files: string[];
  first: ResponsePreview;
  onClose: () => void;
}): ReactNode {
  const [columns, setColumns] = useState<Partial<Record<ColumnRole, string>>>({});
  const [constants, setConstants] = useState<Partial<Record<keyof typeof CONSTANT_FIELDS, string>>>({});
  const [simulated, setSimulated] = useState(false);
  const [preferredImages, setPreferredImages] = useState<string[]>([]);
  const omitBlankValues = (texts: typeof constants): typeof constants =>
    Object.fromEntries(Object.entries(texts).filter(([, text]) => text.trim()));
  const [debouncedConstants] = useDebouncedValue(constants, 250);
  const {
    data: preview = first,
    error,
    isFetching,
  } = useQuery(
    queries.responses.preview.queryOptions({
      input: { file: files[0], mapping: { columns, ...omitBlankValues(debouncedConstants) } },
      placeholderData: keepPreviousData,
    }),
  );
  const columnNames = [...new Set(first.header.filter(Boolean))];
  const problem = error?.message ?? preview.problem;
  const submitImport = async (): Promise<void> => {
    const mapping = { columns, ...omitBlankValues(constants) };
    await startConfirmableImport((replace) =>
      api.responses.import({ files, mapping, simulated, preferredImages, replace }),
    );
    onClose();
  };
  return (
    <Modal
      opened
      onClose={onClose}
      title={`Import ${files.length > 1 ? formatCount(files.length, 'table') : getFileName(files[0])}`}
      size={760}
      centered
    >
      <Stack aria-busy={isFetching}>
        <Text size="sm" c="dimmed">
          {preview.program
            ? `This is a file of ${preview.program}. Name the level and the response; instructions and practice are passed over.`
            : 'A row is a trial with its response, or a count of responses at one level.'}
          {files.length > 1 && ` This shows ${getFileName(files[0])}, and holds for all.`}
        </Text>
        <SimpleGrid cols={3} verticalSpacing="xs">
          {(Object.entries(ROLE_LABELS) as [ColumnRole, string][]).map(([role, label]) => {
            const column = columns[role] ?? preview.columns[role];
            return (
              <Select
                key={role}
                label={label}
                placeholder="No column"
                searchable
                clearable
                clearButtonProps={{ 'aria-label': `No column for ${label}` }}
                data={
                  role === 'response' && preview.joinedResponse ? [...columnNames, preview.joinedResponse] : columnNames
                }
                value={column || null}
                description={
                  first.examples.find((_, index) => column && first.header[index] === column)?.join(', ') || '\u00a0'
                }
                inputWrapperOrder={['label', 'input', 'description']}
                styles={{ description: { overflow: 'hidden', whiteSpace: 'nowrap', textOverflow: 'ellipsis' } }}
                onChange={(name) => setColumns({ ...columns, [role]: name ?? '' })}
              />
            );
          })}
          {(Object.keys(CONSTANT_FIELDS) as (keyof typeof CONSTANT_FIELDS)[]).map((key) => (
            <TextInput
              key={key}
              label={CONSTANT_FIELDS[key][0]}
              placeholder={CONSTANT_FIELDS[key][1]}
              value={constants[key] ?? ''}
              onChange={(event) => setConstants({ ...constants, [key]: event.target.value })}
            />
          ))}
        </SimpleGrid>
        <ImageChoices ambiguous={preview.ambiguous} preferredImages={preferredImages} onChange={setPreferredImages} />
        <Alert color={problem ? 'yellow' : 'teal'} py="xs" role="status" className="message">
          {problem || preview.summary}
        </Alert>
        <Group>
          <Checkbox
            label="These responses are simulated"
            mr="auto"
            checked={simulated}
            onChange={(event) => setSimulated(event.target.checked)}
          />
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            disabled={problem !== '' || !isEveryNameResolved(preview.ambiguous, preferredImages)}
            onClick={() => runWithErrorNotice(submitImport)}
          >
            Import
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
