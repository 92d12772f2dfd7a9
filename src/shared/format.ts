// The renderer imports this module too, so it has no imports.
export function formatNumber(value: number, decimalCount = 2): string {
  if (Number.isNaN(value)) return '–';
  // Rounding must not leave a minus sign on zero.
  return (Number(value.toFixed(decimalCount)) + 0).toFixed(decimalCount).replace('-', '−').replace('Infinity', '∞');
}

export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
}

/** Quotes a name that may contain commas. */
export const quoteName = (name: string): string => `“${name}”`;

/** Joins the first `maxCount` of `items`, and states how many more there are. */
export function formatTruncatedList(items: readonly string[], maxCount = 5): string {
  const visibleItems = items.slice(0, maxCount).join(', ');
  return items.length > maxCount ? `${visibleItems} and ${items.length - maxCount} more` : visibleItems;
}

export function formatPaths(files: readonly { path: string }[], maxCount?: number): string {
  return formatTruncatedList(
    files.map(({ path }) => path),
    maxCount,
  );
}

/** Reads `0.5,0.5`, and a list as Python prints it. What is not a number becomes NaN. */
export function parseNumberList(list: string): number[] {
  return (list.match(/[^\s,()[\]]+/g) ?? []).map(Number);
}

export function describeMissingWeights({ repository, megabytes }: { repository: string; megabytes?: number }): string {
  return `The weights ${repository}${megabytes ? ` (${megabytes} MB)` : ''} are not installed on this computer.`;
}

export function describeQueuedStudy(name: string): string {
  return `A study named ${quoteName(name)} is already queued or running. To queue another, give it a different name.`;
}
