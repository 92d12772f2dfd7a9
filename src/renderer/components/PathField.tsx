import { Button, CloseButton, Group, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { FileKind } from '../../shared/ipc.ts';
import { bridge } from '../api.ts';
import { getFileName } from '../format.ts';
import { runWithErrorNotice } from '../state/notices.ts';

interface Props {
  label: string;
  description?: string;
  placeholder: string;
  kind: FileKind;
  size?: 'xs';
  path: string | undefined;
  onChange: (path: string | undefined) => void;
}

export function PathField({ label, description, placeholder, kind, size, path, onChange }: Props): ReactNode {
  const choosePath = (): void =>
    runWithErrorNotice(async () => onChange((await bridge.choose(kind, label)).at(0) ?? path));
  return (
    <Group align="end" gap="xs" wrap="nowrap">
      <TextInput
        className="fill"
        label={label}
        description={description}
        placeholder={placeholder}
        size={size}
        readOnly
        pointer
        title={path}
        value={path ? getFileName(path) : ''}
        onClick={choosePath}
        rightSection={
          path && <CloseButton size="sm" aria-label={`Clear ${label}`} onClick={() => onChange(undefined)} />
        }
      />
      <Button variant="default" size={size} aria-label={`Choose ${label}`} onClick={choosePath}>
        Choose…
      </Button>
    </Group>
  );
}
