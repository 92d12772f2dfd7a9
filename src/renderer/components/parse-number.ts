const MINUS_SIGNS = /[−‐‑‒–—－]/g;
const SUPERSCRIPTS = /[⁺⁻⁰¹²³⁴-⁹]+/g;
/** Spaces count as part of a number only between groups of three digits, as in 10 000 and 0.000 05. */
const DIGITS = String.raw`(\d+|\d{1,3}( \d{3})+)?([.,](\d{3} )*\d*)?`;
const NUMBER = new RegExp(String.raw`^[+-]? ?${DIGITS}( ?e ?[+-]? ?\d+)?$`);
/** 1,500 is a decimal in one locale and a thousand in another. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const INCOMPLETE = /^[+-]?([.,]?|[\d.,]+e[+-]?)$/;

/** Rewrites a Unicode minus, any run of spaces, and a power of ten such as 5 × 10⁻⁵. */
function normalizeText(text: string): string {
  return text
    .replace(SUPERSCRIPTS, (exponent) => `^${exponent.normalize('NFKC')}`)
    .replace(MINUS_SIGNS, '-')
    .replace(/[\s\u200b]+/g, ' ')
    .trim()
    .toLowerCase()
    .replace(/^10 ?\^/, '1e')
    .replace(/ ?[×x*·] ?10 ?\^/, 'e');
}

/** Returns undefined for blank text, and NaN for text that is not exactly one finite number. */
export function parseTypedNumber(text: string): number | undefined {
  const normalized = normalizeText(text);
  if (normalized === '') return undefined;
  if (!NUMBER.test(normalized) || AMBIGUOUS.test(normalized)) return NaN;
  const value = Number(normalized.replaceAll(' ', '').replace(',', '.'));
  return Number.isFinite(value) ? value : NaN;
}

/** Whether `text` is the start of a number, such as "-" or "1e". */
export function isIncompleteNumber(text: string): boolean {
  return text !== '' && INCOMPLETE.test(normalizeText(text));
}

/** Returns the error message for `text` that could not be parsed as a number. */
export function describeInvalidNumber(text: string): string {
  const normalized = normalizeText(text);
  if (!AMBIGUOUS.test(normalized)) return 'Enter a number.';
  return `Write ${normalized.replace(',', '')} or ${Number(normalized.replace(',', '.'))}.`;
}
