// A client of PJRT, the C interface of XLA's plugins (xla/pjrt/c/pjrt_c_api.h), through node:ffi.
import { DynamicLibrary, getRawPointer, getUint64, toBuffer, type FunctionSignature } from 'node:ffi';
import { constants } from 'node:os';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { OutOfMemoryError } from '../../utils/errors.ts';

export type Pointer = bigint;
export type HostArray = Float32Array | Int32Array | Uint8Array;
/** An array stands for its address. */
type Field = number | Pointer | ArrayBufferView;
type ApiFunction = (argumentStruct: Pointer) => Pointer;

/** Indices in `struct PJRT_Api`, counted from PJRT_Error_Destroy. The struct is append-only. */
const FUNCTION_INDICES = {
  Error_Destroy: 0,
  Error_Message: 1,
  Error_GetCode: 2,
  Plugin_Initialize: 3,
  Event_Destroy: 5,
  Event_IsReady: 6,
  Event_Await: 8,
  Client_Create: 10,
  Client_PlatformName: 12,
  Client_PlatformVersion: 14,
  Client_AddressableDevices: 16,
  Client_Compile: 20,
  Client_BufferFromHostBuffer: 22,
  DeviceDescription_Kind: 26,
  Device_GetDescription: 29,
  Executable_Destroy: 40,
  Executable_Serialize: 49,
  LoadedExecutable_Destroy: 50,
  LoadedExecutable_GetExecutable: 51,
  LoadedExecutable_Execute: 55,
  Executable_DeserializeAndLoad: 56,
  Buffer_Destroy: 58,
  Buffer_ToHostBuffer: 70,
};
type FunctionName = keyof typeof FUNCTION_INDICES;

const FUNCTION_TABLE_OFFSET = 40;
const RESOURCE_EXHAUSTED = 8n;
const NAMED_VALUE_BOOLEAN = 4;
/** PJRT_Buffer_Type, by the name of the typed array. */
const BUFFER_TYPES = { Int32Array: 4, Uint8Array: 6, Float32Array: 11 };
/** CompileOptionsProto { executable_build_options { num_replicas: 1, num_partitions: 1 } } */
const COMPILE_OPTIONS = Uint8Array.of(0x1a, 4, 0x20, 1, 0x28, 1);
const EXECUTE_OPTIONS_FIELD_COUNT = 12;
const MAX_FIELD_COUNT = 16;
const MAX_MESSAGE_LENGTH = 2000;
/**
 * A timer is too coarse for a training step of a few milliseconds, so short waits poll on every turn of the event loop.
 */
const BUSY_POLL_MS = 20;

function getAddress(array: ArrayBufferView): Pointer {
  return getRawPointer(array.buffer as ArrayBuffer) + BigInt(array.byteOffset);
}

function readString(address: Pointer, length: bigint): string {
  return toBuffer(address, Number(length)).toString();
}

/** Every struct is `struct_size`, `extension_start`, and then 8-byte fields. */
function writeStruct(fields: Field[], struct = new BigUint64Array(fields.length + 2)): BigUint64Array {
  struct[0] = BigInt(8 * (fields.length + 2));
  for (const [index, field] of fields.entries())
    struct[index + 2] = typeof field === 'object' ? getAddress(field) : BigInt(field);
  return struct;
}

/**
 * Node closes its libraries when it exits, while the plugin's threads still run. A second handle prevents that crash.
 */
function preventUnloading(path: string): void {
  using executable = new DynamicLibrary(null);
  executable.getFunction('dlopen', { arguments: ['string', 'i32'], return: 'pointer' })(
    path,
    constants.dlopen.RTLD_LAZY,
  );
}

/** One plugin, and the first device that it can use. */
export class PjrtClient {
  /** Such as "cuda" or "cpu". */
  readonly platformName: string;
  readonly platformVersion: string;
  /** Such as "NVIDIA H200". */
  readonly deviceKind: string;
  /** The number of device buffers that are allocated. */
  bufferCount = 0;
  private readonly library: DynamicLibrary & {
    toFunction(address: Pointer, signature: FunctionSignature): ApiFunction;
  };
  private readonly functions: Record<FunctionName, ApiFunction>;
  private readonly client: Pointer;
  private readonly device: Pointer;
  private readonly argumentStruct = new BigUint64Array(MAX_FIELD_COUNT + 2);
  private readonly argumentAddress = getAddress(this.argumentStruct);
  private readonly results = this.argumentStruct.subarray(2);
  private readonly executeOptions = writeStruct(new Array<number>(EXECUTE_OPTIONS_FIELD_COUNT).fill(0));
  /** Arrays that native code is using. A raw address does not keep its array from being collected. */
  private readonly pinned = new Set<unknown>();

  constructor(pluginPath: string) {
    this.library = new DynamicLibrary(pluginPath) as PjrtClient['library'];
    preventUnloading(pluginPath);
    const api = this.library.getFunction('GetPjrtApi', { arguments: [], return: 'pointer' })();
    const entries = Object.entries(FUNCTION_INDICES).map(([name, index]) => [
      name,
      this.wrapFunction(getUint64(api, FUNCTION_TABLE_OFFSET + 8 * index)),
    ]);
    this.functions = Object.fromEntries(entries) as PjrtClient['functions'];
    this.call('Plugin_Initialize');
    // By default the plugin takes three quarters of the GPU's memory at once, which other programs may need.
    const optionName = Buffer.from('preallocate');
    using _ = this.pin(optionName);
    const option = writeStruct([optionName, optionName.length, NAMED_VALUE_BOOLEAN, 0, 1]);
    this.client = this.call('Client_Create', option, 1, 0, 0, 0, 0, 0, 0, 0)[6];
    this.device = getUint64(this.call('Client_AddressableDevices', this.client, 0, 0)[1]);
    this.platformName = this.getString('Client_PlatformName', this.client);
    this.platformVersion = this.getString('Client_PlatformVersion', this.client);
    this.deviceKind = this.getString('DeviceDescription_Kind', this.call('Device_GetDescription', this.device, 0)[1]);
  }

