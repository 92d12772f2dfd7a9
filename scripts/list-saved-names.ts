// Lists the names that are part of a file format, from the types that have a `@saved` tag.
// `node scripts/list-saved-names.ts` adds the new names to test/compatibility/saved-names.jsonl, and never removes one.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mergeWith, union } from 'es-toolkit';
import ts from 'typescript';
import type { ManifestOf, RecipeName, StudyOf } from '../src/main/recipes/registry.ts';
import type { StepName, STEPS } from '../src/main/steps/registry.ts';
import type { TaskInputs, TaskOutput, TaskParameters } from '../src/main/utils/worker-task.ts';

/** @saved step */
export type SavedSteps = {
  [Name in StepName]: {
    parameters: TaskParameters<(typeof STEPS)[Name]>;
    inputs: TaskInputs<(typeof STEPS)[Name]>;
    output: TaskOutput<(typeof STEPS)[Name]>;
  };
};

/** @saved recipe */
export type SavedRecipes = { [Name in RecipeName]: { study: StudyOf<Name>; manifest: ManifestOf<Name> } };

/** For each path, the names of its fields, and its possible string values in single quotes. */
export type SavedNames = Record<string, string[]>;

const ROOT = join(import.meta.dirname, '..');
const LISTING_PATH = join(ROOT, 'test/compatibility/saved-names.jsonl');
const SEEDED_FUNCTIONS = ['createSeededRandom', 'getStratifiedOrder'];

export function readSavedNames(): SavedNames {
  const lines = readFileSync(LISTING_PATH, 'utf8').match(/.+/g) ?? [];
  return Object.fromEntries(lines.map((line) => JSON.parse(line) as [string, string[]]));
}

function createProgram(): ts.Program {
  const config: unknown = ts.readConfigFile(join(ROOT, 'tsconfig.json'), (path) => ts.sys.readFile(path)).config;
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  const rootNames = fileNames.filter((path) => /\/src\/main\/|\/list-saved-names\.ts$/.test(path));
  return ts.createProgram(rootNames, options);
}

/** Returns the names in the current source: those of each tagged type, and the labels that seed random number generators. */
export function listSavedNames(): SavedNames {
  const program = createProgram();
  const checker = program.getTypeChecker();
  const names: SavedNames = {};
  const addName = (path: string, name: string): void => {
    names[path] = union(Object.hasOwn(names, path) ? names[path] : [], [name]);
  };

  /** An array has the path of its elements. `ancestors` ends the traversal of a recursive type. */
  function visitType(type: ts.Type, path: string, ancestors: ts.Type[]): void {
    if (ancestors.includes(type)) return;
    const visitChild = (child: ts.Type, childPath = path): void => visitType(child, childPath, [...ancestors, type]);
    if (type.isStringLiteral()) return addName(path, `'${type.value}'`);
    if (type.isUnion()) return type.types.forEach((member) => visitChild(member));
    if (checker.isTupleType(type))
      return checker.getTypeArguments(type as ts.TypeReference).forEach((element) => visitChild(element));
    const elementType = type.getNumberIndexType() ?? type.getStringIndexType();
    if (elementType) return visitChild(elementType);
    if (!(type.flags & ts.TypeFlags.StructuredType)) return;
    for (const field of type.getProperties()) {
      const fieldType = checker.getNonNullableType(checker.getTypeOfSymbol(field));
      if (fieldType.getCallSignatures().length > 0 || field.name.startsWith('__@')) continue;
      addName(path, field.name);
      visitChild(fieldType, `${path}.${field.name}`);
    }
  }

  function visitNode(node: ts.Node, isInSeed: boolean): void {
    if (isInSeed && (ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node)))
      addName('random seeds', `'${node.text}'`);
    const isSeed = ts.isCallExpression(node) && SEEDED_FUNCTIONS.includes(node.expression.getText());
    if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) {
      const tag = ts.getJSDocTags(node).find(({ tagName }) => tagName.text === 'saved');
      if (tag) visitType(checker.getTypeAtLocation(node), ts.getTextOfJSDocComment(tag.comment) ?? '', []);
    }
    node.forEachChild((child) => visitNode(child, isInSeed || isSeed));
  }

  for (const file of program.getSourceFiles()) if (!file.isDeclarationFile) visitNode(file, false);
  return names;
}

if (import.meta.main) {
  const names = mergeWith(readSavedNames(), listSavedNames(), (listed: string[] = [], current: string[]) =>
    union(listed, current).sort(),
  );
  const lines = Object.entries(names).map((entry) => `${JSON.stringify(entry)}\n`);
  writeFileSync(LISTING_PATH, lines.sort().join(''));
}
