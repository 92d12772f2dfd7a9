// Reads the output of torch.save: a zip archive since PyTorch 1.6, and before that a sequence of pickles followed by
// the data.
import { unzipSync } from 'fflate';
import { getElementCount } from '../../utils/arrays.ts';
import { LIMITS } from '../../utils/limits.ts';
import type { CheckpointArray, CheckpointContents } from './checkpoint-contents.ts';
import { PickledObject, PickleReader, unpickle, type PickledGlobal } from './pickle.ts';

type StorageReference = [tag: 'storage', type: PickledGlobal, key: string];
type TensorArguments = [storage: StorageReference, offset: number, shape: number[], strides: number[]];

const STORAGE_TYPES: Partial<Record<string, [dtype: string, bytes: number]>> = {
  Float: ['F32', 4],
  Double: ['F64', 8],
  Half: ['F16', 2],
  BFloat16: ['BF16', 2],
  Long: ['I64', 8],
  Int: ['I32', 4],
  Short: ['I16', 2],
};

function getStorageType([, { qualifiedName }]: StorageReference): [dtype: string, bytes: number] {
  return STORAGE_TYPES[/(\w+)Storage$/.exec(qualifiedName)?.[1] ?? ''] ?? ['U8', 1];
}

/**
 * Returns the bytes in row-major order for any strides. A model that was trained channels-last is saved with other
 * strides.
 */
function readTensorBytes(storage: Uint8Array, [reference, offset, shape, strides]: TensorArguments): Uint8Array {
  const [, elementSize] = getStorageType(reference);
  const lastIndex = shape.reduce((elementIndex, length, axis) => elementIndex + (length - 1) * strides[axis], offset);
  const fits =
    (lastIndex + 1) * elementSize <= storage.length && getElementCount(shape) * elementSize <= storage.length;
  if (!fits || Math.min(offset, ...strides) < 0) throw new Error('a tensor reaches past its data');
  if (shape.every((length, axis) => length === 1 || strides[axis] === getElementCount(shape.slice(axis + 1))))
    return storage.subarray(offset * elementSize, (lastIndex + 1) * elementSize);
  const ordered = new Uint8Array(getElementCount(shape) * elementSize);
  let writtenCount = 0;
  const copy = (axis: number, elementIndex: number): void => {
    if (axis < shape.length)
      for (let index = 0; index < shape[axis]; index++) copy(axis + 1, elementIndex + index * strides[axis]);
    else
      for (let byte = 0; byte < elementSize; byte++)
        ordered[writtenCount++] = storage[elementIndex * elementSize + byte];
  };
  copy(0, offset);
  return ordered;
}

const MAX_DEPTH = 32;
const MODULE_PARTS = ['_parameters', '_buffers', '_modules'];

