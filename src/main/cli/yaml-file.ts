import { resolve } from 'node:path';
import { parse, YAMLError } from 'yaml';
import { parseMapping, type GazeMapping } from '../gaze/mapping.ts';
import { describeError, createFileError } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';
import { readText } from '../io/text.ts';

type YamlDocument = Record<string, unknown>;

/** Reads a YAML settings file. An error that `validate` throws is reported with the file's name. */
export async function readYamlFile(file: string, validate: (document: YamlDocument) => unknown): Promise<YamlDocument> {
  const text = await readText(file, LIMITS.settingsBytes);
  try {
    const document: unknown = parse(text);
    if (document === null || typeof document !== 'object' || Array.isArray(document))
      throw new Error('it must be a list of lines such as "name: value".');
    validate(document as YamlDocument);
    return document as YamlDocument;
  } catch (error) {
    if (error instanceof YAMLError)
      throw createFileError(file, `${error.message.replace(/ at line [^]*/, '')}.`, error.linePos?.[0].line);
    throw createFileError(file, describeError(error));
  }
}

export async function readMappingFile(file: string | undefined): Promise<GazeMapping | undefined> {
  if (file === undefined) return undefined;
  const mapping = parseMapping(await readYamlFile(file, parseMapping));
  return { ...mapping, ...(mapping.resourceFolder && { resourceFolder: resolve(mapping.resourceFolder) }) };
}
