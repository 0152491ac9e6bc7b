import { isInside } from './rows';
import type { TableEntry } from './statement-index';
import { OTHER } from './types';
import { sortedSet } from '../../model/collections';
import { baseType, fieldPath, structFields } from '../../model/row-filter';
import type { Column } from '../../model/schema';
import type { ColumnSelection } from '../../model/targets';

/** A nested field is written `customer.name` here, and `"customer"."name"` in a filter. */
function namesIn(selection: ColumnSelection): string[] {
  return ('include' in selection ? selection.include : selection.exclude).map((name) =>
    name.includes('"') ? fieldPath(name).join('.') : name,
  );
}

/** Those of the columns that a selection has. Naming a struct names its fields. */
export function selected(selection: ColumnSelection, columns: readonly string[]): string[] {
  const names = new Set(namesIn(selection));
  const isNamed = (column: string): boolean =>
    names.has(column) || (column.includes('.') && [...names].some((name) => isInside(column, name)));
  return columns.filter((column) => isNamed(column) === 'include' in selection);
}

/** The columns of a table, as `GovernedTable.columns` describes them. */
export function columnsOf(entry: TableEntry): string[] {
  const filtered = entry.filters.flatMap(({ statement }) => namesIn(statement.columns));
  const schema = entry.definition?.schema;
  const fields = filtered.filter((name) => name.includes('.'));
  if (schema) {
    const columns = schema.columns.concat(schema.partitionKeys);
    return fields.length > 0
      ? columns.flatMap((column) => split(column, fields))
      : columns.map((column) => column.name);
  }
  return [...namedColumnsOf(entry).flatMap((name) => split({ name }, fields)), OTHER];
}

/** The columns that a table's filters, tags and grants name, sorted. */
export function namedColumnsOf({ filters, assignments, grants }: TableEntry): string[] {
  return sortedSet([
    ...filters.flatMap(({ statement }) => namesIn(statement.columns)).map((name) => name.split('.')[0]),
    ...assignments.flatMap(({ statement: { target } }) => (target.kind === 'column' ? [target.column] : [])),
    ...grants.flatMap(({ statement: { target } }) => (target.kind === 'columns' ? namesIn(target.columns) : [])),
  ]);
}

/** A column, or its fields as far as the paths tell them apart. */
function split({ name, type }: Column, paths: readonly string[]): string[] {
  const inner = paths.filter((path) => path !== name && isInside(path, name));
  if (inner.length === 0) return [name];
  const named = (): Column[] =>
    [...sortedSet(inner.map((path) => path.slice(name.length + 1).split('.')[0])), OTHER].map((field) => ({
      name: field,
    }));
  if (type !== undefined && baseType(type) !== 'struct') return [name];
  const fields = type === undefined ? named() : structFields(type);
  return fields.length === 0
    ? [name]
    : fields.flatMap((field) => split({ ...field, name: `${name}.${field.name}` }, inner));
}
