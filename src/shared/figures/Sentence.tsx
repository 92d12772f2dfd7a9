import type { ReactNode } from 'react';

/** Matches a Latin symbol before =, < or >, and its subscript: the z of dz, or the text after an underscore. */
const SYMBOL_PATTERN = /(?<![\p{sc=Latin}\p{N}’])([dFHMprtVWz])(z|_ATS)?(?=(?:\([\d.,\s]+\))?\s[=<>]\s)/u;

/** Renders `text` with statistical symbols in italics, as APA style requires. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(SYMBOL_PATTERN).map((part: string | undefined, index) => {
    if (index % 3 === 0 || !part) return part;
    return index % 3 === 1 ? <i key={index}>{part}</i> : <sub key={index}>{part.replace('_', '')}</sub>;
  });
}
