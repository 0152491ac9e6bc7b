import type { Format } from './io';
import { textTable } from './text-table';
import { csvLines, markdownText } from '../../model/escaping';

export interface OutputTable {
  readonly header: readonly string[];
  readonly rows: Iterable<readonly string[]>;
  /** In text that would be too wide, this column becomes a heading above the rows that share its value. */
  readonly headings?: number;
}

/** The lines of a table as CSV, as Markdown, or for any other format as aligned text. `width` is the terminal's. */
export function* formatTable(table: OutputTable, format: Format, width?: number): Iterable<string> {
  if (format !== 'csv' && format !== 'markdown') return yield* textTable(table, width);
  const line = format === 'csv' ? csvLines() : markdownLine;
  yield line(table.header);
  if (format === 'markdown') yield `|${'---|'.repeat(table.header.length)}\n`;
  for (const row of table.rows) yield line(row);
}

function markdownLine(cells: readonly string[]): string {
  return `| ${cells.map(markdownText).join(' | ')} |\n`;
}
