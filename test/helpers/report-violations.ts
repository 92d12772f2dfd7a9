// Finds statistics that are infinite, out of range, or computed from no data, in a study's tables and report.
type Row = Record<string, unknown>;
type Range = [min: number, max: number];

/** No statistic of a tiny study is this large, unless it was divided by rounding error. */
const MAX_MAGNITUDE = 1e7;
const MIN_INTERVAL_WIDTH = 1e-9;

const PROPORTION: Range = [0, 1];
const SIGNED_UNIT: Range = [-1, 1];
const NON_NEGATIVE: Range = [0, Infinity];
const UNBOUNDED: Range = [-Infinity, Infinity];

/** The valid range for each name of a column, measure, metric, check, statistic or effect size. */
const RANGES: [name: RegExp, Range][] = [
  [/^(p|p_.+|fit_p|.*accuracy.*|blurred_share|mean_blend|share_inside|share_of_people_below|area)$/, PROPORTION],
  [/^(auc.judd|shuffled.auc|sim|guess|lapse|deletion by .*|Kendall’s W|eta-squared|r)$/, PROPORTION],
  [/^(similarity.*|cc|partial.r|spearman|.*_r|kappa|randomisation|deletion gain)$/, SIGNED_UNIT],
  [/^(kl|.* index|ratio_of_.*|df|df2|sd|people_sd|deviance|rms_error|distance|F|H|V|W|ATS|chi-squared)$/, NON_NEGATIVE],
];

/** The columns that hold estimates, with the prefix of their interval's columns. */
const INTERVAL_PREFIXES = {
  estimate: 'ci',
  difference: 'ci',
  effect_size: 'effect_size',
  score: 'score',
  share: 'share',
  kappa: 'kappa',
  value: 'value',
  pse: 'pse',
  slope: 'slope',
  guess: 'guess',
  lapse: 'lapse',
};

function getRange(name: unknown): Range {
  return RANGES.find(([pattern]) => pattern.test(String(name)))?.[1] ?? UNBOUNDED;
}

/** Returns the range of a column in `row`, which may depend on what the row measures. */
function getColumnRange(row: Row, column: string): Range {
  const quantity = column.replace(/_(low|high)$/, '');
  const measureRange = getRange(row.metric ?? row.check ?? row.measure);
  if ('difference' in row && ['difference', 'ci'].includes(quantity)) {
    const width = row.difference_scale === 'log ratio' ? Infinity : measureRange[1] - measureRange[0];
    return [-width, width];
  }
  if (quantity === 'statistic') return getRange(row.statistic_name);
  if (quantity === 'effect_size') return getRange(row.effect_size_name);
  return /^(estimate|ci|score|value|chance|ceiling)$/.test(quantity) ? measureRange : getRange(quantity);
}

const isPresent = (cell: unknown) => cell !== null && cell !== undefined && !Number.isNaN(cell);

function findIntervalViolation(value: unknown, low: unknown, high: unknown): string | false {
  if (!isPresent(low) && !isPresent(high)) return false;
  if (!isPresent(value)) return 'has an interval and no estimate';
  if (!isPresent(low) || !isPresent(high)) return false;
  return high - low < MIN_INTERVAL_WIDTH && 'has an interval of no width';
}

function findTextViolation(text: string): string | false {
  const pattern = /NaN|Inf\b|Infinity|∞|\bnull\b(?! hypoth)|\de\+\d|\d{9}\.|[=<>[] ?–|, –[\],.;]|[a-zA-Z] –[.,;)]|\[\]/;
  return pattern.test(text.replaceAll('\u00a0', ' ')) && `has an undefined number in "${text}"`;
}

function* findRowViolations(row: Row): Generator<string> {
  for (const [column, cell] of Object.entries(row)) {
    if (typeof cell === 'string' && column !== 'key' && findTextViolation(cell))
      yield `${column} ${findTextViolation(cell)}`;
    if (typeof cell !== 'number') continue;
    const [min, max] = getColumnRange(row, column);
    if (Math.abs(cell) > MAX_MAGNITUDE || cell < min || cell > max) yield `${column} is out of range`;
  }
  for (const [column, prefix] of Object.entries(INTERVAL_PREFIXES)) {
    if (!(column in row)) continue;
    const violation = findIntervalViolation(row[column], row[`${prefix}_low`], row[`${prefix}_high`]);
    if (violation) yield `${column} ${violation}`;
    if (row.n_images === 0 && isPresent(row[column])) yield `${column} rests on no image`;
    // Only the tests over runs and participants have an interval on one image.
    if (row.n_images === 1 && !isPresent(row.n_observers) && isPresent(row[`${prefix}_low`]))
      yield `${column} has an interval from one image`;
  }
  if ('statistic' in row && isPresent(row.statistic) !== isPresent(row.p)) yield 'has only one of statistic and p';
  if (row.df === 0 || row.df2 === 0) yield 'has no degrees of freedom';
  if ((row.n_images === 0 || row.trials === 0) && isPresent(row.statistic ?? row.accuracy)) yield 'rests on no data';
}

/** `tables` has the rows of each CSV file, by its path. */
export function findTableViolations(tables: Record<string, Row[]>): string[] {
  return Object.entries(tables).flatMap(([path, rows]) =>
    rows.flatMap((row) =>
      [...findRowViolations(row)].map((violation) => `${path}: ${violation}: ${JSON.stringify(row)}`),
    ),
  );
}

/** Checks every string, number and plotted point in the findings, notes, tables, figures and methods. */
export function findReportViolations(value: unknown, path = 'report'): string[] {
  const violations = [];
  if (typeof value === 'string') violations.push(findTextViolation(value));
  if (typeof value === 'number') violations.push(Math.abs(value) > MAX_MAGNITUDE && `is ${value}`);
  const isObject = typeof value === 'object' && value !== null;
  if (isObject && 'interval' in value && !path.includes('.line.'))
    violations.push(findIntervalViolation(value.value, ...value.interval));
  return [
    ...violations.filter(Boolean).map((violation) => `${path} ${violation}`),
    ...(isObject ? Object.entries(value) : []).flatMap(([key, child]) =>
      findReportViolations(child, `${path}.${child?.name ?? key}`),
    ),
  ];
}
