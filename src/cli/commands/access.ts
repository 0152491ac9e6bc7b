import type { Unknown } from '../../analysis/estate';
import { evaluate } from '../../analysis/evaluate/evaluator';
import { ALL_ROWS, rowsOf } from '../../analysis/evaluate/rows';
import { OTHER } from '../../analysis/evaluate/types';
import type { Access, Evaluator, GovernedTable, SelfGrant } from '../../analysis/evaluate/types';
import { distinctUnknowns } from '../../analysis/evaluate/unknowns';
import { columnsByRows, describeColumnList, describeReason, describeSelfGrant, describeWho, tableNamer } from '../../analysis/explain/wording';
import { describeOrigin } from '../../analysis/origin';
import { keyOf, sortedBy, sortedSet } from '../../model/collections';
import type { Command, Format, Io } from '../command';
import { everyTable, FILTER_OPTIONS, readFilters } from '../filters';
import type { Filters } from '../filters';
import { accessJson, listSection } from '../output/access';
import { jsonDocument } from '../output/json';
import { formatTable } from '../output/table';
import { unknownSection } from '../output/unknown';
import { readSources, SOURCE_OPTIONS } from '../sources';

export const access: Command = {
  usage: '[SOURCE...]',
  details: 'Lists who can read which columns and rows of each table, and through which grants.\n'
    + "'DB.*' stands for any table of the database that the sources do not name, such as one added tomorrow.",
  options: { ...FILTER_OPTIONS, ...SOURCE_OPTIONS },
  formats: ['text', 'json', 'csv', 'markdown'],
  run(args, io) {
    const evaluator = evaluate(readSources(args));
    const listing = new Listing(evaluator, readFilters(args, evaluator));
    return { output: args.format === 'json' ? asJson(listing) : asTable(listing, args.format, io) };
  },
};

/** The entries are made one at a time, as they are written: a whole estate's can be far larger than the estate. */
class Listing {
  public readonly tables: readonly GovernedTable[];
  private readonly met = new Map<string, Unknown>();

  constructor(public readonly evaluator: Evaluator, private readonly filters: Filters) {
    this.tables = filters.tables ? [...filters.tables] : everyTable(evaluator);
  }

  public *entries(wanted: (table: GovernedTable) => boolean = () => true): Iterable<Access> {
    for (const entry of this.candidates(wanted)) {
      for (const unknown of entry.unknown) this.met.set(keyOf(unknown.reason, unknown.origin), unknown);
      const narrowed = this.narrow(entry);
      if (narrowed) yield narrowed;
    }
  }

  /** Complete once the entries have been read. */
  public *unknown(): Iterable<Unknown> {
    const { tables, columnsOf } = this.filters;
    const databases = new Set(this.tables.map((table) => table.database));
    // What is unknown about a table that the filters left out may be the very tag or column that would have let it in.
    const isAside = ({ database }: Unknown): boolean => database !== undefined && !!tables && !columnsOf && !databases.has(database);
    yield* distinctUnknowns([...this.evaluator.estate.unknown.filter((unknown) => !isAside(unknown)), ...this.met.values()]);
  }

  public selfGrants(): SelfGrant[] {
    const found = new Map<string, SelfGrant>();
    for (const table of this.tables) {
      for (const one of this.evaluator.selfGrants(table)) found.set(`${one.principal} ${one.how}`, one);
    }
    return sortedBy(found.values(), (one) => one.principal).filter(({ principal }) => this.filters.principals?.includes(principal) ?? true);
  }

  private *candidates(wanted: (table: GovernedTable) => boolean): Iterable<Access> {
    const { evaluator, filters: { principals, tables } } = this;
    if (principals && !tables) {
      for (const principal of principals) yield* evaluator.accessOf(principal).filter(({ table }) => wanted(table));
      return;
    }
    for (const table of this.tables.filter(wanted)) {
      yield* principals ? principals.map((principal) => evaluator.access(principal, table)) : evaluator.accessTo(table);
    }
  }

