import { Badge, Button, Group, Paper, Stack, Text, UnstyledButton } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api, type Job, type StudyEntry } from '../../api.ts';
import { getRecipeView } from '../../recipes/registry.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { ExportNetwork } from './ExportNetwork.tsx';

function StateBadge({ colour, children }: { colour: string; children: string }): ReactNode {
  return (
    <Badge variant="dot" color={colour} tt="none" fw={500} size="lg" flex="none">
      {children}
    </Badge>
  );
}

export function StudyState({
  finished,
  outOfDate,
  hasEarlierMethods,
  isRunning,
}: Pick<StudyEntry, 'finished' | 'outOfDate' | 'hasEarlierMethods'> & { isRunning?: boolean }): ReactNode {
  if (isRunning) return <StateBadge colour="indigo">Running</StateBadge>;
  if (!finished) return <StateBadge colour="yellow">Not finished</StateBadge>;
  if (hasEarlierMethods) return <StateBadge colour="orange">Earlier method</StateBadge>;
  return outOfDate ? (
    <StateBadge colour="orange">Out of date</StateBadge>
  ) : (
    <StateBadge colour="teal">Finished</StateBadge>
  );
}

export function ActiveJob({ job: { id, title, state, stages } }: { job: Job }): ReactNode {
  return (
    <Paper withBorder p="sm">
      <Group justify="space-between">
        <Text fw={600} size="sm" className="fill" truncate>
          {title}
        </Text>
        <StateBadge colour={state === 'running' ? 'indigo' : 'gray'}>
          {state === 'running' ? 'Running' : 'Waiting'}
        </StateBadge>
        {state === 'queued' && (
          <Button size="xs" variant="default" onClick={() => runWithErrorNotice(() => api.jobs.cancel({ id }))}>
            Take off the queue
          </Button>
        )}
      </Group>
      <Group gap="xs" mt={stages.length > 0 ? 'xs' : 0} className="figures">
        {stages.map(({ name, done, total }) => (
          <Badge
            key={name}
            variant={done === total ? 'light' : 'default'}
            tt="none"
            fw={500}
            leftSection={done === total && <IconCheck size={12} />}
          >
            {name} {done}/{total}
          </Badge>
        ))}
      </Group>
    </Paper>
  );
}

export function SavedStudyRow({
  entry: { study, variants, finished, outOfDate, hasEarlierMethods },
  isSelected,
}: {
  entry: StudyEntry;
  isSelected: boolean;
}): ReactNode {
  const { chooseStudy, fillForm, readOnly } = useWorkspace();
  const view = getRecipeView(study.recipe);
  const trainedRuns = view.getTrainedRuns?.(study);
  return (
    <Group className="choice" aria-current={isSelected} px="sm" wrap="nowrap" gap="xs">
      <UnstyledButton className="fill" onClick={() => chooseStudy(study.name)}>
        <Stack gap={0}>
          <Text fw={600} size="sm" truncate>
            {study.name}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {view.formatSummary(study, variants)}
          </Text>
        </Stack>
      </UnstyledButton>
      <StudyState finished={finished} outOfDate={outOfDate} hasEarlierMethods={hasEarlierMethods} />
      {(!finished || outOfDate || hasEarlierMethods) && (
        <Button size="xs" disabled={readOnly} onClick={() => runWithErrorNotice(() => api.studies.run(study))}>
          {finished ? 'Bring up to date' : 'Resume'}
        </Button>
      )}
      {finished && trainedRuns && variants.length > 0 && (
        <ExportNetwork studyName={study.name} variants={variants} {...trainedRuns} />
      )}
      <Button size="xs" variant="default" onClick={() => fillForm(study)}>
        Copy to form
      </Button>
    </Group>
  );
}
