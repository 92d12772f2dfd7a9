// Reads a table of a model's responses or class probabilities.
import { sumBy, uniq } from 'es-toolkit';
import { isMissing, readNumbers } from '../io/tables/numbers.ts';
import { isTotalRow, readTable, type ParsedTable } from '../io/tables/read-table.ts';
import { createFileError, type LineNumber } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';
import { createNameCanonicalizer } from '../utils/normalize-name.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import { encodePredictions, type Prediction } from './predictions.ts';

const COLUMNS = {
  image: { names: ['image', 'image_name', 'file', 'file_name', 'stimulus'], required: true },
  response: { names: ['response', 'prediction', 'predicted', 'object_response'] },
  class: { names: ['class', 'class_name'] },
  probability: { names: ['probability', 'prob'] },
  condition: { names: ['condition'] },
  run: { names: ['run'] },
};
type ColumnKey = keyof typeof COLUMNS;

/** Probabilities that were rounded to two decimals can sum to slightly more than 1. */
const MAX_PROBABILITY_SUM = 1.05;

export interface PredictionTable {
  /** `bytes` are the image's encoded predictions. */
  images: { name: string; bytes: Uint8Array }[];
  hasProbabilities: boolean;
  classes: string[];
  conditions: string[];
  runs: string[];
  warnings: string[];
}

type PredictionRow = Record<'image' | 'condition' | 'run' | 'className', string> & {
  probability: number;
  line: LineNumber;
};

const compareNames = new Intl.Collator('en', { numeric: true }).compare;

/** An export of manipulated images has a directory for each condition, which is not part of an image's name. */
function stripConditionDirectory(imageName: string, condition: string): string {
  const parts = imageName.split(/[\\/]/);
  const index = parts.slice(0, -1).lastIndexOf(condition);
  return condition === '' || index < 0 ? imageName : parts.slice(index + 1).join('/');
}

function parseRows(table: ParsedTable<ColumnKey>, hasProbabilities: boolean): PredictionRow[] {
  const { file, header, position } = table;
  const probabilities = hasProbabilities ? readNumbers(table, ['probability']).probability : null;
  const getCanonicalClass = createNameCanonicalizer();
  const getCanonicalCondition = createNameCanonicalizer();
  return table.rows.map(({ cells, line }, rowIndex) => {
    const requireCell = (key: ColumnKey): string => {
      const cell = cells[position[key]];
      if (cell === '' || (key === 'probability' && isMissing(cell)))
        throw createFileError(
          file,
          `the column "${header[position[key]]}" has no ${key === 'probability' ? 'finite ' : ''}value.`,
          line,
        );
      return cell;
    };
    const probability = probabilities?.[rowIndex] ?? 1;
    if (!(probability >= 0 && probability <= 1 + 1e-6))
      throw createFileError(
        file,
        `the probability is ${requireCell('probability')}, and it must be from 0 to 1. Convert logits with a softmax, and divide percentages by 100.`,
        line,
      );
    return {
      image: stripConditionDirectory(requireCell('image'), cells[position.condition] ?? ''),
      condition: getCanonicalCondition(cells[position.condition] ?? ''),
      run: position.run < 0 ? '' : requireCell('run'),
      className: getCanonicalClass(requireCell(hasProbabilities ? 'class' : 'response')),
      probability,
      line,
    };
  });
}

/** `rows` have the same image, condition and run. */
function toPrediction(file: string, rows: PredictionRow[], hasProbabilities: boolean): Prediction {
  const [{ image, condition, run, line }] = rows;
  const duplicates = Map.groupBy(rows, ({ className }) => hasProbabilities && className)
    .values()
    .find(({ length }) => length > 1);
  if (duplicates)
    throw createFileError(
      file,
      `${image} has ${hasProbabilities ? `a probability of "${duplicates[0].className}"` : 'a response'} in line ${duplicates[0].line} already. Distinguish the rows in a column "run" or "condition".`,
      duplicates[1].line,
    );
  const total = sumBy(rows, ({ probability }) => probability);
  if (total > MAX_PROBABILITY_SUM)
    throw createFileError(file, `the probabilities of ${image} sum to ${total.toFixed(2)}, which exceeds 1.`, line);
  const probabilities = rows.map(({ className, probability }): [string, number] => [className, probability]);
  return { condition, run, probabilities: probabilities.sort(([first], [second]) => compareNames(first, second)) };
}

export default async function readPredictions({ file }: { file: string }): Promise<PredictionTable> {
  const table = await readTable(file, COLUMNS);
  const { position, header } = table;
  const hasProbabilities = position.class >= 0 && position.probability >= 0;
  if (!hasProbabilities && position.response < 0)
    throw createFileError(
      file,
      `the table needs a column "response", or the columns "class" and "probability". The header has: ${formatTruncatedList(header, 12)}.`,
      table.headerLine,
    );
  const rows = parseRows({ ...table, rows: table.rows.filter(({ cells }) => !isTotalRow(cells)) }, hasProbabilities);
  const listValues = (key: 'className' | 'condition' | 'run', noun: string, maxCount: number): string[] => {
    const values = uniq(rows.map((row) => row[key]));
    if (values.length > maxCount)
      throw createFileError(file, `the table has ${values.length} ${noun}, and the limit is ${maxCount}.`);
    return values.sort(compareNames);
  };
  const unusedColumn = header[hasProbabilities ? position.response : position.probability] as string | undefined;
  return {
    hasProbabilities,
    classes: listValues('className', 'classes', LIMITS.predictionClasses),
    conditions: listValues('condition', 'conditions', LIMITS.predictionConditions),
    runs: listValues('run', 'runs', LIMITS.predictionRuns),
    images: [...Map.groupBy(rows, ({ image }) => image)].map(([name, imageRows]) => {
      const groups = [...Map.groupBy(imageRows, ({ condition, run }) => JSON.stringify([condition, run]))];
      groups.sort(([first], [second]) => compareNames(first, second));
      return { name, bytes: encodePredictions(groups.map(([, group]) => toPrediction(file, group, hasProbabilities))) };
    }),
    warnings: [
      ...table.notes.map((note) => `${file}: ${note}`),
      ...(unusedColumn
        ? [
            `${file}: the column "${unusedColumn}" is not used. Predictions are read from "response", or from "class" with "probability".`,
          ]
        : []),
    ],
  };
}
