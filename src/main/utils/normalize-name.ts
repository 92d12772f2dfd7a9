/** Returns the NFC form of `name`, because macOS file names and tables can encode an accent differently. */
export const normalizeUnicode = (name: string): string => name.normalize('NFC');

/** Returns a key that is equal for names that differ only in Unicode normalisation or letter case. */
export const foldCase = (name: string): string => normalizeUnicode(name).toLowerCase();

/** Returns a function that gives each name its spelling in `existingNames`, or else the spelling with which it first occurred. */
export function createNameCanonicalizer(
  existingNames: readonly string[] = [],
  getKey = foldCase,
): (name: string) => string {
  const canonicalNames = new Map(existingNames.map((name) => [getKey(name), name]));
  return (name) => {
    const key = getKey(name);
    if (!canonicalNames.has(key)) canonicalNames.set(key, name);
    return canonicalNames.get(key) ?? name;
  };
}
