import type { ResolvedTable } from './catalog-resolver';
import type { Reasons } from './reasons';
import { anyOfRows } from './rows';
import { OTHER } from './types';
import type { Access, Reason, Who } from './types';
import { getOrCreate, isSameList, sortedSet } from '../../model/collections';

export function unitedPermissions(via: readonly Reason[]): Pick<Reason, 'permissions' | 'grantable'> {
  if (via.length === 1) return { permissions: via[0].permissions, grantable: via[0].grantable };
  return {
    permissions: sortedSet(via.flatMap((reason) => reason.permissions)),
    grantable: sortedSet(via.flatMap((reason) => reason.grantable)),
  };
}

/** Unites grants cell by cell: a column is read in the rows of those grants that have it, and in no others. */
export function tableAccess(who: Who, table: ResolvedTable, reasons: Reasons): Access {
  const { via, dormant, decidedBy, optedIn, unknown, rowPolicies } = reasons;
  const { columns, newColumns } =
    via.length === 1 ? cellsOf(via[0], table) : withNewApart(unitedColumns(via, table), table);
  const { permissions, grantable } = unitedPermissions(via);
  const canSelect = columns.size > 0 || table.columns.length === 0;
  return {
    principal: who.principal,
    condition: who.condition,
    table,
    permissions: canSelect ? permissions : permissions.filter(isNoSelect),
    grantable: canSelect ? grantable : grantable.filter(isNoSelect),
    columns,
    newColumns,
    decidedBy,
    optedIn,
    credentials: credentialsFor(table, optedIn),
    via,
    rowPolicies,
    dormant,
    unknown,
  };
}

function isNoSelect(permission: string): boolean {
  return permission !== 'SELECT';
}

type ReadCells = Pick<Access, 'columns' | 'newColumns'>;

/** Readers are mostly asked about one after another, and most read the same as the one before. */
let last: { reason: Reason; columnsKnown: boolean; cells: ReadCells } | undefined;

function cellsOf(reason: Reason, table: ResolvedTable): ReadCells {
  const { columns, rows } = reason;
  const { columnsKnown } = table;
  if (last?.reason.rows === rows && last.columnsKnown === columnsKnown && isSameList(last.reason.columns, columns)) {
    return last.cells;
  }
  const read = new Map<string, string>();
  for (const column of columns) read.set(column, rows);
  last = { reason, columnsKnown, cells: withNewApart(read, table) };
  return last.cells;
}

function withNewApart(columns: Map<string, string>, table: ResolvedTable): ReadCells {
  const newColumns = columns.get(OTHER);
  if (table.columnsKnown) columns.delete(OTHER);
  return { columns, newColumns };
}

function unitedColumns(via: readonly Reason[], table: ResolvedTable): Map<string, string> {
  if (via.length === 0) return new Map();
  const filters = new Map<string, string[]>();
  for (const { columns, rows } of via) {
    for (const column of columns) getOrCreate(filters, column, () => []).push(rows);
  }
  return new Map(
    table.allColumns.filter((column) => filters.has(column)).map((column) => [column, anyOfRows(filters.get(column)!)]),
  );
}

function credentialsFor({ registration, isUnregistered }: ResolvedTable, optedIn: boolean): Access['credentials'] {
  if (registration) return registration.statement.flags.includes('hybrid') && !optedIn ? 'own' : 'vended';
  return isUnregistered ? 'own' : undefined;
}
