// StableHLO's ops, with NumPy's broadcasting and the rules of mixed precision.
import { range } from 'es-toolkit';
import { getElementCount } from '../../utils/arrays.ts';
import { createNode, formatType, type ElementType, type Node } from './graph.ts';

type Operand = Node | number;

export function formatArray(values: readonly number[]): string {
  return values.length > 0 ? `array<i64: ${values.join()}>` : 'array<i64>';
}

/** Returns a constant that is part of the module's text. */
export function createConstant(values: readonly number[], shape: number[], type: 'f32' | 'i32' = 'f32'): Node {
  const bytes = Buffer.from((type === 'f32' ? Float32Array : Int32Array).from(values).buffer);
  const attributes = `{value = dense<"0x${bytes.toString('hex')}"> : ${formatType({ shape, type })}}`;
  return createNode('constant', [], { shape, type }, attributes);
}

export function createScalar(value: number, type: ElementType = 'f32'): Node {
  return convert(createConstant([value], [], type === 'i32' ? type : 'f32'), type);
}

function toNode(operand: Operand): Node {
  return typeof operand === 'number' ? createScalar(operand) : operand;
}

export function createIota(shape: number[], axis: number, type: ElementType = 'i32'): Node {
  return createNode('iota', [], { shape, type }, `{iota_dimension = ${axis} : i64}`);
}

export function convert(x: Node, type: ElementType): Node {
  return x.type === type ? x : createNode('convert', [x], { shape: x.shape, type });
}

export function reshape(x: Node, shape: number[]): Node {
  return x.shape.join() === shape.join() ? x : createNode('reshape', [x], { shape, type: x.type });
}

export function transpose(x: Node, permutation: number[]): Node {
  const shape = permutation.map((axis) => x.shape[axis]);
  return createNode('transpose', [x], { shape, type: x.type }, `{permutation = ${formatArray(permutation)}}`);
}

export function reverse(x: Node, axes: number[]): Node {
  return createNode('reverse', [x], x, `{dimensions = ${formatArray(axes)}}`);
}

export function slice(x: Node, begin: number[], shape: number[]): Node {
  const end = begin.map((start, axis) => start + shape[axis]);
  const bounds = `start_indices = ${formatArray(begin)}, limit_indices = ${formatArray(end)}`;
  return createNode('slice', [x], { shape, type: x.type }, `{${bounds}, strides = ${formatArray(shape.map(() => 1))}}`);
}

/** `paddings` has the amounts before and after, for each axis. */
export function pad(x: Node, paddings: number[][], constantValue: number): Node {
  const shape = x.shape.map((size, axis) => size + paddings[axis][0] + paddings[axis][1]);
  const attributes = [
    `edge_padding_low = ${formatArray(paddings.map(([before]) => before))}`,
    `edge_padding_high = ${formatArray(paddings.map(([, after]) => after))}`,
    `interior_padding = ${formatArray(paddings.map(() => 0))}`,
  ];
  const operands = [x, createScalar(constantValue, x.type)];
  return createNode('pad', operands, { shape, type: x.type }, `{${attributes.join()}}`);
}

/** `axes` gives the result's axis for each axis of `x`. By default the last axes are aligned. */
export function broadcast(
  x: Node,
  shape: number[],
  axes = range(shape.length).slice(shape.length - x.shape.length),
): Node {
  if (x.shape.join() === shape.join()) return x;
  return createNode('broadcast_in_dim', [x], { shape, type: x.type }, `{broadcast_dimensions = ${formatArray(axes)}}`);
}

/** The larger operand decides the type, so that activations stay in bfloat16. Between equal sizes, float32 wins. */
function getResultType(a: Node, b: Node): ElementType {
  if (a.type === b.type) return a.type;
  const sizeDifference = getElementCount(a.shape) - getElementCount(b.shape);
  return sizeDifference !== 0 && (sizeDifference > 0 ? a : b).type === 'bf16' ? 'bf16' : 'f32';
}

