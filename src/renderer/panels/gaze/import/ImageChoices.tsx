import { Select, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { FilePreview } from '../../../api.ts';
import { formatCount } from '../../../../shared/format.ts';

type AmbiguousName = FilePreview['ambiguous'][number];

interface Props {
  ambiguous: AmbiguousName[];
  /** Images as `set/path`, and at most one directory, which ends with a slash. */
  preferredImages: string[];
  onChange: (preferredImages: string[]) => void;
}

const MAX_SHOWN_NAMES = 20;

const getDirectory = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

function findChosenImage({ candidates }: AmbiguousName, preferredImages: string[]): string | null {
  const inDirectory = candidates.filter((path) => preferredImages.includes(getDirectory(path)));
  return (
    candidates.find((path) => preferredImages.includes(path)) ?? (inDirectory.length === 1 ? inDirectory[0] : null)
  );
}

export function isEveryNameResolved(ambiguous: AmbiguousName[], preferredImages: string[]): boolean {
  return ambiguous.every((entry) => findChosenImage(entry, preferredImages) !== null);
}

/** Asks the user to choose an image for each name that matches several. */
export function ImageChoices({ ambiguous, preferredImages, onChange }: Props): ReactNode {
  if (ambiguous.length === 0) return null;
  const directories = [...new Set(ambiguous.flatMap(({ candidates }) => candidates.map(getDirectory)))];
  const directory = directories.find((path) => preferredImages.includes(path)) ?? null;
  const visibleEntries = ambiguous
    .values()
    .filter((entry, index) => index < MAX_SHOWN_NAMES || findChosenImage(entry, preferredImages) === null)
    .take(2 * MAX_SHOWN_NAMES)
    .toArray();
  const selectOption = (options: string[], choice: string | null): void =>
    onChange([...preferredImages.filter((path) => !options.includes(path)), ...(choice === null ? [] : [choice])]);
  return (
    <Stack gap={6} component="section" aria-label="Ambiguous image names">
      <Text size="sm" fw={600} c="var(--doubt)">
        {formatCount(ambiguous.length, 'name fits', 'names fit')} several images. Which was shown?
      </Text>
      {ambiguous.length > 1 && (
        <Select
          size="xs"
          label="Directory for all"
          placeholder="Choose for each name"
          data={directories}
          value={directory}
          onChange={(choice) => selectOption(directories, choice)}
        />
      )}
      {visibleEntries.map((entry) => (
        <Select
          key={entry.name}
          size="xs"
          label={`Image for ${entry.name}`}
          placeholder="Choose an image"
          data={entry.candidates}
          value={findChosenImage(entry, preferredImages)}
          onChange={(choice) => selectOption(entry.candidates, choice)}
        />
      ))}
    </Stack>
  );
}