/** Returns every tensor below `root`, by its dotted path. A pickled model yields the names of its state_dict. */
function collectTensors(root: unknown): Map<string, TensorArguments> {
  const tensors = new Map<string, TensorArguments>();
  const visited = new Set<unknown>();
  const visit = (item: unknown, path: string[], depth: number): void => {
    if (typeof item !== 'object' || item === null) return;
    if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} deep`);
    if (item instanceof PickledObject && /^torch\._utils\._rebuild_tensor(_v2)?$/.test(item.qualifiedName))
      return void tensors.set(path.join('.'), item.args as TensorArguments);
    if (visited.has(item)) return;
    visited.add(item);
    if (item instanceof PickledObject) {
      if (item.qualifiedName.startsWith('torch._utils._rebuild_parameter')) visit(item.args[0], path, depth + 1);
      visit(item.state, path, depth + 1);
    }
    if (!(item instanceof Map || Array.isArray(item))) return;
    for (const [key, value] of item.entries() as Iterable<[unknown, unknown]>)
      if (typeof key === 'string' || typeof key === 'number')
        visit(value, MODULE_PARTS.includes(key as string) ? path : [...path, String(key)], depth + 1);
  };
  visit(root, [], 0);
  return tensors;
}

const isScalar = (value: unknown): boolean => value === null || ['string', 'number', 'boolean'].includes(typeof value);

/** The items of a dictionary, and the attributes of an object such as argparse's Namespace or a model. */
function getEntries(value: unknown): [unknown, unknown][] {
  return [value, value instanceof PickledObject && value.state].flatMap((item) =>
    item instanceof Map ? [...(item as Map<unknown, unknown>)] : [],
  );
}

/** From the checkpoint to timm's `args`, and to the `model_kwargs` in those. */
const MAX_METADATA_DEPTH = 3;

/** The scalars, flat lists and dictionaries near the root, as JSON values. */
function collectMetadata(root: unknown): CheckpointContents['metadata'] {
  // A pickle can refer to one object many times.
  const converted = new Map<unknown, unknown>();
  const convert = (value: unknown, depth: number): unknown => {
    if (isScalar(value)) return value;
    return converted.getOrInsertComputed(value, () => {
      if (Array.isArray(value)) return value.every(isScalar) ? value : undefined;
      if (!(value instanceof Map) || depth === MAX_METADATA_DEPTH) return undefined;
      const entries = getEntries(value).filter(([key]) => isScalar(key));
      return Object.fromEntries(entries.map(([key, item]) => [String(key), convert(item, depth + 1)]));
    });
  };
  return root instanceof Map ? (convert(root, 0) as CheckpointContents['metadata']) : {};
}

function buildContents(
  root: unknown,
  tensors: Map<string, TensorArguments>,
  findStorage: (key: string) => Uint8Array | undefined,
): CheckpointContents {
  if (tensors.size === 0) throw new Error('it holds no tensors');
  const arrays = [...tensors].map(([name, args]): [string, CheckpointArray] => {
    const storage = findStorage(args[0][2]);
    if (!storage) throw new Error('it is truncated');
    return [name, { dtype: getStorageType(args[0])[0], shape: args[2], bytes: () => readTensorBytes(storage, args) }];
  });
  return { arrays: new Map(arrays), metadata: collectMetadata(root) };
}

export function parseZipCheckpoint(file: Uint8Array): CheckpointContents {
  let unpackedBytes = 0;
  const entries = unzipSync(file, {
    filter({ name, originalSize }) {
      unpackedBytes += originalSize;
      if (unpackedBytes > LIMITS.weightsBytes || (name.endsWith('.pkl') && originalSize > LIMITS.pickleBytes))
        throw new Error('it unpacks to more than the limit');
      if (name.includes('/code/')) throw new Error('it is TorchScript; save the model’s state_dict instead');
      return true;
    },
  });
  const pickleName = Object.keys(entries).find((name) => /^[^/]*\/data\.pkl$/.test(name));
  if (!pickleName) throw new Error('it is a zip archive, but not one that torch.save wrote');
  const root = unpickle(new PickleReader(entries[pickleName]));
  return buildContents(root, collectTensors(root), (key) => entries[pickleName.replace(/\.pkl$/, `/${key}`)]);
}

export function parseLegacyCheckpoint(file: Buffer): CheckpointContents {
  const reader = new PickleReader(file.subarray(0, LIMITS.pickleBytes));
  // Skips the magic number, the protocol's version and the system information.
  for (let skipped = 0; skipped < 3; skipped++) unpickle(reader);
  const root = unpickle(reader);
  const keys = unpickle(reader) as string[];
  const tensors = collectTensors(root);
  const elementSizes = new Map(
    [...tensors.values()].map(([reference]) => [reference[2], getStorageType(reference)[1]]),
  );
  const storages = new Map<string, Uint8Array>();
  let position = reader.position;
  for (const key of keys) {
    const elementSize = elementSizes.get(key);
    if (!elementSize)
      throw new Error('it holds tensors in a form that is not known; save the model’s state_dict instead');
    const end = position + 8 + (position + 8 <= file.length ? Number(file.readBigUInt64LE(position)) * elementSize : 0);
    if (end > file.length) throw new Error('it is truncated');
    storages.set(key, file.subarray(position + 8, end));
    position = end;
  }
  return buildContents(root, tensors, (key) => storages.get(key));
}
