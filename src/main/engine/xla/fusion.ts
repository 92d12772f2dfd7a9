// Traces a function once for each form of its inputs, and then runs it as one executable, with no JavaScript for each
// op.
import type { CompiledFunction } from '../kernels.ts';
import { tf, type Tensor } from '../tensorflow.ts';
import { toNode, toTensor } from './backend.ts';
import { convert } from './builder.ts';
import { client } from './client.ts';
import { materialize } from './evaluation.ts';
import { computeModuleKey, getExecutable } from './executables.ts';
import { createNode, createPlaceholder, Node, printModule, sortTopologically, type TensorType } from './graph.ts';
import { findPendingDependencies, freeUnusedBuffers, getBuffer, release, retain, setBuffer } from './memory.ts';
import { isTracing, recordTrace, type Trace, type VariableState } from './trace-state.ts';

interface Program {
  key: string;
  moduleText: string;
  /** The first arguments. The first outputs replace them, in the same memory. */
  variables: VariableState[];
  /** The other arguments: an index into the inputs' leaves, or a node that the function captured. */
  sources: (number | Node)[];
  resultTypes: TensorType[];
}

/** Copies the pending graph of `inputs`, with a placeholder for each of its `leaves`. */
function copyWithPlaceholders(inputs: Node[], leaves: Node[]): { copies: Node[]; placeholders: Node[] } {
  const placeholders = leaves.map(createPlaceholder);
  const copies = new Map(leaves.map((leaf, index) => [leaf, placeholders[index]]));
  const getCopy = (node: Node): Node => copies.get(node) ?? node;
  for (const node of sortTopologically(inputs)) {
    const { operation } = node;
    if (operation) copies.set(node, new Node(node, { ...operation, operands: operation.operands.map(getCopy) }));
  }
  return { copies: inputs.map(getCopy), placeholders };
}

/** Frozen weights are prepared during the trace. They are computed here, once, and not in every run. */
function hoistConstants(outputs: Node[]): void {
  const isConstant = (node: Node): boolean => !node.isSymbolic && (node.isHoistable || node.referenceCount > 0);
  materialize(sortTopologically(outputs).filter(isConstant));
}

function traceProgram(compute: CompiledFunction['run'], inputs: Node[], leaves: Node[]): Program {
  const { copies, placeholders } = copyWithPlaceholders(inputs, leaves);
  const trace: Trace = new Map();
  let results: Node[] = [];
  tf.tidy(() => {
    const tensors = recordTrace(trace, () => compute(copies.map(toTensor)));
    results = tensors.map(toNode).map((node) => (node.type === 'bf16' ? convert(node, 'f32') : node));
  });
  const donated = [...trace.values()].map(({ placeholder }) => placeholder);
  const outputs = [...[...trace.values()].map(({ value }) => value), ...results];
  hoistConstants(outputs);
  const { text, parameters } = printModule(outputs, donated);
  return {
    key: computeModuleKey(text),
    moduleText: text,
    variables: [...trace.keys()],
    sources: parameters
      .slice(donated.length)
      .map((node) => (node.isSymbolic ? placeholders.indexOf(node) : retain(node))),
    resultTypes: results.map(({ shape, type }) => ({ shape, type })),
  };
}

/** Donating a buffer invalidates it, so a variable whose value is still in use elsewhere gets a copy first. */
function prepareVariables(variables: VariableState[]): void {
  if (variables.length === 0) return;
  materialize(variables.map(({ node }) => node));
  const dependencies = findPendingDependencies();
  const shared = variables.filter(({ node }) => node.referenceCount > 1 || dependencies.has(node));
  for (const variable of shared) {
    release(variable.node);
    variable.node = retain(createNode('reshape', [variable.node], variable.node));
  }
  materialize(shared.map(({ node }) => node));
}

function runProgram({ key, moduleText, variables, sources, resultTypes }: Program, leaves: Node[]): Tensor[] {
  prepareVariables(variables);
  freeUnusedBuffers();
  const inputs = new BigUint64Array(variables.length + sources.length);
  for (const [index, { node }] of variables.entries()) inputs[index] = getBuffer(node);
  for (const [index, source] of sources.entries())
    inputs[variables.length + index] = getBuffer(typeof source === 'number' ? leaves[source] : source);
  const outputs = client.execute(getExecutable(key, moduleText), inputs, variables.length + resultTypes.length);
  for (const [index, { node }] of variables.entries()) {
    client.destroyBuffer(inputs[index]);
    node.buffer = outputs[index];
  }
  return resultTypes.map((type, index) => toTensor(setBuffer(new Node(type), outputs[variables.length + index])));
}

/** Ops that are pending on the inputs, such as normalisation and augmentation, become part of the same executable. */
export function fuse(compute: CompiledFunction['run']): CompiledFunction {
  const programs = new Map<string, Program>();
  return {
    run(tensors) {
      if (isTracing()) return compute(tensors);
      const inputs = tensors.map(toNode);
      const { text: signature, parameters: leaves } = printModule(inputs);
      return runProgram(
        programs.getOrInsertComputed(signature, () => traceProgram(compute, inputs, leaves)),
        leaves,
      );
    },
    dispose() {
      for (const { sources } of programs.values())
        for (const source of sources) if (typeof source !== 'number') release(source);
      programs.clear();
    },
  };
}
