// Tests items against the target project's tombstones, so that a merge does not restore what the user removed.
import type { Project } from '../project.ts';
import type { RemovalKind } from '../repositories/removals.ts';

export type Removal = Record<'id' | 'subject' | 'detail', string> & { kind: RemovalKind };

export type RemovalCheck = (kind: RemovalKind, subject: string, detail?: string) => boolean;

export const formatRemovalKey = (kind: string, subject: string, detail: string): string =>
  JSON.stringify([kind, subject, detail]).toLowerCase();

/**
 * Returns a predicate for whether `target` removed an item that `source` holds. A project accepts a tombstone only while
 * it lacks the item, so if `source` has both, the item was added again afterwards, and that tombstone is ignored.
 */
export function createRemovalCheck(target: Project, source: Project): RemovalCheck {
  const sourceIds = new Set(source.queryRows<Removal>('SELECT id FROM removals').map(({ id }) => id));
  const keys = new Set(
    target
      .queryRows<Removal>('SELECT * FROM removals')
      .filter(({ id }) => !sourceIds.has(id))
      .map(({ kind, subject, detail }) => formatRemovalKey(kind, subject, detail)),
  );
  return (kind, subject, detail = '') => keys.has(formatRemovalKey(kind, subject, detail));
}
