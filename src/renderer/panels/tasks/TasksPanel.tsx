import { Button, Center, Group, Menu, Select, SimpleGrid, Stack, Text, Title, UnstyledButton } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, queries, type TaskDesign } from '../../api.ts';
import { NeedsImages } from '../../components/NextStep.tsx';
import { Panel } from '../../components/Panel.tsx';
import { PanelTabs } from '../../components/PanelTabs.tsx';
import { Pending } from '../../components/Pending.tsx';
import { usePersistentState } from '../../components/use-persistent-state.ts';
import { formatCount } from '../../../shared/format.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { TaskDesigner } from './Designer.tsx';
import { SessionList } from './Sessions.tsx';

const PARADIGMS: Record<TaskDesign['paradigm'], { title: string; description: string }> = {
  categorisation: {
    title: 'Categorisation',
    description:
      'An image appears beside a cross, for long or briefly and masked. Participants choose its category from a ring.',
  },
  'forced-choice': {
    title: 'Forced choice',
    description:
      'Each level of a continuum is shown many times. Participants press one of two keys, which gives their psychometric curve.',
  },
};
const paradigms = Object.keys(PARADIGMS) as TaskDesign['paradigm'][];

export function TasksPanel(): ReactNode {
  const { images, readOnly, benchmark, overview } = useWorkspace();
  const { data: tasks, error } = useQuery(queries.tasks.list.queryOptions());
  const [selectedName, setSelectedName] = useState<string | null>(null);
  const [selectedView, setView] = useState<string | null>(null);
  /** The design of a task that has not been saved to the project yet. */
  const [draft, setDraft] = usePersistentState<{ design: TaskDesign; taskCount: number } | null>(
    `new task of ${overview.path}`,
    null,
  );
  if (!tasks) return <Pending error={error} />;

  // A crash can restore a draft that has been saved since. It must not hide that task's sessions.
  const newDesign = draft?.taskCount === tasks.length ? draft.design : null;
  const setNewDesign = (design: TaskDesign | null): void => setDraft(design && { design, taskCount: tasks.length });

  const task = newDesign
    ? { design: newDesign, sessionCount: 0 }
    : (tasks.find(({ design }) => design.name === selectedName) ?? tasks.at(0));
  const view = newDesign ? 'Design' : (selectedView ?? 'Sessions');
  const startNewDesign = (design: TaskDesign): void => {
    const names = tasks.map((savedTask) => savedTask.design.name.toLowerCase());
    const baseName = design.name.replace(/ \d+$/, '');
    let name = baseName;
    for (let suffix = 2; names.includes(name.toLowerCase()); suffix++) name = `${baseName} ${suffix}`;
    setNewDesign({ ...design, name });
  };
  const createTask = (paradigm: TaskDesign['paradigm']): void =>
    runWithErrorNotice(async () => {
      // Participants must see the same occlusion boxes and noise as the networks.
      const { boxes, seed, continuum } = benchmark;
      const benchmarkSettings = paradigm === 'forced-choice' && { boxes, seed, continuum };
      startNewDesign({
        ...(await api.tasks.getDefaultDesign({ paradigm })),
        ...benchmarkSettings,
        screen: tasks.at(0)?.design.screen ?? {},
        name: PARADIGMS[paradigm].title,
      });
    });
  const leaveDesigner = (name: string | null): void => {
    setNewDesign(null);
    setView('Sessions');
    if (name !== null) setSelectedName(name);
  };

  const actions = task && (
    <>
      {tasks.length > 1 && !newDesign && (
        <Select
          aria-label="Task"
          w={220}
          data={tasks.map(({ design }) => design.name)}
          value={task.design.name}
          allowDeselect={false}
          onChange={setSelectedName}
        />
      )}
      <Menu position="bottom-end">
        <Menu.Target>
          <Button variant="default" leftSection={<IconPlus size={16} />} disabled={readOnly || newDesign !== null}>
            New task
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {paradigms.map((paradigm) => (
            <Menu.Item key={paradigm} onClick={() => createTask(paradigm)}>
              {PARADIGMS[paradigm].title}
            </Menu.Item>
          ))}
          <Menu.Item onClick={() => startNewDesign(task.design)}>A copy of this one</Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </>
  );
  const lead =
    task && !newDesign
      ? `${task.design.name}: ${formatCount(task.sessionCount, 'participant')}.`
      : 'Collect participants’ responses here, or export the task to the eye tracker.';

  return (
    <Panel title="Tasks" lead={lead} actions={actions}>
      {task ? (
        <PanelTabs
          chosen={view}
          onChoose={setView}
          tabs={{
            ...(!newDesign && { Sessions: <SessionList design={task.design} /> }),
            Design: (
              <TaskDesigner
                key={JSON.stringify(task.design)}
                saved={task.design}
                isNew={newDesign !== null}
                isFixed={task.sessionCount > 0}
                onCopy={() => startNewDesign(task.design)}
                onLeave={leaveDesigner}
              />
            ),
          }}
        />
      ) : images.length === 0 ? (
        <NeedsImages />
      ) : (
        <Center className="fill">
          <Stack maw={680} ta="center">
            <Title order={2} size="h4">
              What shall people do?
            </Title>
            <SimpleGrid cols={2}>
              {paradigms.map((paradigm) => (
                <UnstyledButton
                  key={paradigm}
                  className="choice card"
                  p="lg"
                  disabled={readOnly}
                  onClick={() => createTask(paradigm)}
                >
                  <Group gap={6}>
                    <Text fw={600}>{PARADIGMS[paradigm].title}</Text>
                    <Text size="sm" c="dimmed">
                      {PARADIGMS[paradigm].description}
                    </Text>
                  </Group>
                </UnstyledButton>
              ))}
            </SimpleGrid>
            <Text size="sm" c="dimmed">
              If you have your data already, continue to Gaze and import them.
            </Text>
          </Stack>
        </Center>
      )}
    </Panel>
  );
}
