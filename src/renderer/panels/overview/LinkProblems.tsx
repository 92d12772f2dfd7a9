import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { useCounter, useWindowEvent } from '@mantine/hooks';
import { useEffect, useState, type ReactNode } from 'react';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { api } from '../../api.ts';
import { Confirm } from '../../components/Confirm.tsx';
import { chooseDirectoryAndRun } from '../../components/choose-directory.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';

type LinkProblemReport = Awaited<ReturnType<typeof api.stimuli.files.findLinkProblems>>;

const NO_PROBLEMS: LinkProblemReport = { missing: [], changed: [] };

/**
 * Returns null until the first check ends. This is not a query, because refreshing the window waits for every query,
 * and the check may read thousands of files.
 */
export function useLinkProblems(): LinkProblemReport | null {
  const { images } = useWorkspace();
  const [problems, setProblems] = useState<LinkProblemReport | null>(null);
  // Other programs can move and edit the files, so they are checked again whenever the window regains focus.
  const [focusCount, { increment }] = useCounter();
  useWindowEvent('focus', increment);
  const hasLinks = images.some(({ link }) => link !== null);
  useEffect(() => {
    if (!hasLinks) return undefined;
    const controller = new AbortController();
    runWithErrorNotice(() =>
      api.stimuli.files
        .findLinkProblems(undefined, { signal: controller.signal })
        .then(setProblems, (error: unknown) => {
          if (!controller.signal.aborted) throw error;
        }),
    );
    return () => controller.abort();
  }, [hasLinks, images, focusCount]);
  return hasLinks ? problems : NO_PROBLEMS;
}

export function LinkProblems({ missing, changed }: LinkProblemReport): ReactNode {
  const { readOnly } = useWorkspace();
  if (missing.length + changed.length === 0) return null;
  const locateImages = (): void =>
    chooseDirectoryAndRun('Choose the folder with the original images', (directory) =>
      api.stimuli.files.relink({ directory }),
    );
  return (
    <Alert color="yellow" flex="none">
      <Stack gap="xs">
        <Text size="sm" fw={600}>
          Studies that need these linked images cannot run.
        </Text>
        {missing.length > 0 && (
          <Text size="sm" className="message">
            {formatCount(missing.length, 'linked image')} cannot be found: {formatTruncatedList(missing, 3)}.
          </Text>
        )}
        {changed.length > 0 && (
          <Text size="sm" className="message">
            {formatCount(changed.length, 'linked image has', 'linked images have')} been edited since the import:{' '}
            {formatTruncatedList(changed, 3)}.
          </Text>
        )}
        <Group gap="xs">
          <Button size="xs" disabled={readOnly} onClick={locateImages}>
            Locate the originals…
          </Button>
          {changed.length > 0 && (
            <Confirm
              question="Use the edited files?"
              consequence="Studies of these images go out of date. An image that participants saw keeps its original content."
              verb="Use the edited files"
              action={() => api.stimuli.files.acceptEdits()}
            >
              {(requestConfirmation) => (
                <Button size="xs" variant="default" disabled={readOnly} onClick={requestConfirmation}>
                  Use the edited files…
                </Button>
              )}
            </Confirm>
          )}
        </Group>
      </Stack>
    </Alert>
  );
}
