import { setTimeout as sleep } from 'node:timers/promises';
import { QueryObserver } from '@tanstack/react-query';
import { expect, test } from 'vitest';
import { queryClient, refreshQueries } from '../../../src/renderer/state/query-client.ts';

test('a refresh refetches a query whose first request is still in flight', async () => {
  let stored = 'before';
  const observer = new QueryObserver(queryClient, { queryKey: ['slow'], queryFn: () => sleep(20, stored) });
  const unsubscribe = observer.subscribe(() => undefined);
  stored = 'after';
  await refreshQueries({ queryKey: ['slow'] });
  expect(observer.getCurrentResult().data).toBe('after');
  unsubscribe();
});
