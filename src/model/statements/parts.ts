import { mergeAll } from './merge';
import { descriptionOf, isKnownKind, statementKey } from './statements';
import { groupBy, keyOf, sortedSet } from '../collections';
import type { Statement } from '../kinds';
import type { Withdrawal } from '../kinds/description';
import { oncePer } from '../memo';
import { fieldPath } from '../row-filter';

/* The questions that `KindDescription` answers about parts, with their defaults. All take normalized statements. */

export function partsOf<S extends Statement>(statement: S): S[] {
  return descriptionOf(statement).split?.(statement) ?? [statement];
}

export const partKey = oncePer((part: Statement): string => {
  if (!isKnownKind(part.kind)) return keyOf(part);
  return descriptionOf(part).partKey?.(part) ?? statementKey(part);
});

export function covers<S extends Statement>(statements: readonly S[], part: S): boolean {
  return statements.length > 0 && (descriptionOf(part).covers?.(statements, part) ?? true);
}

export function keysUsedBy(statement: Statement): string[] {
  return (isKnownKind(statement.kind) && descriptionOf(statement).uses?.(statement)) || [];
}

/** The columns that the part names, and a table with these columns lacks. */
export function columnsLackedBy(columns: readonly string[], part: Statement): string[] {
  const named = descriptionOf(part).columnsNamed?.(part) ?? [];
  return sortedSet(named.filter((name) => !columns.includes(name) && !columns.includes(fieldPath(name)[0])));
}

export function withoutColumns(part: Statement, lacking: readonly string[]): Statement | undefined {
  return descriptionOf(part).withoutColumns?.(part, lacking);
}

export function combineClaims(claims: readonly Statement[], found: Statement | undefined): Statement | undefined {
  const [first, ...others] = claims;
  const { combine } = descriptionOf(first);
  if (combine) return combine(claims, found);
  return others.every((other) => keyOf(other) === keyOf(first)) ? first : undefined;
}

export function stillFound(
  found: Statement | undefined,
  actual: Statement,
  claims: readonly Statement[],
): Statement | undefined {
  const description = descriptionOf(actual);
  return description.stillFound ? description.stillFound(found, actual, claims) : found;
}

export function afterWithdrawal(withdrawal: Withdrawal<Statement>): Statement | undefined | 'stays' {
  return descriptionOf(withdrawal.claim).afterWithdrawal(withdrawal);
}

/** The fewest statements for parts that an account may hold side by side, as it may a column list and its table. */
export function joinParts<S extends Statement>(parts: readonly S[]): S[] {
  const alike = groupBy(parts, (part) => part.kind === 'grant' && part.target.kind === 'columns');
  return [...mergeAll(alike.get(true) ?? []), ...mergeAll(alike.get(false) ?? [])];
}

/** A statement with each part replaced by what `left` gives for it. */
export function mapParts(statement: Statement, left: (part: Statement) => readonly Statement[]): Statement[] {
  const parts = partsOf(statement);
  const kept = parts.flatMap(left);
  const isUnchanged = kept.length === parts.length && kept.every((part, i) => part === parts[i]);
  return isUnchanged ? [statement] : joinParts(kept);
}
