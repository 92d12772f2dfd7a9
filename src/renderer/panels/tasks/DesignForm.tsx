import { Anchor, Checkbox, Select, Stack, TagsInput, Text, Textarea, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, queries, type TaskDesign, type TaskScript } from '../../api.ts';
import { NumberField } from '../../components/NumberField.tsx';
import { buildSelectOptions } from '../../format.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { MoreSettingsToggle, OptionSection } from '../training/fields.tsx';
import { ResponseFields, BlockFields, type DesignFormProps } from './design-fields.tsx';

interface Props extends DesignFormProps {
  choices: TaskScript['choices'];
  /** The set or continuum that the task uses if none is selected. */
  defaultSource: string | null;
}

type OptionOfType<Kind> = { [Key in keyof TaskDesign]: TaskDesign[Key] extends Kind ? Key : never }[keyof TaskDesign];

/** Spotlight images depend on gaze, which changes as recordings arrive, so a task presents a set that is generated once. */
function SpotlightSets({ set }: { set: string | null }): ReactNode {
  const { images, draft } = useWorkspace();
  const sourceSet = images.find((image) => image.participantCount > 0 && image.set === (set ?? image.set))?.set;
  if (sourceSet === undefined) return null;
  const renderLink = (condition: 'HS' | 'AS', title: string): ReactNode => (
    <Anchor
      component="button"
      inherit
      underline="always"
      onClick={() => runWithErrorNotice(() => api.tasks.makeSpotlightSet({ ...draft, set: sourceSet, condition }))}
    >
      {title}
    </Anchor>
  );
  return (
    <Text size="xs" c="dimmed">
      Make a set of {renderLink('HS', 'Human-Spotlight')} or {renderLink('AS', 'Anti-Spotlight')} images to show.
    </Text>
  );
}

export function DesignForm({ design, onChange, choices, defaultSource }: Props): ReactNode {
  const { images, benchmark } = useWorkspace();
  const { data: continua = [] } = useQuery(queries.faces.continua.queryOptions());
  const { data: benchmarkConditions = [] } = useQuery(
    queries.conditions.describe.queryOptions({ input: { conditions: benchmark.conditions } }),
  );
  const sets = [...new Set(images.map(({ set }) => set))];
  const isCategorisation = design.paradigm === 'categorisation';

  /** If `placeholder` is given, the field may be left empty, which sets `option` to null. */
  const renderNumberField = (option: OptionOfType<number | null>, label: string, placeholder?: string): ReactNode => (
    <NumberField
      label={label}
      placeholder={placeholder}
      rule={['task', option]}
      value={design[option] ?? undefined}
      onChange={(value) => onChange({ [option]: value ?? (placeholder ? null : NaN) })}
    />
  );
  const renderCheckbox = (option: OptionOfType<boolean>, label: string): ReactNode => (
    <Checkbox
      label={label}
      checked={design[option]}
      onChange={(event) => onChange({ [option]: event.target.checked })}
    />
  );
  const renderTextArea = (option: 'instructions' | 'breakText' | 'endText', label: string): ReactNode => (
    <Textarea
      label={label}
      autosize
      value={design[option]}
      onChange={(event) => onChange({ [option]: event.target.value })}
    />
  );
  const renderSourceSelect = (
    option: 'set' | 'continuum' | 'practiceSet' | 'iconSet',
    label: string,
    placeholder: string,
    data = sets,
  ): ReactNode => (
    <Select
      label={label}
      placeholder={placeholder}
      data={data}
      clearable
      clearButtonProps={{ 'aria-label': `Clear ${label}` }}
      value={design[option]}
      onChange={(value) => onChange({ [option]: value })}
    />
  );

  return (
    <Stack gap="sm">
      <TextInput label="Task name" value={design.name} onChange={(event) => onChange({ name: event.target.value })} />
      {isCategorisation
        ? renderSourceSelect('set', 'Images', defaultSource ?? 'Choose a set')
        : renderSourceSelect(
            'continuum',
            'Continuum',
            defaultSource ?? 'Choose a continuum',
            continua.map(({ name }) => name),
          )}
      {isCategorisation && <SpotlightSets set={design.set} />}
      <TagsInput
        label="Conditions"
        description="As the networks are tested in, such as grey+cover-eyes or blur-4. “colour” is the image as it is."
        data={benchmarkConditions.map(({ name }) => name)}
        value={design.conditions}
        onChange={(conditions) => onChange({ conditions, boxes: benchmark.boxes })}
      />
      <BlockFields design={design} onChange={onChange} />
      <OptionSection title="Each trial">
        {renderNumberField('crossMs', 'Cross (ms)')}
        {renderNumberField('answerMs', 'Time to answer (ms)', 'No limit')}
        {renderNumberField('imageDegrees', 'Image width (°)', 'Its own pixels')}
        {renderNumberField('eccentricity', 'Left or right by (°)')}
        {renderNumberField('blankMs', 'Blank after it (ms)')}
        {renderNumberField('repeats', isCategorisation ? 'Times each image' : 'Times each level')}
      </OptionSection>
      {renderCheckbox('square', 'Show only the central square')}
      <OptionSection title="Practice and breaks">
        {renderNumberField('practiceTrials', 'Practice trials')}
        {renderNumberField('breakEvery', 'Trials between breaks', 'A whole block')}
      </OptionSection>
      {isCategorisation && renderSourceSelect('practiceSet', 'Practice images', 'Set aside from the task’s own')}
      {isCategorisation && renderCheckbox('feedback', 'Show the right answer in practice')}
      <OptionSection title="Answers">
        {isCategorisation && (
          <Select
            label="Given by"
            data={buildSelectOptions({ mouse: 'Mouse', keys: 'Keys' })}
            value={design.answerBy}
            allowDeselect={false}
            onChange={(answerBy) => answerBy && onChange({ answerBy })}
          />
        )}
        {isCategorisation && renderSourceSelect('iconSet', 'Icons', 'None: labels')}
      </OptionSection>
      <ResponseFields design={design} onChange={onChange} choices={choices} />
      {renderTextArea('instructions', 'Instructions')}
      <MoreSettingsToggle>
        <Stack gap="sm">
          {renderTextArea('breakText', 'In a break')}
          {renderTextArea('endText', 'At the end')}
          <OptionSection title="Screen and order">
            {renderNumberField('ringDegrees', 'Ring of answers (°)')}
            {renderNumberField('background', 'Background grey')}
            {renderNumberField('seed', 'Seed')}
          </OptionSection>
          {renderCheckbox('rotateBlocks', 'Vary the order of the blocks between participants')}
          {renderCheckbox('photodiode', 'Light a corner for a photodiode')}
        </Stack>
      </MoreSettingsToggle>
    </Stack>
  );
}
