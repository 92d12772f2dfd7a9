import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const LARGE_HEAP_BYTES = 300e6;
const OBJECT_BYTES_PER_CHARACTER = 5;

/**
 * Call it before parsing `characterCount` characters into objects. V8 lets garbage grow to several times the live heap,
 * which is fast, but takes gigabytes for the trials of an entire experiment.
 */
export function limitHeapGrowth(characterCount: number): void {
  if (getHeapStatistics().used_heap_size + OBJECT_BYTES_PER_CHARACTER * characterCount > LARGE_HEAP_BYTES)
    setFlagsFromString('--heap-growing-percent=25');
}
