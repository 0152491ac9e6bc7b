import type { Command } from './command';
import { evaluate } from '../../analysis/evaluate/evaluator';
import { ALL_ROWS } from '../../analysis/evaluate/rows';
import { OTHER } from '../../analysis/evaluate/types';
import type { Access, Evaluator, GovernedTable, Reason } from '../../analysis/evaluate/types';
import { describeLink, routeClauses } from '../../analysis/explain/route-wording';
import {
  columnsByRows,
  describeColumnList,
  describeReason,
  describeTerms,
  describeWho,
  tableNamer,
} from '../../analysis/explain/wording';
import { AccessListing } from '../../analysis/listing/access-listing';
import type { ListedAccess, ListedSelfGrant } from '../../analysis/listing/access-listing';
import { resolveFilters } from '../../analysis/listing/filters';
import type { TagSetAccess } from '../../analysis/listing/tag-sets';
import { describeOrigin, resourceKey } from '../../analysis/origin';
import type { Cells, Permit } from '../../analysis/routes/types';
import { sortedSet } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { shortList } from '../../model/near-miss';
import { isComparable } from '../../model/row-filter/policy-rows';
import { describeExpression, tableName } from '../../model/targets';
import { FILTER_OPTIONS, listingQuery } from '../options/filters';
import { readSources, DATED_SOURCE_OPTIONS } from '../options/sources';
import { accessJson, selfGrantJson, tagSetJson } from '../output/access';
import type { Format, Io } from '../output/io';
import { jsonDocument } from '../output/json';
import { listSection } from '../output/section';
import { formatTable } from '../output/table';
import { unknownSection } from '../output/unknown';

const TEXT_HEADER = ['Principal', 'Table', 'Permissions', 'Columns', 'Rows', 'Via'];
const CSV_HEADER = [
  'principal',
  'condition',
  'catalog',
  'database',
  'table',
  'region',
  'permissions',
  'columns',
  'hidden',
  'rows',
  'undecided',
  'via',
];
const ROWS_PER_PAGE = 1000;

export const access: Command = {
  usage: '[SOURCE...]',
  details:
    'Lists who can read which columns and rows of each table, by a grant or by any other route.\n' +
    "'DB.*' stands for any table of the database that the sources do not name, such as one added tomorrow.",
  options: { ...FILTER_OPTIONS, ...DATED_SOURCE_OPTIONS },
  formats: ['text', 'json', 'csv', 'markdown'],
  run(args, io) {
    const evaluator = evaluate(readSources(args));
    const listing = new AccessListing(evaluator, resolveFilters(listingQuery(args), evaluator));
    return { output: args.format === 'json' ? asJson(listing) : asTable(listing, args.format, io) };
  },
};

function asJson(listing: AccessListing): Iterable<string> {
  // The OTHER table is kept apart from real ones. Where the listing has no real one of its database, it is the whole
  // answer.
  const withNamed = new Set(
    listing.tables.filter((table) => table.table !== OTHER).map((table) => listing.evaluator.database(table)),
  );
  const isApart = (table: GovernedTable): boolean =>
    table.table === OTHER && withNamed.has(listing.evaluator.database(table));
  const json = (entry: ListedAccess): object => accessJson(listing.evaluator, entry);
  return jsonDocument({
    access: mapped(
      listing.entries((table) => !isApart(table)),
      json,
    ),
    otherTables: mapped(listing.entries(isApart), json),
    tagSets: mapped(listing.tagSets(), tagSetJson),
    selfGrants: mapped(listing.selfGrants(), selfGrantJson),
    unknown: listing.unknown(),
    assumptions: listing.assumptions(),
  });
}

function* mapped<T>(items: Iterable<T>, json: (item: T) => object): Iterable<object> {
  for (const item of items) yield json(item);
}

