import type { Statement } from '.';
import { keyOf, sortedBy, sortedSet } from '../collections';
import { fold } from '../names';
import { sortedExpression } from '../targets';

const FOLDED_FIELDS = new Set([
  'database',
  'table',
  'column',
  'include',
  'exclude',
  'key',
  'value',
  'values',
  'policy',
]);

/** A statement passes through several steps, each of which needs it normalized. */
const normalized = new WeakSet<Statement>();

/** The canonical form of a statement: names folded, lists and fields sorted, no undefined field. */
export function normalize<S extends Statement>(statement: S): S {
  if (normalized.has(statement)) return statement;
  const result = normalizeField('', statement) as S;
  normalized.add(result);
  return result;
}

function normalizeField(field: string, value: unknown): unknown {
  if (typeof value === 'string') return FOLDED_FIELDS.has(field) ? fold(value) : value;
  if (Array.isArray(value)) {
    const items = value.map((item) => normalizeField(field, item));
    if (field === 'expression') return sortedExpression(items as never);
    return typeof items[0] === 'string' ? sortedSet(items as string[]) : sortedBy(items, keyOf);
  }
  const copy: Record<string, unknown> = {};
  for (const name of sortedNames(value as object)) {
    const item = (value as Record<string, unknown>)[name];
    if (item !== undefined) copy[name] = normalizeField(name, item);
  }
  return copy;
}

/** An insertion sort, since the built-in one takes longer to start than this takes on a statement's few fields. */
function sortedNames(fields: object): string[] {
  const names = Object.keys(fields);
  if (names.length > 16) return names.sort();
  for (let end = 1; end < names.length; end++) {
    const name = names[end];
    let at = end;
    for (; at > 0 && names[at - 1] > name; at--) names[at] = names[at - 1];
    names[at] = name;
  }
  return names;
}
