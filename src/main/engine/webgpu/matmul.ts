// A tiled matrix multiplication whose operands define their own indexing, so that it also computes convolutions and
// their gradients. tfjs's gradient shaders are not tiled, and its matMul sums with atomics in a nondeterministic order.
import { range } from 'es-toolkit';
import type { Tensor } from '../tensorflow.ts';
import { runShader, sumRows } from './shaders.ts';

export interface MatMulOperand {
  tensor: Tensor;
  /** WGSL that returns the index of the element at `batch`, `outer` (its row or column) and `inner`, or -1 for zero. */
  index: string;
  /** The axis along which elements are contiguous in memory, and the length of each contiguous run. */
  runsAlong: 'outer' | 'inner';
  run: number;
}

export interface MatMulDimensions {
  batches: number;
  rows: number;
  columns: number;
  inner: number;
}

/** A workgroup computes a square tile of results, and each thread 8 x 8 of them. On an H100, 128 was no faster. */
const TILE_SIZE = 64;
const THREAD_COUNT = TILE_SIZE ** 2 / 64;
/** The step along the inner axis. Each thread then fetches one 4 x 4 block from each operand per step. */
const TILE_DEPTH = 16;
const SATURATING_WORKGROUP_COUNT = 512;
const MIN_SPLIT_LENGTH = 128;

const repeatFourTimes = (generate: (index: number) => string, separator = ', '): string =>
  range(4).map(generate).join(separator);
const isVector = ({ run }: MatMulOperand): boolean => run % 4 === 0;

/** Returns WGSL with which each thread prefetches its block one step ahead, and then stores it in workgroup memory. */
function generateOperandCode(name: string, operand: MatMulOperand, outerSize: number, innerSize: number): string {
  const alongInner = operand.runsAlong === 'inner';
  const generateIndex = (lineIndex: number, step: number): string =>
    `${name}Index(batch, outer + ${alongInner ? lineIndex : step}, inner + ${alongInner ? step : lineIndex})`;
  const generateLine = (lineIndex: number): string =>
    isVector(operand)
      ? `${name}At(${generateIndex(lineIndex, 0)})`
      : `vec4f(${repeatFourTimes((step) => `${name}At(${generateIndex(lineIndex, step)})`)})`;
  const elementType = isVector(operand) ? 'vec4f' : 'f32';
  const [blockColumn, blockRow] = alongInner
    ? ['thread / 4', 'thread % 4']
    : [`thread % ${TILE_SIZE / 4}`, `thread / ${TILE_SIZE / 4}`];
  return `
    var<workgroup> ${name}Tile: array<vec4f, ${(TILE_DEPTH * TILE_SIZE) / 4}>;
    fn ${name}Index(batch: i32, outer: i32, inner: i32) -> i32 {
      if (outer >= ${outerSize} || inner >= ${innerSize}) { return -1; }
      ${operand.index}
    }
    fn ${name}At(elementIndex: i32) -> ${elementType} {
      if (elementIndex < 0) { return ${elementType}(); }
      return ${name}[u32(elementIndex)${isVector(operand) ? ' / 4u' : ''}];
    }
    fn ${name}Fetch(thread: i32, batch: i32, firstOuter: i32, firstInner: i32) -> mat4x4f {
      let outer = firstOuter + 4 * (${blockColumn}); let inner = firstInner + 4 * (${blockRow});
      return ${alongInner ? 'transpose' : ''}(mat4x4f(${repeatFourTimes(generateLine)}));
    }
    fn ${name}Store(thread: i32, block: mat4x4f) {
      ${repeatFourTimes((row) => `${name}Tile[(4 * (${blockRow}) + ${row}) * ${TILE_SIZE / 4} + ${blockColumn}] = block[${row}];`, ' ')}
    }`;
}

