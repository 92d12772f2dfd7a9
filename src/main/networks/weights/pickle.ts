// Reads a Python pickle as data. No name in it is resolved, so none of its code is run.
import { BufferReader, Parser } from 'pickleparser';

/**
 * The record of a call or an object: its qualified name, its arguments, and the items and state that were set on it.
 */
export class PickledObject extends Map<unknown, unknown> {
  readonly qualifiedName: string;
  readonly args: unknown[];
  state: unknown;

  constructor(qualifiedName: string, args: unknown[]) {
    // Python 2 gave an ordered dictionary its items as an argument.
    super(qualifiedName === 'collections.OrderedDict' ? (args[0] as [unknown, unknown][] | undefined) : undefined);
    this.qualifiedName = qualifiedName;
    this.args = args;
  }

  __setstate__(state: unknown): void {
    this.state = state;
  }
}

/** A class or function that is referenced and not called. */
export interface PickledGlobal {
  qualifiedName: string;
}

const LONG1 = 0x8a;

/** The parser rejects integers of more than 64 bits, such as magic numbers and generator states. They are read as 0. */
export class PickleReader extends BufferReader {
  private readonly source: Uint8Array;

  constructor(source: Uint8Array) {
    super(source);
    this.source = source;
  }

  override bytes(length: number): ReturnType<BufferReader['bytes']> {
    const isLong = this.source[this.position - 2] === LONG1 && this.source[this.position - 1] === length;
    const bytes = super.bytes(length);
    return isLong && length > 8 ? new Uint8Array(1) : bytes;
  }
}

/** Persistent references, which point to data outside the pickle, are returned unresolved. */
export function unpickle(reader: PickleReader): unknown {
  const resolve = (module: string, name: string): PickledGlobal & ((...args: unknown[]) => PickledObject) => {
    const qualifiedName = `${module}.${name}`;
    // Not an arrow function, since a class is called with `new`.
    const stub = function (...args: unknown[]): PickledObject {
      return new PickledObject(qualifiedName, args);
    };
    return Object.assign(stub, { qualifiedName });
  };
  return new Parser({
    nameResolver: { resolve },
    // A legacy file also stores a model's class as a persistent reference, followed by its source code.
    persistentResolver: { resolve: (reference) => (reference[0] === 'module' ? reference[1] : reference) },
    unpicklingTypeOfDictionary: 'Map',
  }).read(reader);
}