  private narrow(entry: Access): Access | undefined {
    const asked = this.filters.columnsOf?.(entry.table);
    if (!asked) return entry.permissions.length > 0 ? entry : undefined;
    const columns = new Map(asked.flatMap((column): [string, string][] => {
      const rows = rowsOf(entry, column);
      return rows === undefined ? [] : [[column, rows]];
    }));
    const via = entry.via.filter((reason) => reason.columns.some((column) => columns.has(column)));
    return columns.size > 0 ? { ...entry, columns, via } : undefined;
  }
}

function asJson(listing: Listing): Iterable<string> {
  // Asked for alone, tomorrow's table is the answer. Beside real tables it is kept apart from them.
  const hasNamed = listing.tables.length !== 1;
  const isApart = (table: GovernedTable): boolean => hasNamed && table.table === OTHER;
  function* entries(wanted: (table: GovernedTable) => boolean): Iterable<object> {
    for (const entry of listing.entries(wanted)) yield accessJson(entry);
  }
  return jsonDocument({
    access: entries((table) => !isApart(table)),
    otherTables: entries(isApart),
    selfGrants: listing.selfGrants().map(({ principal, how, origin }) => ({ principal, how, declared: describeOrigin(origin) })),
    unknown: listing.unknown(),
    assumptions: listing.evaluator.assumptions(listing.tables),
  });
}

function* asTable(listing: Listing, format: Format, io: Io): Iterable<string> {
  const { evaluator } = listing;
  const rows = format === 'csv' ? csvRows(listing) : [...textRows(listing)];
  if (format === 'csv') yield* formatTable({ header: CSV_HEADER, rows }, format);
  else if (Array.isArray(rows) && rows.length === 0) yield 'No grant in these sources gives such access to a table that they show.\n';
  else yield* formatTable({ header: ['Principal', 'Table', 'Permissions', 'Columns', 'Rows', 'Via'], rows }, format);

  const selfGrants = listing.selfGrants().map((one) => `${evaluator.nameOf(one.principal)} ${describeSelfGrant(one)}`);
  const notes = listSection('Can grant themselves access', selfGrants, format) + listSection('Assumed', evaluator.assumptions(listing.tables), format);
  if (format === 'csv') io.stderr(notes);
  else yield notes;
  yield unknownSection([...listing.unknown()], format, io);
}

/** One row for each row filter. An entry that reads nothing has one all the same. */
function rowGroups({ columns }: Access): [rows: string, columns: string[]][] {
  return columns.size > 0 ? columnsByRows(columns) : [['', []]];
}

function* textRows(listing: Listing): Iterable<string[]> {
  const { evaluator } = listing;
  const nameOf = tableNamer(evaluator);
  for (const entry of listing.entries()) {
    const { table, permissions, via, unknown } = entry;
    const kind = table.table === OTHER ? ' (other tables)' : table.link ? ' (link)' : '';
    const shown = permissions.filter((permission) => permission !== 'DESCRIBE' || permissions.length === 1).join(', ');
    const declared = sortedSet(via.map(({ kind: how, origin }) => (how === 'iam' || !origin ? 'IAMAllowedPrincipals' : describeOrigin(origin))));
    for (const [rows, columns] of rowGroups(entry)) {
      yield [
        describeWho(evaluator, entry),
        nameOf(table) + kind,
        shown + (unknown.length > 0 ? ' (undecided)' : ''),
        columns.length === 0 ? '' : describeColumnList(columns, table),
        rows === ALL_ROWS ? 'all' : rows,
        declared.join(', '),
      ];
    }
  }
}

const CSV_HEADER = ['principal', 'condition', 'catalog', 'database', 'table', 'region', 'permissions', 'columns', 'hidden', 'rows', 'undecided', 'via'];

function* csvRows(listing: Listing): Iterable<string[]> {
  for (const entry of listing.entries()) {
    const { principal, condition = '', table, permissions, via, unknown } = entry;
    const hidden = entry.columns.has(OTHER) ? table.columns.filter((column) => !entry.columns.has(column)) : [];
    const reasons = via.map((reason) => describeReason(listing.evaluator, reason, principal)).join('; ');
    for (const [rows, columns] of rowGroups(entry)) {
      const place = [table.catalog, table.database, table.table, table.region];
      yield [principal, condition, ...place, permissions.join(' '), columns.join(' '), hidden.join(' '), rows, unknown.length > 0 ? 'yes' : '', reasons];
    }
  }
}
