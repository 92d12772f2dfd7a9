import { Button, Center, Loader, Stack, Text, ThemeIcon, Title } from '@mantine/core';
import { IconEye, IconPhoto, type Icon } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { isJobActive, useJobs } from '../state/live.ts';
import { useWorkspace } from '../state/workspace.ts';

interface Props {
  icon: Icon;
  title: string;
  children: ReactNode;
  button: string;
  onClick: () => void;
  /** A secondary action. */
  other?: ReactNode;
}

/** The empty state of a panel, which says why the panel is empty and offers the next action. */
export function NextStep({ icon: StepIcon, title, children, button, onClick, other }: Props): ReactNode {
  const activeJob = useJobs().find(isJobActive);
  return (
    <Center className="fill">
      <Stack align="center" maw={500} gap="sm" ta="center">
        <ThemeIcon variant="light" size={64} radius="xl">
          {activeJob ? <Loader /> : <StepIcon size={34} stroke={1.5} />}
        </ThemeIcon>
        <Title order={2} size="h4">
          {activeJob ? `${activeJob.title} is in progress` : title}
        </Title>
        <Text c="dimmed" size="sm">
          {children}
        </Text>
        <Button mt="xs" variant={activeJob ? 'default' : 'filled'} onClick={onClick}>
          {button}
        </Button>
        {other}
      </Stack>
    </Center>
  );
}

export function NeedsImages({ other }: Pick<Props, 'other'>): ReactNode {
  const { goTo } = useWorkspace();
  return (
    <NextStep
      icon={IconPhoto}
      title="Start with the images"
      button="Go to Stimuli"
      onClick={() => goTo('Stimuli')}
      other={other}
    >
      Import the images that participants saw. Gaze data and networks both require them.
    </NextStep>
  );
}

export function NeedsGaze(): ReactNode {
  const { goTo } = useWorkspace();
  return (
    <NextStep icon={IconEye} title="No image has gaze yet" button="Go to Gaze" onClick={() => goTo('Gaze')}>
      The manipulations are based on participants’ gaze, so import the gaze data first.
    </NextStep>
  );
}
