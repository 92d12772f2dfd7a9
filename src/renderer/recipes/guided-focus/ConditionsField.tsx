import { Checkbox, Group, Stack, Switch } from '@mantine/core';
import type { ReactNode } from 'react';
import type { ConditionChoice } from '../../api.ts';
import { useWorkspace } from '../../state/workspace.ts';

/** One switch enables the control conditions of all the checked conditions. */
export function ConditionsField({ conditions }: { conditions: ConditionChoice[] }): ReactNode {
  const { draft, changeDraft } = useWorkspace();
  const hasControls = conditions.some(({ name, controlFor }) => controlFor && draft.conditions.includes(name));
  const setConditions = (checkedNames: string[], withControls: boolean): void =>
    changeDraft({
      conditions: conditions.flatMap(({ name, controlFor }) =>
        (controlFor ? withControls && checkedNames.includes(controlFor) : checkedNames.includes(name)) ? name : [],
      ),
    });
  const isBeyondPaper = hasControls || draft.conditions.includes('gaze-supervised');
  return (
    <Stack gap="sm">
      <Checkbox.Group
        label="Conditions"
        value={draft.conditions}
        onChange={(checkedNames) => setConditions(checkedNames, hasControls)}
      >
        <Group mt={4} gap={10}>
          {conditions.map(
            ({ name, title, description, controlFor }) =>
              !controlFor && (
                <Checkbox
                  key={name}
                  value={name}
                  label={name}
                  title={`${title}. ${description}`}
                  styles={{ label: { paddingLeft: 6 } }}
                />
              ),
          )}
        </Group>
      </Checkbox.Group>
      <Switch
        label="Controls"
        description="Shows whether it was the gaze that mattered."
        checked={hasControls}
        disabled={
          !conditions.some(({ controlFor }) => controlFor && draft.conditions.includes(controlFor)) && !hasControls
        }
        onChange={(event) => setConditions(draft.conditions, event.target.checked)}
      />
      <Switch
        label="All metrics and checks"
        checked={draft.protocol !== null || (draft.metrics ?? isBeyondPaper)}
        disabled={draft.protocol !== null}
        onChange={(event) =>
          changeDraft({ metrics: event.target.checked === isBeyondPaper ? null : event.target.checked })
        }
      />
    </Stack>
  );
}
