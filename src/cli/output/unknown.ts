import { markdownText, terminalText } from './text';
import type { Unknown } from '../../analysis/estate';
import { describeOrigin } from '../../analysis/origin';
import type { Format, Io } from '../command';

/** What follows a command's answer when some of it is unknown. CSV has no place for that, so it goes to standard error. */
export function unknownSection(unknown: readonly Unknown[], format: Format, io: Io): string {
  if (unknown.length === 0) return '';
  const lines = [...new Set(unknown.map(({ reason, origin }) => (origin ? `${describeOrigin(origin)}: ${reason}` : reason)))];
  if (format === 'markdown') return `\n**Unknown**\n\n${lines.map((line) => `- ${markdownText(line)}\n`).join('')}`;
  const text = `Unknown:\n${lines.map((line) => `  ${terminalText(line)}\n`).join('')}`;
  if (format !== 'csv') return `\n${text}`;
  io.stderr(text);
  return '';
}