function* asTable(listing: AccessListing, format: Format, io: Io): Iterable<string> {
  const { evaluator } = listing;
  if (format === 'csv') {
    yield* formatTable({ header: CSV_HEADER, rows: csvRows(listing) }, format);
  } else {
    yield* pages(listing, format, io);
  }

  const selfGrants = Array.from(listing.selfGrants(), (one) => describeSelfGrant(evaluator, one));
  const notes =
    listSection('Can grant themselves access', selfGrants, format) +
    listSection('Assumed', listing.assumptions(), format);
  if (format === 'csv') io.stderr(notes);
  else yield notes;
  yield unknownSection([...listing.unknown()], format, io);
}

/** Aligning a table takes all of its rows, so a long listing goes out as several. */
function* pages(listing: AccessListing, format: Format, io: Io): Iterable<string> {
  const table = (rows: string[][]): Iterable<string> =>
    formatTable({ header: TEXT_HEADER, rows, headings: TEXT_HEADER.indexOf('Table') }, format, io.width);
  let page: string[][] = [];
  for (const row of textRows(listing)) {
    if (page.length === ROWS_PER_PAGE) {
      yield* table(page);
      yield '\n';
      page = [];
    }
    page.push(row);
  }
  if (page.length > 0) return yield* table(page);
  const doubt = [...listing.unknown()].length > 0 ? ', but there may be some: see what is unknown' : '';
  yield `These sources show no such access to a table${doubt}.\n`;
}

function describeSelfGrant(evaluator: Evaluator, { route, tables }: ListedSelfGrant): string {
  const on = tables ? `, for ${shortList(tables.map(tableName))}` : '';
  return `${describeWho(evaluator, route)} ${inOneLine(routeClauses(evaluator, route), route)}${on}`;
}

function inOneLine(clauses: readonly string[], { conditions }: Pick<Permit, 'conditions'>): string {
  return clauses.join(', which ') + (conditions.length > 0 ? `, if ${conditions.join(', and ')}` : '');
}

/** One way in which a principal has some cells: by its own grants, or by one route. */
interface Way extends Pick<Cells, 'columns'> {
  readonly permissions: readonly string[];
  readonly doubt?: 'undecided' | 'may';
  readonly via: string;
}

function waysOf(
  evaluator: Evaluator,
  { access: own, routes }: ListedAccess,
  describe: (via: readonly Reason[]) => string,
): Way[] {
  const ways = routes.map((route): Way => {
    const via = inOneLine(routeClauses(evaluator, route), route);
    return {
      columns: route.columns,
      permissions: route.permissions,
      via,
      doubt: route.conditions.length > 0 ? 'may' : undefined,
    };
  });
  const isHeld = routes.length === 0 || own.via.some(({ kind }) => kind !== 'admin');
  if (!isHeld) return ways;
  const doubt = own.unknown.length > 0 ? 'undecided' : undefined;
  const held = apartIfUndecided(own).map(({ columns, permissions, via }): Way => ({
    columns,
    permissions,
    via: describe(via),
    doubt,
  }));
  return held.concat(ways);
}

/** Grants that may not be there are not added up, since they may never be there together. */
function apartIfUndecided(own: Access): Access[] {
  if (own.unknown.length === 0) return [own];
  const undecided = new Set(own.unknown.map(({ origin }) => origin && resourceKey(origin)));
  const isUndecided = ({ origin }: Reason): boolean => origin !== undefined && undecided.has(resourceKey(origin));
  if (own.via.filter(isUndecided).length < 2) return [own];
  const grants = own.via.filter(({ kind }) => kind !== 'admin');
  return grants.map((reason) => {
    const read = reason.columns.filter((column) => own.columns.has(column));
    // A row policy narrows all of a reader's grants at once.
    const columns = new Map(read.map((one) => [one, own.rowPolicies?.length ? own.columns.get(one)! : reason.rows]));
    return { ...own, permissions: reason.permissions, columns, via: [reason] };
  });
}

/** The tags that no table in the sources has. */
function* unmatchedTagSets(listing: AccessListing): Iterable<TagSetAccess & Pick<Way, 'doubt' | 'via'>> {
  for (const entry of listing.tagSets()) {
    if (entry.hasTables) continue;
    const { chain, grant } = entry;
    const conditions = chain.flatMap((link) => link.conditions);
    const place = describeOrigin(grant.origin);
    const clauses = [...chain.map((link) => describeLink(listing.evaluator, link)), `holds the grant (${place})`];
    const via = chain.length > 0 ? inOneLine(clauses, { conditions }) : place;
    yield { ...entry, via, doubt: conditions.length > 0 ? 'may' : undefined };
  }
}

