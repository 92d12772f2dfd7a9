import { Flex, Modal, NavLink, Stack } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import readme from '../../../README.md?raw';
import { dispatchCommand } from '../state/commands.ts';
import Page from './Page.tsx';

/** The README's table gives the pages and their order. */
const CONTENTS = [...readme.matchAll(/^\| \[(.+?)\]\(docs\/([\w-]+)\.md\)/gm)].map(([, title, page]) => ({
  title,
  page,
}));

/** `address` is the name of a page with an optional anchor, as in "user-guide#keyboard-shortcuts". */
export default function Manual({ address, onClose }: { address: string; onClose: () => void }): ReactNode {
  const [page, anchor = ''] = address.split('#');
  const articleRef = useRef<HTMLElement>(null);
  useEffect(() => {
    const frame = requestAnimationFrame(() =>
      (document.getElementById(anchor) ?? articleRef.current?.firstElementChild)?.scrollIntoView(),
    );
    return () => cancelAnimationFrame(frame);
  }, [page, anchor]);
  return (
    <Modal opened onClose={onClose} title="Manual" size={1120} yOffset="3dvh" zIndex={400}>
      <Flex h="calc(94dvh - 80px)" gap="lg">
        <Stack component="nav" aria-label="Pages" w={200} flex="none" gap={0} className="scrolls">
          {CONTENTS.map(({ title, page: pageName }) => (
            <NavLink
              key={pageName}
              component="button"
              py={3}
              bdrs="sm"
              flex="none"
              label={title}
              active={pageName === page}
              onClick={() => dispatchCommand('manual', pageName)}
            />
          ))}
        </Stack>
        <article ref={articleRef} className="fill scrolls" tabIndex={0} aria-label="The page" data-autofocus>
          <Page page={page} />
        </article>
      </Flex>
    </Modal>
  );
}
