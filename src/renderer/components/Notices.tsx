import { Affix, Button, Notification, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { runWithErrorNotice, dismissNotice, useNoticeStore } from '../state/notices.ts';

const COLOURS = { success: 'teal', warning: 'yellow', error: 'red' };

export function Notices(): ReactNode {
  return (
    <Affix className="notices" position={{ bottom: 64, right: 20 }} zIndex={300}>
      <Stack gap="xs" w={460}>
        {useNoticeStore().notices.map(({ id, kind, title, text, undo }) => (
          <Notification
            key={id}
            role={kind === 'error' ? 'alert' : 'status'}
            withBorder
            color={COLOURS[kind]}
            title={<span className="message">{title}</span>}
            closeButtonProps={{ 'aria-label': 'Dismiss' }}
            onClose={() => dismissNotice(id)}
          >
            {text && (
              <Text size="sm" c="var(--mantine-color-text)" mah={220} className="message scrolls" tabIndex={0}>
                {text}
              </Text>
            )}
            {undo && (
              <Button
                size="compact-sm"
                variant="default"
                mt={6}
                onClick={() => {
                  dismissNotice(id);
                  runWithErrorNotice(undo);
                }}
              >
                Undo
              </Button>
            )}
          </Notification>
        ))}
      </Stack>
    </Affix>
  );
}