/** One row for each row filter. An entry that reads nothing has one all the same. */
function rowsText(rows: string): string {
  if (rows === ALL_ROWS) return 'all';
  return rows === '' || isComparable(rows) ? rows : `unknown: ${rows}`;
}

function rowGroups({ columns }: Pick<Way, 'columns'>): [rows: string, columns: string[]][] {
  return columns.size > 0 ? columnsByRows(columns) : [['', []]];
}

function permissionsText({ permissions, doubt }: Pick<Way, 'permissions' | 'doubt'>): string {
  const shown = permissions.filter((permission) => permission !== 'DESCRIBE' || permissions.length === 1);
  return shown.join(', ') + (doubt ? ` (${doubt})` : '');
}

function whereDeclared(via: readonly Reason[]): string {
  const places = via.map(({ kind, origin, grant }) => {
    const name = kind === 'iam' || !origin ? 'IAMAllowedPrincipals' : describeOrigin(origin);
    return grant ? name + describeTerms(grant) : name;
  });
  return sortedSet(places).join(', ');
}

function* textRows(listing: AccessListing): Iterable<string[]> {
  const { evaluator } = listing;
  const nameOf = tableNamer(evaluator);
  for (const entry of listing.entries()) {
    const { table } = entry.access;
    const kind = table.table === OTHER ? ' (other tables)' : table.link ? ' (link)' : '';
    for (const way of waysOf(evaluator, entry, whereDeclared)) {
      for (const [rows, columns] of rowGroups(way)) {
        yield [
          describeWho(evaluator, entry.access),
          nameOf(table) + kind,
          permissionsText(way),
          columns.length === 0 ? '' : describeColumnList(columns, table),
          rowsText(rows),
          way.via,
        ];
      }
    }
  }
  for (const entry of unmatchedTagSets(listing)) {
    const cells = entry.permissions.includes('SELECT') ? ['those with the tags', 'all'] : ['', ''];
    yield [describeWho(evaluator, entry), taggedTables(entry), permissionsText(entry), ...cells, entry.via];
  }
}

function taggedTables({ tags }: TagSetAccess): string {
  return `tables tagged ${describeExpression(tags)}`;
}

/** Most readers of a table share their columns. */
const csvRowGroups = oncePer((columns: Way['columns']) =>
  rowGroups({ columns }).map(([rows, some]) => [rows, some.join(' ')]),
);

function* csvRows(listing: AccessListing): Iterable<string[]> {
  const { evaluator } = listing;
  for (const entry of listing.entries()) {
    const { principal, condition = '', table } = entry.access;
    const reasons = (via: readonly Reason[]): string =>
      via.map((reason) => describeReason(evaluator, reason, principal)).join('; ');
    for (const way of waysOf(evaluator, entry, reasons)) {
      const hidden = way.columns.has(OTHER) ? table.columns.filter((column) => !way.columns.has(column)) : [];
      for (const [rows, columns] of csvRowGroups(way.columns)) {
        yield [
          principal,
          condition,
          table.catalog,
          table.database,
          table.table,
          table.region,
          way.permissions.join(' '),
          columns,
          hidden.join(' '),
          rows,
          way.doubt ? 'yes' : '',
          way.via,
        ];
      }
    }
  }
  for (const entry of unmatchedTagSets(listing)) {
    const { principal, condition = '', grant, permissions, doubt, via } = entry;
    const place = [grant.statement.target.catalog, OTHER, taggedTables(entry), grant.lake.region];
    const cells = permissions.includes('SELECT') ? [OTHER, '', ALL_ROWS] : ['', '', ''];
    yield [principal, condition, ...place, permissions.join(' '), ...cells, doubt ? 'yes' : '', via];
  }
}
