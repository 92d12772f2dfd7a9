// Regenerates the commands and study options in docs/reference.md. Run it with `node scripts/generate-reference.ts`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Help, type Argument, type Option } from 'commander';
import { format, resolveConfig } from 'prettier';
import { z } from 'zod';
import { addCoreCommands } from '../src/main/cli/core-commands.ts';
import { addInspectCommand } from '../src/main/cli/inspect-command.ts';
import { RECIPES } from '../src/main/recipes/registry.ts';

type Schema = z.core.JSONSchema.JSONSchema;

export const REFERENCE_PATH = join(import.meta.dirname, '..', 'docs', 'reference.md');
/** The page is generated from this heading to its end. */
const FIRST_GENERATED_HEADING = '\n## Commands\n';

const help = new Help();

function formatTable(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

function formatArgumentRow(argument: Argument): string[] {
  return [`\`${argument.name()}\``, help.argumentDescription(argument)];
}

function formatOptionRow(option: Option): string[] {
  return [`\`${option.flags}\``, help.optionDescription(option)];
}

/** Returns one section for each visible command below `parent` that has no subcommands. */
function formatCommands(parent: Command, parentPath: string): string[] {
  const commands = help.visibleCommands(parent).filter((command) => command.name() !== 'help');
  return commands.flatMap((command) => {
    const path = `${parentPath} ${command.name()}`;
    if (command.commands.length > 0) return formatCommands(command, path);
    const rows = [
      ...command.registeredArguments.map(formatArgumentRow),
      ...command.options.filter((option) => !option.hidden).map(formatOptionRow),
    ];
    return [
      `### ${path}`,
      `\`${help.commandUsage(command)}\`: ${command.description()}.`,
      rows.length > 0 ? formatTable(['Argument or option', 'Meaning'], rows) : '',
    ];
  });
}

function formatNumberType({ type, minimum, exclusiveMinimum, maximum, exclusiveMaximum }: Schema): string {
  const bounds = Object.entries({ '≥': minimum, '>': exclusiveMinimum, '≤': maximum, '<': exclusiveMaximum })
    .filter(([, bound]) => typeof bound === 'number' && Math.abs(bound) < Number.MAX_SAFE_INTEGER)
    .map(([sign, bound]) => `${sign} ${bound}`);
  return `${String(type)} ${bounds.join(' and ')}`.trim();
}

function formatType(schema: Schema): string {
  const { type, anyOf, items, prefixItems, properties, additionalProperties } = schema;
  if (anyOf) return anyOf.map(formatType).join(', or ');
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ');
  if (type === 'number' || type === 'integer') return formatNumberType(schema);
  if (prefixItems) return `list of ${prefixItems.length} values`;
  if (items) return `list of: ${formatType(items as Schema)}`;
  if (properties) return `\`{${Object.keys(properties).join(', ')}}\``;
  if (additionalProperties) return `map from name to ${formatType(additionalProperties as Schema)}`;
  return [type].flat().join(', or ');
}

/** Formats `value` as YAML in flow style. Numbers are rounded to 6 significant digits. */
function formatValue(value: unknown): string {
  if (typeof value === 'number') return String(Number(value.toPrecision(6)));
  if (Array.isArray(value)) return `[${value.map(formatValue).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const entries = Object.entries(value).map(([key, entry]) => `${key}: ${formatValue(entry)}`);
  return `{${entries.join(', ')}}`;
}

function formatRecipe(recipeName: string, options: z.ZodObject): string[] {
  const { properties = {} } = z.toJSONSchema(options, { io: 'input', unrepresentable: 'any' });
  // The JSON Schema omits the default of an option that is transformed, so the defaults come from parsing.
  const defaults = options.parse({ recipe: recipeName });
  const rows = Object.entries(properties)
    .filter(([name]) => name !== 'recipe')
    .map(([name, schema]) => [`\`${name}\``, formatType(schema as Schema), `\`${formatValue(defaults[name])}\``]);
  return [`### Options of ${recipeName}`, formatTable(['Option', 'Type or range', 'Default'], rows)];
}

/** Returns the text of docs/reference.md with its generated sections rebuilt from the current definitions. */
export async function buildReference(): Promise<string> {
  const [handwrittenText] = readFileSync(REFERENCE_PATH, 'utf8').split(FIRST_GENERATED_HEADING);
  const program = new Command('likeness');
  // No command is run, so no worker entry point is needed.
  addCoreCommands(program, '');
  addInspectCommand(program);
  const sections = [
    handwrittenText + FIRST_GENERATED_HEADING,
    'This section and the next are generated from the definitions in the source by `scripts/generate-reference.ts`.',
    ...formatCommands(program, program.name()),
    '## Study options',
    '[Studies](studies.md) explains each option. A default of `null` means that the option is off, or that its value is derived from the data or from other options.',
    ...Object.entries(RECIPES).flatMap(([name, { options }]) => formatRecipe(name, options)),
  ];
  return format(sections.join('\n\n'), { ...(await resolveConfig(REFERENCE_PATH)), parser: 'markdown' });
}

if (import.meta.main) writeFileSync(REFERENCE_PATH, await buildReference());
