import { ActionIcon, Popover, Text } from '@mantine/core';
import { IconHelpCircle } from '@tabler/icons-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';

const Page = lazy(() => import('../help/Page.tsx'));

interface Props {
  /** The topic, which completes the button's label "Explain …". */
  of: string;
  /** The ids of headings on the manual's methods page. */
  sections: string[];
  /** Context-specific text that precedes the sections. */
  first?: string;
}

export function Explanation({ of, sections, first }: Props): ReactNode {
  const [opened, setOpened] = useState(false);
  return (
    <Popover opened={opened} onChange={setOpened} position="bottom-end" shadow="md" width={480} trapFocus returnFocus>
      <Popover.Target>
        <ActionIcon
          variant="subtle"
          color="gray"
          c="dimmed"
          flex="none"
          aria-label={`Explain ${of}`}
          title={`Explain ${of}`}
          onClick={() => setOpened(!opened)}
        >
          <IconHelpCircle size={20} stroke={1.6} />
        </ActionIcon>
      </Popover.Target>
      <Popover.Dropdown p={0}>
        <div
          className="scrolls"
          style={{ maxHeight: '62vh', padding: '12px 16px' }}
          tabIndex={0}
          role="note"
          data-autofocus
        >
          {first && (
            <Text size="sm" mb="sm">
              {first}
            </Text>
          )}
          <Suspense>
            <Page page="methods" sections={sections} onLeave={() => setOpened(false)} />
          </Suspense>
        </div>
      </Popover.Dropdown>
    </Popover>
  );
}
