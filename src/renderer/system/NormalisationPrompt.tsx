import { Button, Group, Modal, Radio, Stack, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { parseNumberList } from '../../shared/format.ts';
import { type ApiError, api, type ResolvedWeights } from '../api.ts';
import { getFileName } from '../format.ts';

interface NormalisationRequest {
  /** A file path, or the name of installed weights. */
  name: string;
  weights: ResolvedWeights;
  /** Called with undefined if the user cancels. */
  resolve: (weights?: ResolvedWeights) => void;
}

const usePendingRequest = create<NormalisationRequest | null>(() => null);

/** The dialog appears above the Weights dialog and below the notifications. */
const Z_INDEX = 250;

const PRESETS = [
  { label: 'ImageNet’s, as torchvision uses', mean: '0.485, 0.456, 0.406', std: '0.229, 0.224, 0.225' },
  { label: 'Pixels from −1 to 1', mean: '0.5, 0.5, 0.5', std: '0.5, 0.5, 0.5' },
  { label: 'None: pixels from 0 to 1', mean: '0, 0, 0', std: '1, 1, 1' },
];

/**
 * Asks for the normalisation of weights that state none, and stores the answer. A stored answer is shown again only
 * with `reviewsAnswer`. Returns undefined if the user cancels.
 */
export async function promptForNormalisation(
  name: string,
  { reviewsAnswer = false } = {},
): Promise<ResolvedWeights | undefined> {
  const weights = await api.weights.resolve({ name });
  const { normalisationSource } = weights.configuration;
  if (normalisationSource === 'file' || (normalisationSource === 'user' && !reviewsAnswer)) return weights;
  usePendingRequest.getState()?.resolve();
  return new Promise((resolve) => usePendingRequest.setState({ name, weights, resolve }));
}

function NormalisationDialog({ name, weights, resolve }: NormalisationRequest): ReactNode {
  const { normalisation, normalisationSource, pytorch } = weights.configuration;
  const hasSuggestion = weights.hasConvention || normalisationSource === 'user';
  const [values, setValues] = useState({
    mean: hasSuggestion ? normalisation.mean.join(', ') : '',
    std: hasSuggestion ? normalisation.std.join(', ') : '',
  });
  const [error, setError] = useState<ApiError>();
  const [isSaving, setSaving] = useState(false);
  const closeDialog = (result?: ResolvedWeights): void => {
    usePendingRequest.setState(null);
    resolve(result);
  };
  const changeValues = (changes: Partial<typeof values>): void => {
    setValues({ ...values, ...changes });
    setError(undefined);
  };
  const saveNormalisation = (): void => {
    setSaving(true);
    api.weights
      .resolve({ name, normalisation: { mean: parseNumberList(values.mean), std: parseNumberList(values.std) } })
      .then(closeDialog, (failure: unknown) => setError(failure as ApiError))
      .finally(() => setSaving(false));
  };
  const isMeanError = error?.data?.invalidPath.includes('mean') ?? false;
  return (
    <Modal
      opened
      onClose={() => closeDialog()}
      title="Which input normalisation?"
      withCloseButton={false}
      closeOnClickOutside={false}
      zIndex={Z_INDEX}
      centered
    >
      <Stack
        component="form"
        gap="sm"
        onSubmit={(event) => {
          event.preventDefault();
          saveNormalisation();
        }}
      >
        <Text size="sm" className="message">
          {getFileName(name)} has the parameters of {pytorch}, but does not state how its training images were
          normalised. Look for Normalize(mean, std) in its training script. The answer is stored, and goes into the
          methods text.
        </Text>
        <Radio.Group
          aria-label="Common normalisations"
          value={PRESETS.find(({ mean, std }) => mean === values.mean && std === values.std)?.label ?? null}
        >
          <Stack gap={6}>
            {PRESETS.map(({ label, mean, std }) => (
              <Radio key={label} value={label} label={label} onClick={() => changeValues({ mean, std })} />
            ))}
          </Stack>
        </Radio.Group>
        <TextInput
          label="Mean"
          description="Red, green and blue, on the 0 to 1 scale"
          value={values.mean}
          error={isMeanError && error?.message}
          onChange={(event) => changeValues({ mean: event.target.value })}
        />
        <TextInput
          label="Standard deviation"
          value={values.std}
          error={!isMeanError && error?.message}
          onChange={(event) => changeValues({ std: event.target.value })}
        />
        <Group justify="end" mt="xs">
          <Button variant="default" onClick={() => closeDialog()}>
            Cancel
          </Button>
          <Button type="submit" loading={isSaving}>
            Use this normalisation
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

export function NormalisationPrompt(): ReactNode {
  const request = usePendingRequest();
  return request && <NormalisationDialog key={request.name} {...request} />;
}
