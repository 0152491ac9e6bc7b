/*
 * Control characters, and the marks that reorder text, could make a terminal show something other than what is there.
 */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const UNSAFE_BETWEEN_LINES = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028\u2029]/gu;

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** A name as one line that a terminal shows as it is. */
export function terminalText(text: string): string {
  return text.replace(UNSAFE, unicodeEscape);
}

/** The same for text that may have several lines. */
export function terminalLines(text: string): string {
  return text.replace(UNSAFE_BETWEEN_LINES, unicodeEscape);
}

/** Text that Markdown shows as it is, in a paragraph or a table cell. */
export function markdownText(text: string): string {
  return (
    terminalText(text)
      // An underscore inside a word marks nothing, and names are full of them.
      .replace(/[\\`*[\]<>|~&$#!]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/|[\w+-]+:(?!\S))|(?<=\bwww)\./gi, '\\$&')
      // An escaped @ would still notify someone from a pull request.
      .replace(/@/g, '@<!-- -->')
  );
}

export function csvLine(cells: readonly string[]): string {
  return `${csvCells(cells)}\n`;
}

/** A cell that a spreadsheet would run as a formula starts with an apostrophe. */
export function csvCells(cells: readonly string[]): string {
  return cells.map(csvCell).join(',');
}

function csvCell(cell: string): string {
  const text = /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
}

/** Makes a function that gives what `csvLine` does. It is quicker where most cells are those of the line before. */
export function csvLines(): (cells: readonly string[]) => string {
  let before: readonly string[] = [];
  const written: string[] = [];
  return (cells) => {
    written.length = cells.length;
    for (let i = 0; i < cells.length; i++) if (cells[i] !== before[i]) written[i] = csvCell(cells[i]);
    before = cells;
    return `${written.join(',')}\n`;
  };
}
