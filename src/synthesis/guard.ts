import { Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import type { Account, AccountEntry } from './account';
import { stageOf } from './environment';
import type { GlueTable } from './glue-index';
import { isSameInEveryStack } from './handover';
import type { Placement, StatementBatch } from './placement';
import { groupBy, sortedBy } from '../model/collections';
import { oncePer } from '../model/memo';
import { RowLayout } from '../model/rules/row-layout';
import { columnNames } from '../model/schema';
import { normalize, targetOf } from '../model/statements';
import type { GrantStatement } from '../model/statements';
import { ANY_PRINCIPAL } from '../model/statements/properties';
import type { Restriction } from '../model/statements/properties';
import { selectsColumn, tableOf, targetKey, unionOfSelections } from '../model/targets';
import type { ColumnSelection } from '../model/targets';

/** A resource that a stack's restricted tables wait for, so that a new column or table is never readable unrestricted. */
export interface PlannedGuard {
  readonly stack: Stack;
  readonly account: Account;
  readonly restrictions: Restriction[];
}

/** One guard for each stack that defines a table with tags of its own, a column list, a filter or a row policy. */
export function planGuards(account: Account, stage: IConstruct, placement: Placement): PlannedGuard[] {
  const tables = account.glue.tables.filter(
    ({ resource, target, isLink }) => !isLink && stageOf(resource) === stage && account.owns(target),
  );
  if (account.lake.native || tables.length === 0) return [];
  const byTable = groupBy(account.entries, ({ statement }) => {
    const target = targetOf(statement);
    return target && 'table' in target ? targetKey(tableOf(target)) : '';
  });

  const guards: PlannedGuard[] = [];
  for (const [stack, own] of groupBy(tables, ({ resource }) => Stack.of(resource))) {
    const guard: PlannedGuard = { stack, account, restrictions: [] };
    let isOrdered: boolean | undefined;
    for (const table of sortedBy(own, ({ target }) => targetKey(target))) {
      const entries = byTable.get(targetKey(table.target)) ?? [];
      // A table whose name CloudFormation makes up cannot be named before it exists.
      if (entries.some(({ references }) => references.includes(table.resource))) continue;
      const found = [...restrictionsOn(table, entries, account), ...defaultRowPolicyOf(table, account)];
      if (found.length === 0) continue;
      isOrdered ??= placement.orderAfterLake(guard, account);
      if (!isOrdered || !placement.tryOrder(table.resource, guard)) continue;
      guard.restrictions.push(
        ...found.flatMap(([restriction, from]) => asSeenBy(guard, restriction, from, placement) ?? []),
      );
    }
    if (isOrdered) guards.push(guard);
  }
  return guards;
}

/** The table's tags and, for each principal and filter that does not show every column, those that it leaves out. */
function restrictionsOn(
  table: GlueTable,
  entries: readonly AccountEntry[],
  account: Account,
): [Restriction, AccountEntry][] {
  const hiding = (selection: ColumnSelection): { exclude: readonly string[] } => {
    if ('exclude' in selection) return selection;
    return {
      exclude: table.schema ? columnNames(table.schema).filter((column) => !selectsColumn(selection, column)) : [],
    };
  };
  const shownBy = ({ target }: GrantStatement): ColumnSelection => {
    if (target.kind === 'filter') return account.filter(target)?.columns ?? { exclude: [] };
    return target.kind === 'columns' ? target.columns : { exclude: [] };
  };

  const found: [Restriction, AccountEntry][] = [];
  const reading: AccountEntry<GrantStatement>[] = [];
  for (const entry of entries) {
    const { statement } = entry;
    if (statement.kind === 'assignment') found.push([statement, entry]);
    if (statement.kind === 'filter' && hiding(statement.columns).exclude.length > 0) {
      found.push([normalize({ ...statement, rows: undefined, columns: hiding(statement.columns) }), entry]);
    }
    if (statement.kind === 'grant' && statement.permissions.some((name) => name === 'SELECT' || name === 'ALL')) {
      reading.push({ ...entry, statement });
    }
  }
  for (const [principal, grants] of groupBy(reading, ({ statement }) => statement.principal)) {
    const columns = hiding(grants.map(({ statement }) => shownBy(statement)).reduce(unionOfSelections));
    if (columns.exclude.length === 0) continue;
    const target = { ...table.target, kind: 'columns' as const, columns };
    const [first] = sortedBy(grants, ({ declaration }) => declaration.candidateStacks[0].node.path);
    found.push([normalize({ kind: 'grant', principal, target, permissions: ['SELECT'], grantable: [] }), first]);
  }
  return found;
}

/** Only where a grant reaches the table before its default does. */
function defaultRowPolicyOf({ target }: GlueTable, account: Account): [Restriction, AccountEntry][] {
  const defaults = account.entriesOf('rowDefault');
  if (defaults.length === 0 || !rowLayoutOf(account).openedByRebuild(target)) return [];
  const reaching = rowLayoutOf(account).reaching(target).flat();
  const entry = defaults.find(({ statement }) => statement.policy !== undefined && reaching.includes(statement));
  return entry ? [[{ ...entry.statement, target }, entry]] : [];
}

const rowLayoutOf = oncePer((account: Account) => new RowLayout(account.entries.map(({ statement }) => statement)));

/** The restriction in words that the guard can use without a new dependency between stacks, or a cycle. */
function asSeenBy(
  guard: PlannedGuard,
  restriction: Restriction,
  from: AccountEntry,
  placement: Placement,
): Restriction | undefined {
  const batch: StatementBatch | undefined = placement.batchOf(from.declaration);
  const stack = batch?.stack ?? from.declaration.candidateStacks[0];
  const placed = stack === guard.stack ? restriction : { ...restriction, otherStack: stack.node.path };
  if (isSameInEveryStack(restriction)) return placed;
  if (stack === guard.stack && from.references.every((unit) => placement.tryRefer(guard, unit))) return placed;
  return placed.kind === 'grant' && isSameInEveryStack(placed.target)
    ? { ...placed, principal: ANY_PRINCIPAL }
    : undefined;
}
