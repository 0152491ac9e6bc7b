import * as v from 'valibot';
import { keyOf } from '../collections';
import { KINDS } from '../kinds';
import type { Statement, StatementKind, StatementOf } from '../kinds';
import type { KindDescription } from '../kinds/description';
import { oncePer } from '../memo';
import type { ColumnTarget, Target } from '../targets';
import { byKind } from '../validation';

export const STATEMENT = byKind(new Map(Object.entries(KINDS).map(([kind, { fields }]) => [kind, v.object(fields)])));

/** False for a kind that a later release wrote. */
export function isKnownKind(kind: string): boolean {
  return Object.hasOwn(KINDS, kind);
}

export function descriptionOf<S extends Statement>(statement: S): KindDescription<S> {
  return KINDS[statement.kind] as unknown as KindDescription<S>;
}

/** What a statement is about. Statements with one key merge or conflict. */
export const statementKey = oncePer((statement: Statement): string =>
  keyOf(statement.kind, ...descriptionOf(statement).identity(statement)),
);

/** A statement as a noun phrase, for errors and logs. */
export function describeStatement(statement: Statement): string {
  return descriptionOf(statement).describe(statement);
}

/** A statement with all that may differ about it. */
export function describeFully(statement: Statement): string {
  const name = describeStatement(statement);
  return descriptionOf(statement).describeFully?.(statement, name) ?? name;
}

export function ofKind<K extends StatementKind>(statements: readonly Statement[], kind: K): StatementOf<K>[] {
  return statements.filter((statement): statement is StatementOf<K> => statement.kind === kind);
}

/** What a statement is on. A filter is its own target. */
export function targetOf(statement: Statement): Target | ColumnTarget | undefined {
  if (statement.kind === 'filter') return statement;
  return 'target' in statement ? statement.target : undefined;
}
