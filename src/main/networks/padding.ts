import { kernels } from '../engine/device.ts';

/** On a device that compiles for each shape, repeats the first item until the length is a multiple of `multiple`. */
export function padToMultiple<Item>(items: readonly Item[], multiple: number): Item[] {
  const length = kernels.prefersFixedShapes ? Math.ceil(items.length / multiple) * multiple : items.length;
  return Array.from({ length }, (_, index) => items[index < items.length ? index : 0]);
}
