import { hashKey, QueryClient, type QueryFilters, type QueryKey } from '@tanstack/react-query';

/** JSON serialises NaN as null, which would give an invalid number and an empty field the same cache key. */
function hashQueryKey(queryKey: QueryKey): string {
  const json = JSON.stringify(queryKey, (_, value: unknown) => (Number.isNaN(value) ? 'NaN' : value));
  return hashKey(JSON.parse(json) as QueryKey);
}

// Queries never become stale, because the core reports changes. The core is reachable without a network.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: 'always',
      retry: false,
      staleTime: Infinity,
      gcTime: 30_000,
      structuralSharing: false,
      queryKeyHashFn: hashQueryKey,
    },
  },
});

/** Invalidation does not restart a query's first fetch, whose result may predate the change, so such queries are invalidated twice. */
export async function refreshQueries(filters: QueryFilters): Promise<void> {
  const initialFetches = queryClient
    .getQueryCache()
    .findAll({ ...filters, fetchStatus: 'fetching' })
    .filter(({ state }) => state.data === undefined);
  await queryClient.invalidateQueries(filters);
  await Promise.allSettled(initialFetches.flatMap(({ promise }) => promise ?? []));
  await queryClient.invalidateQueries({ predicate: (query) => initialFetches.includes(query) });
}
