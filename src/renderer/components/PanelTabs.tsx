import { Flex, Tabs } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  /** The content of each tab, by title. */
  tabs: Record<string, ReactNode>;
  chosen: string;
  onChoose: (title: string) => void;
  /** They are rendered beside the tab titles. */
  children?: ReactNode;
}

/** Tabs that fill a panel. Only the selected tab is rendered. */
export function PanelTabs({ tabs, chosen, onChoose, children }: Props): ReactNode {
  const titles = Object.keys(tabs);
  // A tab's value becomes part of an id, which may have no spaces.
  const value = String(titles.indexOf(chosen));
  return (
    <Tabs
      value={value}
      onChange={(index) => onChoose(titles[Number(index)])}
      className="fill"
      display="flex"
      mt={-8}
      style={{ flexDirection: 'column' }}
    >
      <Flex mb="md">
        <Tabs.List className="fill">
          {titles.map((title, index) => (
            <Tabs.Tab key={title} value={String(index)}>
              {title}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {children}
      </Flex>
      <Tabs.Panel key={value} value={value} className="fill" display="flex">
        {tabs[chosen]}
      </Tabs.Panel>
    </Tabs>
  );
}
