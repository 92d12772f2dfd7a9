import { Button, Group, Modal, Select, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { api, bridge } from '../../api.ts';
import { buildRunOptions } from '../../format.ts';
import { runWithErrorNotice } from '../../state/notices.ts';

interface Props {
  studyName: string;
  variants: string[];
  variantLabel: string;
  runCount: number;
}

export function ExportNetwork({ studyName, variants, variantLabel, runCount }: Props): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const [variant, setVariant] = useState(variants[0]);
  const [run, setRun] = useState(1);
  const save = async (): Promise<void> => {
    const file = await bridge.chooseSavePath('weights', `${studyName}-${variant}-${run}.safetensors`);
    if (!file) return;
    // The system's dialog has asked before it returns an existing file.
    await api.weights.exportRun({ study: studyName, variant, run, file, overwrite: true });
    close();
  };
  return (
    <>
      <Button size="xs" variant="default" onClick={open}>
        Export network…
      </Button>
      <Modal opened={opened} onClose={close} title="Export a trained network" centered>
        <Text size="sm" c="dimmed">
          A safetensors file that PyTorch loads, with the categories as its class names.
        </Text>
        <Group grow mt="sm">
          <Select
            label={variantLabel}
            data={variants}
            value={variant}
            allowDeselect={false}
            onChange={(value) => setVariant(value ?? variant)}
          />
          <Select
            label="Run"
            data={buildRunOptions(runCount)}
            value={run}
            allowDeselect={false}
            onChange={(value) => setRun(value ?? run)}
          />
        </Group>
        <Group justify="end" mt="lg">
          <Button variant="default" onClick={close}>
            Cancel
          </Button>
          <Button onClick={() => runWithErrorNotice(save)}>Save as…</Button>
        </Group>
      </Modal>
    </>
  );
}