/** bfloat16 is a storage type: elementwise arithmetic is done in float32. */
function getComputeType(type: ElementType): ElementType {
  return type === 'bf16' ? 'f32' : type;
}

function alignOperands(a: Node, b: Node): Node[] {
  const rank = Math.max(a.shape.length, b.shape.length);
  const shape = range(rank).map((axis) => Math.max(a.shape.at(axis - rank) ?? 1, b.shape.at(axis - rank) ?? 1));
  const type = getComputeType(getResultType(a, b));
  return [a, b].map((operand) => broadcast(convert(operand, type), shape));
}

export function applyUnary(name: string, x: Node): Node {
  const operand = convert(x, getComputeType(x.type));
  return convert(createNode(name, [operand], operand), x.type);
}

export function applyBinary(name: string, left: Operand, right: Operand): Node {
  const [a, b] = [left, right].map(toNode);
  const operands = alignOperands(a, b);
  return convert(createNode(name, operands, operands[0]), getResultType(a, b));
}

export const add = (a: Operand, b: Operand): Node => applyBinary('add', a, b);
export const subtract = (a: Operand, b: Operand): Node => applyBinary('subtract', a, b);
export const multiply = (a: Operand, b: Operand): Node => applyBinary('multiply', a, b);
export const divide = (a: Operand, b: Operand): Node => applyBinary('divide', a, b);
/** Propagates NaN, so that a diverged run is detected. */
export const rectify = (x: Node): Node => applyBinary('maximum', x, 0);
export const clamp = (x: Node, min: number, max: number): Node =>
  applyBinary('minimum', applyBinary('maximum', x, min), max);

type Comparison = 'EQ' | 'GT' | 'GE' | 'LE';

function formatComparison(direction: Comparison): string {
  return `{comparison_direction = #stablehlo<comparison_direction ${direction}>}`;
}

export function compare(direction: Comparison, a: Node, b: Operand): Node {
  const operands = alignOperands(a, toNode(b));
  return createNode('compare', operands, { shape: operands[0].shape, type: 'i1' }, formatComparison(direction));
}

/** Returns `x` where `mask` is true, and `otherwise` elsewhere. */
export function select(mask: Node, x: Node, otherwise: number): Node {
  return createNode('select', [broadcast(mask, x.shape), x, broadcast(createScalar(otherwise, x.type), x.shape)], x);
}

type Reduction = 'add' | 'maximum' | 'minimum';
const IDENTITIES: Record<Reduction, number> = { add: 0, maximum: -Infinity, minimum: Infinity };

/** Returns the text of a function of two scalars, for a reduction or a window op. */
export function formatRegion(name: Reduction | Comparison, type: ElementType): string {
  const scalar = formatType({ shape: [], type });
  const isReduction = name in IDENTITIES;
  const result = isReduction ? scalar : 'tensor<i1>';
  const call = isReduction
    ? `"stablehlo.${name}"(%p, %q)`
    : `"stablehlo.compare"(%p, %q) ${formatComparison(name as Comparison)}`;
  return `{ ^bb0(%p: ${scalar}, %q: ${scalar}): %r = ${call} : (${scalar}, ${scalar}) -> ${result} "stablehlo.return"(%r) : (${result}) -> () }`;
}

/** Always accumulates in float32, and returns float32. */
export function reduce(name: Reduction, x: Node, axes: number[], keepsAxes = false): Node {
  const shape = x.shape.filter((_, axis) => !axes.includes(axis));
  const operands = [convert(x, 'f32'), createScalar(IDENTITIES[name])];
  const attributes = `(${formatRegion(name, 'f32')}) {dimensions = ${formatArray(axes)}}`;
  const reduced = createNode('reduce', operands, { shape, type: 'f32' }, attributes);
  const keptShape = x.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  return keepsAxes ? reshape(reduced, keptShape) : reduced;
}

export function computeMean(x: Node, axes: number[], keepsAxes = false): Node {
  const sum = reduce('add', x, axes, keepsAxes);
  return multiply(sum, getElementCount(sum.shape) / getElementCount(x.shape));
}
