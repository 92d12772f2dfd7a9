import { Button, Checkbox, Group, Menu, Modal, Text } from '@mantine/core';
import { IconFile } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { api, bridge } from '../api.ts';
import { formatBytes } from '../format.ts';
import { isJobActive, useJobs } from '../state/live.ts';
import { Command, dispatchCommand } from '../state/commands.ts';
import { runWithErrorNotice } from '../state/notices.ts';
import { useWorkspace } from '../state/workspace.ts';
import { startProjectCompaction, promptPackProject, promptRecoverProject, promptSaveAs } from './actions.ts';
import { MergeDialog, type NameConflicts } from './MergeDialog.tsx';

function CompactDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { overview } = useWorkspace();
  const [unusedResults, setUnusedResults] = useState(false);
  const startCompaction = (): void => {
    onClose();
    runWithErrorNotice(() => startProjectCompaction(unusedResults));
  };
  return (
    <Modal opened onClose={onClose} title="Compact the project" withCloseButton={false} centered>
      <Text size="sm">
        The file has {formatBytes(overview.bytes)}. Compacting gives back the space of what was removed.
      </Text>
      <Checkbox
        mt="md"
        label="Also remove the results that no study uses"
        description="They are from settings that a study had before. Going back to those would compute them again."
        checked={unusedResults}
        onChange={(event) => setUnusedResults(event.target.checked)}
      />
      <Group justify="end" mt="lg">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button onClick={startCompaction}>Compact</Button>
      </Group>
    </Modal>
  );
}

export function FileMenu(): ReactNode {
  const { overview, readOnly, form } = useWorkspace();
  const isBusy = useJobs().some(isJobActive);
  const [pendingMerge, setPendingMerge] = useState<{
    path: string;
    conflicts: NameConflicts;
    restoreRemoved: boolean;
  } | null>(null);
  const [isCompacting, setCompacting] = useState(false);
  const startMerge = async (restoreRemoved: boolean): Promise<void> => {
    const path = (await bridge.choose('project', 'Choose the project to take from')).at(0);
    if (!path) return;
    const conflicts = await api.project.findMergeConflicts({ path, restoreRemoved });
    if (conflicts.participants.length + conflicts.sets.length > 0) setPendingMerge({ path, conflicts, restoreRemoved });
    else await api.project.merge({ path, restoreRemoved });
  };
  const commands = {
    'save-as': ['Save as…', () => promptSaveAs(overview.path), !isBusy],
    pack: ['Pack for an offline computer…', () => promptPackProject(overview.path, form), !isBusy],
    merge: ['Merge another project into this…', () => startMerge(false), !readOnly],
    compact: ['Compact…', () => setCompacting(true), !isBusy && !readOnly],
    recover: ['Recover from damage…', () => promptRecoverProject(overview.path), !isBusy],
  } as const;
  const names = Object.keys(commands) as (keyof typeof commands)[];
  return (
    <>
      {names.map((name) => (
        <Command key={name} name={name} action={commands[name][1]} isAvailable={commands[name][2]} />
      ))}
      <Menu position="right-end" shadow="md">
        <Menu.Target>
          <Button variant="default" flex="none" leftSection={<IconFile size={16} />}>
            Project file
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {names.map((name) => (
            <Menu.Item key={name} disabled={!commands[name][2]} onClick={() => dispatchCommand(name)}>
              {commands[name][0]}
            </Menu.Item>
          ))}
          <Menu.Divider />
          <Menu.Item disabled={readOnly} onClick={() => runWithErrorNotice(() => startMerge(true))}>
            Merge and restore what was removed…
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {pendingMerge && <MergeDialog {...pendingMerge} onClose={() => setPendingMerge(null)} />}
      {isCompacting && <CompactDialog onClose={() => setCompacting(false)} />}
    </>
  );
}
