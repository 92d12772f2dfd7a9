import { Anchor, Typography } from '@mantine/core';
import { Children, isValidElement, type ReactNode } from 'react';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { dispatchCommand } from '../state/commands.ts';
import { formatAnchor, getSectionSummary, MANUAL_IMAGE_URLS, MANUAL_PAGES } from './pages.ts';

const getText = (node: ReactNode): string =>
  Children.toArray(node)
    .map((child) =>
      isValidElement<{ children?: ReactNode }>(child)
        ? getText(child.props.children)
        : typeof child === 'string'
          ? child
          : '',
    )
    .join('');

/** Renders a page of the manual, or only the summaries of the level-2 sections whose anchors are in `sections`. */
export default function Page({
  page,
  sections,
  onLeave,
}: {
  page: string;
  sections?: string[];
  onLeave?: () => void;
}): ReactNode {
  const components: Components = {
    h2: ({ children }) => <h2 id={sections ? undefined : formatAnchor(getText(children))}>{children}</h2>,
    h3: ({ children }) => <h3 id={formatAnchor(getText(children))}>{children}</h3>,
    img: ({ src, alt }) => <img src={MANUAL_IMAGE_URLS.get(String(src))} alt={alt} />,
    pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
    a({ href = '', children }) {
      const [file, anchor = ''] = href.split('#');
      const targetPage = file === '' ? page : file.replace(/\.md$/, '');
      const followLink = (): void => {
        onLeave?.();
        dispatchCommand('manual', `${targetPage}#${anchor}`);
      };
      return MANUAL_PAGES.has(targetPage) ? (
        <Anchor component="button" inherit underline="always" ta="left" onClick={followLink}>
          {children}
        </Anchor>
      ) : (
        children
      );
    },
  };
  return (
    <Typography className={sections ? 'manual brief' : 'manual'}>
      <Markdown remarkPlugins={[remarkGfm]} components={components}>
        {sections ? sections.map((anchor) => getSectionSummary(page, anchor)).join('\n') : MANUAL_PAGES.get(page)}
      </Markdown>
    </Typography>
  );
}
