const TRUE_PATTERN = /^(1([.,]0+)?|y|yes|t|true|x|animate|face|present)$/i;
const FALSE_PATTERN = /^(0([.,]0+)?|n|no|f|false|inanimate|no.?face|non.?face|absent)$/i;

/** Parses the common spellings of true and false in a metadata cell. Returns null for any other text. */
export function parseBooleanCell(cell = ''): boolean | null {
  return TRUE_PATTERN.test(cell) ? true : FALSE_PATTERN.test(cell) ? false : null;
}
