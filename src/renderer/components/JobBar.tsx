import { Button, Divider, Group, Progress, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { formatDuration, formatPercent } from '../format.ts';
import { useJobs, estimateRemainingSeconds } from '../state/live.ts';
import { runWithErrorNotice } from '../state/notices.ts';

function formatRemainingTime(id: string, fraction: number): string {
  const seconds = estimateRemainingSeconds(id, fraction);
  return seconds === null ? '' : `About ${formatDuration(seconds)} left`;
}

/** Shows every running job below the open panel. */
export function JobBar(): ReactNode {
  const runningJobs = useJobs().filter(({ state }) => state === 'running');
  return runningJobs.map(({ id, title, activity, fraction }) => (
    <section key={id} aria-label={title}>
      <Divider />
      <Group px="lg" py="xs" wrap="nowrap" bg="var(--sunken)">
        <Text size="sm" w={360} truncate>
          <b>{title}</b>
          {activity && ` · ${activity}`}
        </Text>
        <Progress className="fill" value={100 * fraction} aria-label={title} />
        <Text size="sm" w={40} ta="right" className="figures">
          {formatPercent(fraction)}
        </Text>
        <Text size="sm" c="dimmed" w={170} truncate>
          {formatRemainingTime(id, fraction)}
        </Text>
        <Button size="compact-sm" variant="default" onClick={() => runWithErrorNotice(() => api.jobs.cancel({ id }))}>
          Cancel
        </Button>
      </Group>
    </section>
  ));
}
