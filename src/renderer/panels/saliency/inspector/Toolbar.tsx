import { Button, Checkbox, Group, Popover, Select, Stack } from '@mantine/core';
import { IconChevronDown } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { InspectorInfo } from '../../../api.ts';
import { buildRunOptions } from '../../../format.ts';
import { getReferenceNames, type InspectorSelection, type InspectorView } from './tile-set.ts';

interface Props {
  info: InspectorInfo;
  selection: InspectorSelection;
  onChange: (changes: Partial<InspectorSelection>) => void;
  children: ReactNode;
}

const WIDE_DROPDOWN = { width: 'max-content', position: 'bottom-start' } as const;

const listViewNames = (view: InspectorView): string[] => view.grid?.rows ?? getReferenceNames(view);

/** Selects the maps that are shown side by side. */
export function Toolbar({
  info: { views, runs },
  selection: { view, names, reference, run },
  onChange,
  children,
}: Props): ReactNode {
  const allNames = listViewNames(view);
  /** The names that both views have keep their visibility, and the others get the new view's default. */
  const selectView = (nextView: InspectorView): void => {
    const nextNames = listViewNames(nextView).filter((name) =>
      (allNames.includes(name) ? names : nextView.visibleTitles).includes(name),
    );
    onChange({ view: nextView, names: nextNames.length > 0 ? nextNames : nextView.visibleTitles });
  };
  const groups = [...Map.groupBy(views.entries(), ([, { group }]) => group)].map(([group, members]) => ({
    group,
    items: members.map(([value, { title }]) => ({ value, label: title })),
  }));
  return (
    <Group gap="xs">
      {views.length > 1 && (
        <Select<number>
          size="xs"
          w={200}
          aria-label="Side by side"
          comboboxProps={WIDE_DROPDOWN}
          data={groups}
          value={views.indexOf(view)}
          allowDeselect={false}
          onChange={(viewIndex) => selectView(views[viewIndex ?? 0])}
        />
      )}
      <Popover position="bottom-start" shadow="md" trapFocus>
        <Popover.Target>
          <Button size="xs" variant="default" fw={400} rightSection={<IconChevronDown size={14} />}>
            {view.grid ? 'Networks' : 'Maps'}: {names.length} of {allNames.length}
          </Button>
        </Popover.Target>
        <Popover.Dropdown mah="60vh" className="scrolls">
          <Checkbox.Group
            aria-label="Shown"
            value={names}
            onChange={(checkedNames) => checkedNames.length > 0 && onChange({ names: checkedNames })}
          >
            <Stack gap="xs">
              {allNames.map((name) => (
                <Checkbox key={name} value={name} label={name} />
              ))}
            </Stack>
          </Checkbox.Group>
        </Popover.Dropdown>
      </Popover>
      {runs > 1 && (
        <Select<number>
          size="xs"
          w={136}
          aria-label="Run"
          data={[{ value: 0, label: 'Mean of all runs' }, ...buildRunOptions(runs)]}
          value={run ?? 0}
          allowDeselect={false}
          onChange={(value) => onChange({ run: value || undefined })}
        />
      )}
      <Select
        size="xs"
        w={150}
        aria-label="Difference from"
        placeholder="Difference from…"
        comboboxProps={WIDE_DROPDOWN}
        clearable
        clearButtonProps={{ 'aria-label': 'Show no difference' }}
        data={getReferenceNames(view).map((value) => ({ value, label: `Minus ${value}` }))}
        value={reference}
        onChange={(value) => onChange({ reference: value })}
      />
      {children}
    </Group>
  );
}
