import { ActionIcon, Group, TextInput } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { IconStar, IconStarFilled } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useMemo, useState, type ReactNode } from 'react';
import { api, queries, type ImageNote } from '../../../api.ts';
import { saveEdit } from '../../../state/edits.ts';
import { runWithErrorNotice } from '../../../state/notices.ts';
import { refreshQueries } from '../../../state/query-client.ts';

export function useNotes(): Map<string, ImageNote> {
  const { data } = useQuery(queries.inspector.notes.queryOptions());
  return useMemo(() => new Map(data?.map((note) => [note.image, note])), [data]);
}

/** Use the image id as the React key. Every keystroke is saved, so that changing the image or closing loses none. */
export function Note({ image, saved, disabled }: { image: string; saved?: ImageNote; disabled: boolean }): ReactNode {
  const [edited, setEdited] = useState<ImageNote>();
  const note = edited ?? saved ?? { image, starred: false, note: '' };
  const updateNote = (changes: Partial<ImageNote>): void => {
    setEdited({ ...note, ...changes });
    saveEdit(async () => {
      await api.inspector.saveNote({ ...note, ...changes });
      runWithErrorNotice(() => refreshQueries({ queryKey: queries.inspector.notes.key() }));
    });
  };
  useHotkeys(disabled ? [] : [['S', () => updateNote({ starred: !note.starred })]]);
  return (
    <Group gap={6} wrap="nowrap" className="fill">
      <ActionIcon
        variant="default"
        size={30}
        aria-label="Star"
        aria-pressed={note.starred}
        title="Star (S)"
        disabled={disabled}
        onClick={() => updateNote({ starred: !note.starred })}
      >
        {note.starred ? <IconStarFilled size={16} color="#f08c00" /> : <IconStar size={16} />}
      </ActionIcon>
      <TextInput
        className="fill"
        size="xs"
        aria-label="Note"
        placeholder="A note on this image"
        maxLength={2000}
        disabled={disabled}
        value={note.note}
        onChange={(event) => updateNote({ note: event.target.value })}
      />
    </Group>
  );
}
