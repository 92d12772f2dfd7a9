import type { Stimulus } from '../api.ts';

/** Returns the metadata columns that `splitBy` can add. `animate` and `face` are always used. A null `set` is any set. */
export function listSubgroupColumns(images: Stimulus[], set: string | null): string[] {
  const columns = images.flatMap((image) => ((set ?? image.set) === image.set ? Object.keys(image.metadata) : []));
  return [...new Set(columns)].filter((column) => column !== 'animate' && column !== 'face');
}
