// The dataflow graph that tfjs's ops build on XLA, and its text as a StableHLO module.
import type { HostArray, Pointer } from './pjrt.ts';

export type ElementType = 'f32' | 'bf16' | 'i32' | 'ui8' | 'i1';

export interface TensorType {
  shape: number[];
  type: ElementType;
}

export interface Operation {
  /** Such as "stablehlo.add". */
  name: string;
  operands: Node[];
  /** The regions and attributes, in MLIR's generic syntax. */
  attributes: string;
}

/**
 * A pending node has an `operation`. A leaf has host `values`, a device `buffer`, or neither if it is a placeholder.
 */
export class Node implements TensorType {
  readonly shape: number[];
  readonly type: ElementType;
  operation: Operation | null;
  values: HostArray | null = null;
  buffer: Pointer | null = null;
  /** True if it is or depends on a placeholder of a trace, so that it has no value of its own. */
  isSymbolic: boolean;
  /** True for a weight in the form that a kernel needs. A trace computes it once, if it is not symbolic. */
  isHoistable = false;
  /** The number of tensors, variables and programs that hold it. Consumers in the graph are not counted. */
  referenceCount = 0;

  constructor({ shape, type }: TensorType, operation: Operation | null = null) {
    this.shape = shape;
    this.type = type;
    this.operation = operation;
    this.isSymbolic = operation?.operands.some((operand) => operand.isSymbolic) ?? false;
  }
}

export function createPlaceholder(tensorType: TensorType): Node {
  return Object.assign(new Node(tensorType), { isSymbolic: true });
}

/** `name` is a StableHLO op, unless it has a dialect's prefix. */
export function createNode(name: string, operands: Node[], tensorType: TensorType, attributes = ''): Node {
  return new Node(tensorType, { name: name.includes('.') ? name : `stablehlo.${name}`, operands, attributes });
}

/** Returns the roots and all that they depend on, operands first. It uses no recursion, since graphs are deep. */
export function sortTopologically(roots: Iterable<Node>): Node[] {
  const sorted = new Set<Node>();
  const stack = [...roots].reverse();
  while (stack.length > 0) {
    const node = stack[stack.length - 1];
    const next = sorted.has(node) ? undefined : node.operation?.operands.find((operand) => !sorted.has(operand));
    if (next) stack.push(next);
    else sorted.add(stack.splice(-1)[0]);
  }
  return [...sorted];
}

export function formatType({ shape, type }: TensorType): string {
  return `tensor<${[...shape, type].join('x')}>`;
}

export interface Module {
  text: string;
  /** The leaves that are the module's arguments, in order. */
  parameters: Node[];
}

/** The text depends on the graph's structure alone. Output `i` reuses the memory of `donated[i]`. */
export function printModule(outputs: Node[], donated: Node[] = []): Module {
  const nodes = sortTopologically([...donated, ...outputs]);
  const names = new Map(nodes.map((node, index) => [node, `%${index}`]));
  const formatNames = (operands: Node[]): string => operands.map((node) => names.get(node)).join(', ');
  const parameters = nodes.filter(({ operation }) => !operation);
  const signature = parameters.map((node, index) => {
    const alias = index < donated.length ? ` {tf.aliasing_output = ${index} : i32}` : '';
    return `${formatNames([node])}: ${formatType(node)}${alias}`;
  });
  const lines = nodes.flatMap((node) => {
    if (!node.operation) return [];
    const { name, operands, attributes } = node.operation;
    const types = `(${operands.map(formatType).join()}) -> ${formatType(node)}`;
    return `${formatNames([node])} = "${name}"(${formatNames(operands)}) ${attributes} : ${types}`;
  });
  const outputTypes = outputs.map(formatType).join();
  const text = `module { func.func @main(${signature.join()}) -> (${outputTypes}) {
${lines.join('\n')}
return ${formatNames(outputs)} : ${outputTypes} } }`;
  return { text, parameters };
}
