import {
  Alert,
  Button,
  Checkbox,
  Divider,
  Flex,
  Group,
  MultiSelect,
  SegmentedControl,
  Select,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
} from '@mantine/core';
import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type FaceRequest } from '../../../api.ts';
import { NumberField } from '../../../components/NumberField.tsx';
import { buildSelectOptions } from '../../../format.ts';
import { runWithErrorNotice } from '../../../state/notices.ts';
import { useWorkspace } from '../../../state/workspace.ts';
import { ContinuumList } from './Continua.tsx';
import { FaceChoice } from './FaceChoice.tsx';

const KINDS = {
  morph: {
    label: 'Morph',
    name: 'morph',
    lead: 'A continuum from one face to another. Several faces at an end are averaged first.',
  },
  average: { label: 'Average', name: 'average', lead: 'One face with the mean shape and colour of many.' },
  prepare: { label: 'Prepare', name: 'prepared', lead: 'Each image aligned, masked and matched to the others.' },
};
const MASK_OPTIONS = { oval: 'An oval', outline: 'The face’s outline', none: 'None' };
const VARYING_OPTIONS = { both: 'Shape and colour', shape: 'Shape alone', colour: 'Colour alone' };
const MATCH_OPTIONS = {
  luminance: 'Mean and SD',
  histogram: 'Histogram',
  frequencies: 'Spatial frequencies',
  spectrum: 'Whole spectrum',
};

type Settings = Required<Omit<FaceRequest, 'choices'>>;

const DEFAULT_SETTINGS: Settings = {
  kind: 'morph',
  align: true,
  width: 562,
  height: 762,
  mask: 'oval',
  match: ['luminance'],
  within: null,
  levels: 21,
  varies: 'both',
};

export function FaceGenerator(): ReactNode {
  const { images, readOnly } = useWorkspace();
  const [settings, setSettings] = useState(DEFAULT_SETTINGS);
  const [[from, to], setEndpoints] = useState<string[][]>([[], []]);
  const [typedName, setName] = useState('');
  const changeSettings = (changes: Partial<Settings>): void => setSettings({ ...settings, ...changes });
  const { kind, align, mask } = settings;
  const regions = [...new Set(images.flatMap((image) => image.regions))];
  const canUseRegion = kind === 'prepare' && !align && mask === 'none' && regions.length > 0;
  const choices = (kind === 'morph' ? [from, to] : [from]).map((terms) => terms.join());
  const request = choices.every(Boolean)
    ? { ...settings, within: canUseRegion ? settings.within : null, choices }
    : null;
  const validation = useQuery(
    queries.faces.check.queryOptions({ input: request ?? skipToken, placeholderData: keepPreviousData }),
  );
  const sets = new Set(images.map(({ set }) => set));
  let defaultSetName = KINDS[kind].name;
  for (let suffix = 2; sets.has(defaultSetName); suffix++) defaultSetName = `${KINDS[kind].name} ${suffix}`;
  const generateImages = async (): Promise<void> => {
    if (request) await api.faces.make({ ...request, set: typedName.trim() || defaultSetName });
    setName('');
  };
  const selectProps = { allowDeselect: false };
  return (
    <Flex className="fill" gap="lg">
      <Stack w={350} flex="none" gap="sm">
        <Stack className="scrolls" gap="sm">
          <SegmentedControl
            flex="none"
            aria-label="What to make"
            data={(Object.keys(KINDS) as Settings['kind'][]).map((value) => ({ value, label: KINDS[value].label }))}
            value={kind}
            onChange={(value) => changeSettings({ kind: value })}
          />
          <Text size="xs" c="dimmed">
            {KINDS[kind].lead}
          </Text>
          <FaceChoice
            label={kind === 'morph' ? 'From' : 'Images'}
            terms={from}
            onChange={(terms) => setEndpoints([terms, to])}
          />
          {kind === 'morph' && <FaceChoice label="To" terms={to} onChange={(terms) => setEndpoints([from, terms])} />}
          <SimpleGrid cols={2} verticalSpacing="xs">
            {kind === 'morph' && (
              <>
                <NumberField
                  label="Levels"
                  value={settings.levels}
                  rule={['faces', 'levels']}
                  onChange={(levels = NaN) => changeSettings({ levels })}
                />
                <Select
                  {...selectProps}
                  label="What varies"
                  data={buildSelectOptions(VARYING_OPTIONS)}
                  value={settings.varies}
                  onChange={(varies) => varies && changeSettings({ varies })}
                />
              </>
            )}
            <Select
              {...selectProps}
              label="Mask"
              data={buildSelectOptions(MASK_OPTIONS)}
              value={mask}
              onChange={(value) => value && changeSettings({ mask: value })}
            />
            <TextInput
              label="New set"
              placeholder={defaultSetName}
              value={typedName}
              onChange={(event) => setName(event.target.value)}
            />
          </SimpleGrid>
          {kind !== 'average' && (
            <MultiSelect
              label="Match, as SHINE does"
              placeholder={settings.match.length > 0 ? '' : 'Nothing'}
              data={buildSelectOptions(MATCH_OPTIONS)}
              value={settings.match}
              onChange={(match) => changeSettings({ match })}
            />
          )}
          <Group gap="xs" wrap="nowrap" mih={30}>
            <Checkbox
              label="Align by the eyes"
              mr="auto"
              checked={align}
              onChange={(event) => changeSettings({ align: event.target.checked })}
            />
            {align && (
              <>
                <NumberField
                  size="xs"
                  w={60}
                  aria-label="Width"
                  value={settings.width}
                  rule={['faces', 'width']}
                  onChange={(width = NaN) => changeSettings({ width })}
                />
                <Text size="sm">×</Text>
                <NumberField
                  size="xs"
                  w={60}
                  aria-label="Height"
                  value={settings.height}
                  rule={['faces', 'height']}
                  onChange={(height = NaN) => changeSettings({ height })}
                />
              </>
            )}
          </Group>
          {canUseRegion && (
            <Select
              label="Match within"
              placeholder="The whole image"
              data={regions}
              value={settings.within}
              onChange={(within) => changeSettings({ within })}
            />
          )}
        </Stack>
        {request && validation.error && (
          <Alert color="red" p="xs" flex="none" className="message">
            {validation.error.message}
          </Alert>
        )}
        <Button
          flex="none"
          disabled={readOnly || !request || !validation.isSuccess}
          onClick={() => runWithErrorNotice(generateImages)}
        >
          {kind === 'morph' ? 'Make the continuum' : kind === 'average' ? 'Make the average' : 'Prepare the images'}
        </Button>
      </Stack>
      <Divider orientation="vertical" />
      <ContinuumList />
    </Flex>
  );
}
