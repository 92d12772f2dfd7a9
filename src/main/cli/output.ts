export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));

export function formatAlignedTable(rows: string[][]): string {
  const widths = rows[0].map((_, columnIndex) => Math.max(...rows.map((row) => row[columnIndex].length)));
  return rows
    .map((row) =>
      row
        .map((cell, columnIndex) => cell.padEnd(widths[columnIndex]))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
