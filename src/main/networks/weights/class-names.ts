import { IMAGENET_CLASSES } from '@tensorflow-models/mobilenet/dist/imagenet_classes.js';
import { range } from 'es-toolkit';
import type { CheckpointContents } from './checkpoint-contents.ts';
import { parseJsonOrNull, readSiblingJson } from './model-config.ts';

/** The metadata keys under which torchvision's ImageFolder, timm, transformers and custom scripts save class names. */
const CLASS_NAME_KEYS = [
  'classes',
  'class_names',
  'label_names',
  'labels',
  'categories',
  'class_to_idx',
  'idx_to_class',
  'id2label',
];

/** A list may be stored as an array, or as a dictionary from index to name or from name to index. */
function findNameLists(metadata: CheckpointContents['metadata']): string[][] {
  return CLASS_NAME_KEYS.flatMap((key) => {
    const value = metadata[key];
    const entries = Object.entries((typeof value === 'string' ? parseJsonOrNull(value) : value) ?? {}) as [
      string,
      unknown,
    ][];
    const byIndex = new Map(
      entries.map(([entryKey, entryValue]) =>
        typeof entryValue === 'number' ? [entryValue, entryKey] : [Number(entryKey), entryValue],
      ),
    );
    const names = range(entries.length).map((index) => byIndex.get(index));
    return names.length > 0 && names.every((name) => typeof name === 'string') ? [names] : [];
  });
}

/** A single logit stands for two classes, of which a file may name both or only the positive one. */
function findNames(lists: string[][], outputCount: number): string[] | undefined {
  const findList = (count: number): string[] | undefined => lists.find(({ length }) => length === count);
  if (outputCount > 1) return findList(outputCount);
  return findList(2) ?? findList(1)?.flatMap((name) => [`not ${name}`, name]);
}

/** Returns the names in the file itself; else ImageNet's, unless the file lists others; else numbers. */
export function getStoredClassNames(metadata: CheckpointContents['metadata'], outputCount: number): string[] {
  const lists = findNameLists(metadata);
  const isImageNet = outputCount === 1000 && lists.length === 0;
  return (
    findNames(lists, outputCount) ??
    range(Math.max(2, outputCount)).map((index) => (isImageNet ? IMAGENET_CLASSES[index] : `class ${index}`))
  );
}

/** As `getStoredClassNames`, but a file that names no classes takes those of the hub's config.json beside it. */
export async function loadClassNames(
  file: string,
  metadata: CheckpointContents['metadata'],
  outputCount: number,
): Promise<string[]> {
  return (
    findNames(findNameLists(metadata), outputCount) ??
    findNames(findNameLists(await readSiblingJson(file, 'config.json')), outputCount) ??
    getStoredClassNames(metadata, outputCount)
  );
}