  /** Blocks until the StableHLO module is compiled. */
  compile(moduleText: string): Pointer {
    const code = Buffer.from(moduleText);
    const format = Buffer.from('mlir');
    using _ = this.pin([code, format]);
    const program = writeStruct([code, code.length, format, format.length]);
    return this.call('Client_Compile', this.client, program, COMPILE_OPTIONS, COMPILE_OPTIONS.length, 0)[4];
  }

  serialize(loadedExecutable: Pointer): Buffer {
    const executable = this.call('LoadedExecutable_GetExecutable', loadedExecutable, 0)[1];
    const [, address, length, serialized, deleter] = this.call('Executable_Serialize', executable, 0, 0, 0, 0);
    const bytes = toBuffer(address, Number(length), true);
    this.wrapFunction(deleter)(serialized);
    this.call('Executable_Destroy', executable);
    return bytes;
  }

  deserialize(bytes: Uint8Array): Pointer {
    return this.call('Executable_DeserializeAndLoad', this.client, bytes, bytes.length, 0, 0, 0)[3];
  }

  destroyExecutable(executable: Pointer): void {
    this.call('LoadedExecutable_Destroy', executable);
  }

  /** Enqueues the execution, and returns the output buffers without waiting for it. */
  execute(executable: Pointer, inputs: BigUint64Array, outputCount: number): BigUint64Array {
    const outputs = new BigUint64Array(outputCount);
    using _ = this.pin(inputs);
    const inputLists = BigUint64Array.of(getAddress(inputs));
    const outputLists = BigUint64Array.of(getAddress(outputs));
    const { executeOptions } = this;
    this.call('LoadedExecutable_Execute', executable, executeOptions, inputLists, 1, inputs.length, outputLists, 0, 0);
    this.bufferCount += outputCount;
    return outputs;
  }

  /** `values` is copied during the call. */
  upload(values: HostArray, shape: readonly number[]): Pointer {
    const type = BUFFER_TYPES[values[Symbol.toStringTag]];
    const dimensions = BigInt64Array.from(shape, BigInt);
    const { client, device } = this;
    const fields = [client, values, type, dimensions, shape.length, 0, 0, 0, device, 0, 0, 0, 0];
    const [event, buffer] = this.call('Client_BufferFromHostBuffer', ...fields).subarray(11);
    this.call('Event_Destroy', event);
    this.bufferCount++;
    return buffer;
  }

  /** Fills `destination` once the buffer is computed. It rejects if any execution that the buffer depends on failed. */
  async download(buffer: Pointer, destination: HostArray): Promise<void> {
    using _ = this.pin(destination);
    const event = this.call('Buffer_ToHostBuffer', buffer, 0, destination, destination.byteLength, 0)[4];
    const startedAt = performance.now();
    try {
      while (this.call('Event_IsReady', event, 0)[1] === 0n)
        await (performance.now() - startedAt < BUSY_POLL_MS ? setImmediate() : setTimeout(1));
      this.call('Event_Await', event);
    } finally {
      this.call('Event_Destroy', event);
    }
  }

  /** Executions that are already enqueued keep the memory until they end. */
  destroyBuffer(buffer: Pointer): void {
    this.call('Buffer_Destroy', buffer);
    this.bufferCount--;
  }

  private wrapFunction(address: Pointer): ApiFunction {
    return this.library.toFunction(address, { arguments: ['pointer'], return: 'pointer' });
  }

  private pin(arrays: unknown): Disposable {
    this.pinned.add(arrays);
    return { [Symbol.dispose]: () => this.pinned.delete(arrays) };
  }

  private getString(name: FunctionName, handle: Pointer): string {
    const [, address, length] = this.call(name, handle, 0, 0);
    return readString(address, length);
  }

  /** Returns the struct's fields after the call. They are valid until the next call. */
  private call(name: FunctionName, ...fields: Field[]): BigUint64Array {
    writeStruct(fields, this.argumentStruct);
    const error = this.functions[name](this.argumentAddress);
    // The use of `fields` after the call keeps its arrays alive during it.
    fields.length = 0;
    if (error) throw this.convertError(name, error);
    return this.results;
  }

  /** PJRT_Error_Message and PJRT_Error_Destroy return void, so `call` cannot be used for them. */
  private convertError(name: FunctionName, error: Pointer): Error {
    const code = this.call('Error_GetCode', error, 0)[1];
    writeStruct([error, 0, 0], this.argumentStruct);
    this.functions.Error_Message(this.argumentAddress);
    const message = readString(this.results[1], this.results[2]).slice(0, MAX_MESSAGE_LENGTH);
    this.functions.Error_Destroy(this.argumentAddress);
    if (code === RESOURCE_EXHAUSTED) return new OutOfMemoryError('The GPU’s memory ran out.', { cause: message });
    return new Error(`XLA failed in ${name}: ${message}`);
  }
}
