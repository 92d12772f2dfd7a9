import { Button, Center, Group, SimpleGrid, Stack, Text, ThemeIcon, Title, UnstyledButton } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { IconBook, IconEye, IconFilePlus, IconFolderOpen, IconPlayerPlay, type Icon } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api } from './api.ts';
import { WeightsButton } from './system/WeightsManager.tsx';
import { getFileName } from './format.ts';
import { dispatchCommand } from './state/commands.ts';
import { runWithErrorNotice } from './state/notices.ts';
import { openProject } from './state/projects.ts';
import { loadRecentProjects } from './state/recent-projects.ts';

function StartOption({
  icon: OptionIcon,
  title,
  text,
  action,
}: {
  icon: Icon;
  title: string;
  text: string;
  action: () => void;
}): ReactNode {
  return (
    <UnstyledButton className="choice card" p="lg" onClick={action}>
      <Stack gap={6} h="100%">
        <ThemeIcon variant="light" size={40}>
          <OptionIcon size={22} />
        </ThemeIcon>
        <Text fw={600}>{title}</Text>
        <Text size="sm" c="dimmed">
          {text}
        </Text>
      </Stack>
    </UnstyledButton>
  );
}

export function StartScreen({ getDemoPath }: { getDemoPath: () => Promise<string> }): ReactNode {
  useDocumentTitle('Likeness');
  const recentPaths = loadRecentProjects();
  const createDemoProject = async (): Promise<void> => {
    await openProject(await getDemoPath(), 'create');
    await api.project.createDemo();
  };
  return (
    <Center component="main" h="100%" bg="var(--sunken)" className="scrolls">
      <Stack w={780} gap="xl">
        <Group>
          <ThemeIcon size={60} radius="lg">
            <IconEye size={38} />
          </ThemeIcon>
          <div className="fill">
            <Title>Likeness</Title>
            <Text c="dimmed">Does a neural network look where people look, and can it be trained to?</Text>
          </div>
          <Button
            variant="default"
            leftSection={<IconBook size={16} />}
            onClick={() => dispatchCommand('manual', 'getting-started#tutorial')}
          >
            Tutorial
          </Button>
          <WeightsButton />
        </Group>
        <SimpleGrid cols={3}>
          <StartOption
            icon={IconFilePlus}
            title="New project"
            text="Start from your own images and eye-tracker files."
            action={() => dispatchCommand('new')}
          />
          <StartOption
            icon={IconFolderOpen}
            title="Open a project"
            text="One file holds the images, the gaze and the results."
            action={() => dispatchCommand('open')}
          />
          <StartOption
            icon={IconPlayerPlay}
            title="Try the demo"
            text="A whole study on simulated data, in under a minute, offline."
            action={() => runWithErrorNotice(createDemoProject)}
          />
        </SimpleGrid>
        {recentPaths.length > 0 && (
          <Stack gap={2} component="section" aria-label="Recent projects">
            <Title order={2} size="h6" mb={4}>
              Recent projects
            </Title>
            {recentPaths.map((path) => (
              <UnstyledButton
                key={path}
                className="choice"
                onClick={() => runWithErrorNotice(() => openProject(path, 'write'))}
              >
                <Group wrap="nowrap" justify="space-between">
                  <Text size="sm" fw={500} flex="none" maw="50%" truncate>
                    {getFileName(path).replace(/\.likeness$/, '')}
                  </Text>
                  <Text size="xs" c="dimmed" truncate>
                    {path}
                  </Text>
                </Group>
              </UnstyledButton>
            ))}
          </Stack>
        )}
      </Stack>
    </Center>
  );
}
