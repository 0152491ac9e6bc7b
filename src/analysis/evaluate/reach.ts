import type { ResolvedTable } from './catalog-resolver';
import { selected } from './columns';
import { ALL_ROWS } from './rows';
import { liveFirst } from './statement-index';
import type { TableEntry } from './statement-index';
import { isInCatalog, matchesTable, matchingColumns } from './tag-policies';
import type { TagPolicies } from './tag-policies';
import { OTHER } from './types';
import type { Reason } from './types';
import { groupBy } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { isWithin } from '../../model/names';
import { LINK_PERMISSIONS, PERMISSIONS, TABLE_PERMISSIONS, VIEW_PERMISSIONS } from '../../model/permissions';
import { isAllRows } from '../../model/row-filter';
import { isNestedCatalog } from '../../model/targets';
import type { DatabaseRef, FilterTarget, TagPolicyTarget } from '../../model/targets';
import type { Placed, Unknown } from '../lake-set';

/** What one grant gives on one resource, before any other grant is looked at. */
export type GrantEffect = Reason | Unknown | undefined;

export function isReason(reach: GrantEffect): reach is Reason {
  return reach !== undefined && 'permissions' in reach;
}

type Mutable<T> = { -readonly [Field in keyof T]: T[Field] };

const READ_ONLY = ['DESCRIBE', 'SELECT'];

/** The permissions among `possible` that a list amounts to. Any permission implies DESCRIBE. */
export function expandPermissions(permissions: readonly string[], possible: readonly string[]): string[] {
  if (permissions.length === 0) return [];
  const all = permissions.includes('ALL');
  const hasAny = permissions.some((name) => PERMISSIONS.has(name));
  return possible.filter(
    (one) => one !== 'ALL' && (all || permissions.includes(one) || (one === 'DESCRIBE' && hasAny)),
  );
}

export function permissionsOn(table: ResolvedTable): readonly string[] {
  if (table.link) return LINK_PERMISSIONS;
  return table.view === 'catalog' ? VIEW_PERMISSIONS : TABLE_PERMISSIONS;
}

export function isSuperUser({ statement: { target, permissions } }: Placed, resource: DatabaseRef): boolean {
  return (
    target.kind === 'catalog' &&
    permissions.includes('SUPER_USER') &&
    isNestedCatalog(target.catalog) &&
    isWithin(resource.catalog, target.catalog)
  );
}

/** What a grant gives on a table. A grant that names a table or database must be one filed under it. */
export function reachOf(grant: Placed, table: ResolvedTable, policies: TagPolicies): GrantEffect {
  const { target } = grant.statement;
  switch (target.kind) {
    case 'table':
    case 'allTables':
      return reason(grant, table, table.allColumns);
    case 'columns':
      return reason(grant, table, selected(target.columns, table.allColumns));
    case 'filter':
      return throughFilter(grant, target, table);
    case 'tagPolicy':
      return target.resourceType === 'TABLE' ? byTags(grant, target, table, policies) : undefined;
    case 'catalog': {
      const all = expandPermissions(['ALL'], permissionsOn(table));
      return isSuperUser(grant, table)
        ? { ...reason(grant, table, table.allColumns, ['ALL']), grantable: all }
        : undefined;
    }
    case 'database':
    case 'location':
    case 'tag':
    case 'expression':
      // These are no tables, and a grant on a database gives nothing on the tables in it.
      return undefined;
  }
}

/** A grant as a reason, without columns. `possible` are the permissions that the resource has. */
export function grantReason(
  { statement, origin }: Placed,
  possible: readonly string[],
  granted: readonly string[],
  grantable: readonly string[],
): Mutable<Reason> {
  const permissions = expandPermissions(granted, possible);
  return {
    kind: 'grant',
    grant: statement,
    origin,
    permissions,
    grantable: expandPermissions(grantable, permissions),
    withheld: [],
    columns: [],
    rows: ALL_ROWS,
  };
}

function reason(
  grant: Placed,
  table: ResolvedTable,
  columns: readonly string[],
  granted = grant.statement.permissions,
): Mutable<Reason> {
  const given = grantReason(grant, permissionsOn(table), granted, grant.statement.grantable);
  if (given.permissions.includes('SELECT')) given.columns = withPartitionKeys(columns, table);
  return given;
}

/** Whoever reads any column reads the partition keys: no grant can hide them. */
function withPartitionKeys(columns: readonly string[], table: ResolvedTable): readonly string[] {
  if (table.partitionKeys.length === 0 || columns === table.allColumns || columns.every((column) => column === OTHER)) {
    return columns;
  }
  const readable = new Set([...columns, ...table.partitionKeys]);
  return table.allColumns.filter((column) => readable.has(column));
}

const filtersByName = oncePer(({ filters }: TableEntry) => groupBy(filters, ({ statement }) => statement.name));

function throughFilter(grant: Placed, target: FilterTarget, table: ResolvedTable): GrantEffect {
  // The other permissions are on the filter itself.
  if (!grant.statement.permissions.some((permission) => permission === 'SELECT' || permission === 'ALL')) {
    return undefined;
  }
  const filters = liveFirst(filtersByName(table.entry).get(target.name) ?? []);
  const filter = (filters.filter(({ lake }) => lake === grant.lake).at(-1) ?? filters.at(-1))?.statement;
  if (!filter) {
    return unknownAbout(
      grant,
      `The filter '${target.name}' of ${target.database}.${target.table} is granted, but the sources do not define it.`,
    );
  }
  const rows = isAllRows(filter.rows) ? ALL_ROWS : filter.rows!;
  return { ...reason(grant, table, selected(filter.columns, table.allColumns), ['SELECT']), rows };
}

function byTags(grant: Placed, target: TagPolicyTarget, table: ResolvedTable, policies: TagPolicies): GrantEffect {
  if (!isInCatalog(table, target.catalog)) return undefined;
  const expression = policies.expressionOf(target, table.entry.database.owner);
  if (!expression?.length) return unknownExpression(grant, target);
  if (table.link) return matchesTable(expression, table) ? reason(grant, table, []) : undefined;

  const columns = matchingColumns(expression, table);
  if (columns.length === 0) return undefined;
  const given = reason(grant, table, columns);
  const present = columns.length - Number(table.columnsKnown && columns.at(-1) === OTHER);
  if (present === table.columns.length) return given;

  const kept = (permission: string): boolean => READ_ONLY.includes(permission);
  given.withheld = given.permissions.filter((permission) => !kept(permission));
  given.permissions = given.permissions.filter(kept);
  given.grantable = given.grantable.filter(kept);
  return given;
}

export function unknownExpression(grant: Placed, target: TagPolicyTarget): Unknown {
  return unknownAbout(
    grant,
    `${'name' in target ? `The saved expression '${target.name}'` : 'An expression'} is granted, ` +
      'but the sources do not define it.',
  );
}

export function unknownAbout({ statement: { principal, target }, origin, lake }: Placed, why: string): Unknown {
  const on =
    'database' in target ? { database: target.database, table: 'table' in target ? target.table : undefined } : {};
  return { reason: why, origin, account: lake.account, principal, ...on };
}
