import { listSection } from './access';
import { jsonDocument } from './json';
import { formatTable } from './table';
import { markdownText, terminalText } from './text';
import { unknownSection } from './unknown';
import { widens } from '../../analysis/diff/diff';
import { describeResource, groupChanges } from '../../analysis/diff/summary';
import type { ChangeGroup } from '../../analysis/diff/summary';
import type { AccessDiff, Change } from '../../analysis/diff/types';
import { toApiResource } from '../../model/api-resource';
import { shortList } from '../../model/near-miss';
import type { Format, Io } from '../command';

/** The changes and the three other sections together fit a pull request comment, which GitHub limits to 65,536 characters. */
const SECTION_LENGTH = { changes: 36_000, other: 8000 };
const MOST_REASONS = 3;

const CSV_HEADER = [
  'effect', 'certain', 'principal', 'condition', 'catalog', 'region', 'resource', 'permissions', 'grantable',
  'columns', 'rows_before', 'rows_after', 'why',
];

export function formatDiff(diff: AccessDiff, format: Format, all: boolean, io: Io): Iterable<string> {
  if (format === 'json') {
    const { hazards, unknown, notes } = diff;
    return jsonDocument({ widened: widens(diff), changes: diff.changes.map(changeAsJson), hazards, unknown, notes });
  }
  if (format !== 'csv') return report(diff, format, all, io);
  io.stderr(diff.hazards.map(({ message }) => `Hazard: ${terminalText(message)}\n`).join(''));
  unknownSection(diff.unknown, format, io);
  return formatTable({ header: CSV_HEADER, rows: diff.changes.map(changeAsRow) }, format);
}

function changeAsJson({ target, cells, ...change }: Change): unknown {
  const named = target.kind === 'table' || target.kind === 'database' ? { ...target, kind: undefined } : {};
  return {
    ...change,
    ...named,
    resource: toApiResource(target),
    columns: cells?.columns ?? [],
    rowsBefore: cells?.rowsBefore,
    rowsAfter: cells?.rowsAfter,
  };
}

function changeAsRow(change: Change): string[] {
  const { effect, certain, principal, condition = '', target, region, permissions, grantable, cells, why } = change;
  return [
    effect, String(certain), principal, condition, target.catalog, region, describeResource(change), permissions.join(' '), grantable.join(' '),
    cells?.columns.join(', ') ?? '', cells?.rowsBefore ?? '', cells?.rowsAfter ?? '', why.join('; '),
  ];
}

function* report(diff: AccessDiff, format: Format, all: boolean, io: Io): Iterable<string> {
  const markdown = format === 'markdown';
  const limited = (entries: readonly string[], length: number): string => (all ? entries : within(entries, length, markdown ? '-' : ' ')).join('');
  const groups = groupChanges(diff.changes).map(markdown ? groupAsMarkdown : groupAsText);
  const sections = [
    listSection('Hazards of the deploy', diff.hazards.map(({ message }) => message), format),
    unknownSection(diff.unknown, format, io),
    listSection('Notes', diff.notes, format),
  ];
  yield markdown ? `**${verdict(diff)}**\n` : `${verdict(diff)}\n`;
  if (groups.length > 0) yield `\n${limited(groups, SECTION_LENGTH.changes)}`;
  for (const section of sections) yield limited(section.match(/.*\n/g) ?? [], SECTION_LENGTH.other);
}

function within(entries: readonly string[], length: number, bullet: string): string[] {
  let used = 0;
  const kept = entries.filter((entry) => (used += entry.length) <= length);
  const more = entries.length - kept.length;
  return more === 0 ? kept : [...kept, `${bullet} ... and ${more} more. Add --all to list them.\n`];
}

function verdict(diff: AccessDiff): string {
  const counts = (['gain', 'loss'] as const).flatMap((effect) => {
    const { size } = new Set(diff.changes.filter((change) => change.effect === effect).map(({ principal }) => principal));
    return size === 0 ? [] : `${size} ${size === 1 ? 'principal' : 'principals'} ${verb(effect, true, size)} access`;
  }).join(', ');
  const detail = counts ? `: ${counts}.` : '.';
  if (diff.changes.some(({ effect, certain }) => effect === 'gain' && certain)) return `Access widens${detail}`;
  if (widens(diff)) return `Access may widen${detail}`;
  return counts ? `Access narrows${detail}` : 'No change in access.';
}

function verb(effect: Change['effect'], certain: boolean, subjects: number): string {
  const stem = effect === 'gain' ? 'gain' : 'lose';
  return certain ? stem + (subjects === 1 ? 's' : '') : `may ${stem}`;
}

function reasons({ why }: ChangeGroup): string[] {
  return why.length > MOST_REASONS + 1 ? [...why.slice(0, MOST_REASONS), `and ${why.length - MOST_REASONS} more reasons`] : [...why];
}

function groupAsText(group: ChangeGroup): string {
  const { effect, certain, principals, resources, what } = group;
  const sign = effect === 'gain' ? '+' : '-';
  const headline = `${sign} ${shortList(principals)} ${verb(effect, certain, principals.length)} on ${shortList(resources)}: ${what}`;
  return [headline, ...reasons(group).map((reason) => `    ${reason}`)].map((line) => `${terminalText(line)}\n`).join('');
}

function groupAsMarkdown(group: ChangeGroup): string {
  const { effect, certain, principals, resources, what } = group;
  const [who, where] = [principals, resources].map((names) => markdownText(shortList(names)));
  return `- **${who} ${verb(effect, certain, principals.length)}** on ${where}: ${markdownText(what)}\n`
    + reasons(group).map((reason) => `  - ${markdownText(reason)}\n`).join('');
}
