import { markdownText, terminalText } from './text';
import type { Format } from '../command';

export interface Table {
  readonly header: readonly string[];
  readonly rows: Iterable<readonly string[]>;
}

/** A longer cell pushes the rest of its own row aside instead of widening every row. */
const WIDEST_COLUMN = 110;

/** The lines of a table as CSV, as Markdown, or for any other format as aligned text. */
export function formatTable(table: Table, format: Format): Iterable<string> {
  return format === 'csv' ? csvTable(table) : format === 'markdown' ? markdownTable(table) : textTable(table);
}

function* textTable({ header, rows }: Table): Iterable<string> {
  const lines = [header.map((title) => title.toUpperCase()), ...Array.from(rows, (row) => row.map(terminalText))];
  const widths = header.map((_, i) => lines.reduce((width, cells) => Math.max(width, Math.min(cells[i].length, WIDEST_COLUMN)), 0));
  for (const cells of lines) yield `${cells.map((cell, i) => cell.padEnd(widths[i])).join('  ').trimEnd()}\n`;
}

function* markdownTable({ header, rows }: Table): Iterable<string> {
  const line = (cells: readonly string[]): string => `| ${cells.map(markdownText).join(' | ')} |\n`;
  yield line(header);
  yield `|${'---|'.repeat(header.length)}\n`;
  for (const row of rows) yield line(row);
}

function* csvTable({ header, rows }: Table): Iterable<string> {
  yield csvLine(header);
  for (const row of rows) yield csvLine(row);
}

/** A cell that a spreadsheet would run as a formula starts with an apostrophe. */
export function csvLine(cells: readonly string[]): string {
  const quoted = cells.map((cell) => {
    const text = /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
    return /[",;\t\r\n]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
  });
  return `${quoted.join(',')}\n`;
}