/** Returns [batches, rows, columns], reshaped to `shape`. */
export function runMatMul(
  left: MatMulOperand,
  right: MatMulOperand,
  { batches: batchCount, rows: rowCount, columns: columnCount, inner: innerSize }: MatMulDimensions,
  shape: number[],
): Tensor {
  const rowTileCount = Math.ceil(rowCount / TILE_SIZE);
  const columnTileCount = Math.ceil(columnCount / TILE_SIZE);
  const tileCount = batchCount * rowTileCount * columnTileCount;
  // With few outputs and a long inner axis, that axis is split and the partial sums are added afterwards.
  const requestedSplitCount = Math.max(
    1,
    Math.floor(Math.min(SATURATING_WORKGROUP_COUNT / tileCount, innerSize / MIN_SPLIT_LENGTH)),
  );
  const splitLength = TILE_DEPTH * Math.ceil(innerSize / requestedSplitCount / TILE_DEPTH);
  const splitCount = Math.ceil(innerSize / splitLength);
  const writesVectors = columnCount % 4 === 0;

  const sums = range(8).flatMap((row) =>
    range(2).map((vectorIndex) => ({ name: `sum${row}_${vectorIndex}`, row, vectorIndex })),
  );
  const generateForEachSum = (generate: (sum: (typeof sums)[number]) => string): string =>
    sums.map(generate).join('\n');
  const writeCode = writesVectors
    ? `if (column < ${columnCount}) { result[elementIndex / 4] = value; }`
    : repeatFourTimes(
        (step) => `if (column + ${step} < ${columnCount}) { result[elementIndex + ${step}] = value[${step}]; }`,
        ' ',
      );

  const partialSums = runShader({
    shape: splitCount === 1 ? shape : [splitCount, batchCount * rowCount * columnCount],
    inputs: { left: left.tensor, right: right.tensor },
    vectors: [isVector(left) && 'left', isVector(right) && 'right', writesVectors && 'result'].filter(
      (name) => name !== false,
    ),
    workgroups: splitCount * tileCount,
    threads: THREAD_COUNT,
    declarations: `${generateOperandCode('left', left, rowCount, innerSize)} ${generateOperandCode('right', right, columnCount, innerSize)}
      fn writeResult(matrix: i32, row: i32, column: i32, value: vec4f) {
        if (matrix >= ${splitCount * batchCount} || row >= ${rowCount}) { return; }
        let elementIndex = (matrix * ${rowCount} + row) * ${columnCount} + column;
        ${writeCode}
      }`,
    main: `
      let thread = i32(localIndex);
      let tile = i32((workgroupId.z * numWorkgroups.y + workgroupId.y) * numWorkgroups.x + workgroupId.x);
      let matrix = tile / ${rowTileCount * columnTileCount};
      let batch = matrix % ${batchCount};
      let start = matrix / ${batchCount} * ${splitLength};
      let firstRow = tile / ${columnTileCount} % ${rowTileCount} * ${TILE_SIZE};
      let firstColumn = tile % ${columnTileCount} * ${TILE_SIZE};
      let x = thread % ${TILE_SIZE / 8};
      let y = thread / ${TILE_SIZE / 8};
      ${generateForEachSum(({ name }) => `var ${name} = vec4f();`)}
      var leftBlock = leftFetch(thread, batch, firstRow, start);
      var rightBlock = rightFetch(thread, batch, firstColumn, start);
      for (var nextOffset = ${TILE_DEPTH}; nextOffset <= ${splitLength}; nextOffset += ${TILE_DEPTH}) {
        leftStore(thread, leftBlock);
        rightStore(thread, rightBlock);
        workgroupBarrier();
        if (nextOffset < ${splitLength}) {
          leftBlock = leftFetch(thread, batch, firstRow, start + nextOffset);
          rightBlock = rightFetch(thread, batch, firstColumn, start + nextOffset);
        }
        for (var depth = 0; depth < ${TILE_DEPTH}; depth++) {
          let leftOffset = depth * ${TILE_SIZE / 4} + y; let a0 = leftTile[leftOffset]; let a1 = leftTile[leftOffset + ${TILE_SIZE / 8}];
          let rightOffset = depth * ${TILE_SIZE / 4} + x; let b0 = rightTile[rightOffset]; let b1 = rightTile[rightOffset + ${TILE_SIZE / 8}];
          ${generateForEachSum(({ name, row, vectorIndex }) => `${name} = fma(vec4f(a${row >> 2}[${row % 4}]), b${vectorIndex}, ${name});`)}
        }
        workgroupBarrier();
      }
      ${generateForEachSum(({ name, row, vectorIndex }) => {
        const rowOffset = (row >> 2) * (TILE_SIZE / 2) + (row % 4);
        const columnOffset = (vectorIndex * TILE_SIZE) / 2;
        return `writeResult(matrix, firstRow + 4 * y + ${rowOffset}, firstColumn + 4 * x + ${columnOffset}, ${name});`;
      })}`,
  });
  return splitCount === 1 ? partialSums : sumRows(partialSums, batchCount * rowCount * columnCount).reshape(shape);
}

/** Returns the operand for a row-major matrix, or a batch of them. */
export function createMatrixOperand(
  tensor: Tensor,
  [height, width]: number[],
  runsAlong: MatMulOperand['runsAlong'],
): MatMulOperand {
  const offset = runsAlong === 'inner' ? `outer * ${width} + inner` : `inner * ${width} + outer`;
  const stride = tensor.size === height * width ? 0 : height * width;
  return { tensor, runsAlong, run: width, index: `return batch * ${stride} + ${offset};` };
}
