import type { IConstruct } from 'constructs';
import { TagReach } from './tag-reach';
import { describeExpression, describeSelection, describeTarget } from '../../model/describe';
import { fold, hasPlaceholder } from '../../model/names';
import { shortList, suggest } from '../../model/near-miss';
import { error } from '../../model/problem';
import type { Problem } from '../../model/problem';
import { ANY_VALUE, selectsColumn, tableOf, targetKey, unionOfSelections } from '../../model/targets';
import type { ColumnSelection, TableRef, TagExpression, Target } from '../../model/targets';
import type { Account } from '../../synthesis/account';
import { fail } from '../../synthesis/problems';

/* What a consumer may pass on of what a producer shared. */

export function describeShared(shared: readonly Target[]): string {
  return `The share has ${shortList(shared.map(describeTarget))}.`;
}

/** Each shared expression that has these values, limited to them. */
export function narrowExpressions(origin: IConstruct, shared: readonly Target[], tags: TagExpression): Target[] {
  const has = (expression: TagExpression): boolean => tags.every(({ key, values }) => {
    const offered = expression.find((condition) => condition.key === key)?.values;
    return offered && values.every((value) => offered.includes(value) || offered.includes(ANY_VALUE) || hasPlaceholder(value));
  });
  const narrowed = shared.flatMap((target): Target[] => {
    if (target.kind !== 'tagPolicy' || !('expression' in target) || !has(target.expression)) return [];
    return [{ ...target, expression: target.expression.map((condition) => tags.find(({ key }) => key === condition.key) ?? condition) }];
  });
  if (narrowed.length === 0) fail(origin, `${describeExpression(tags)} is more than was shared. ${describeShared(shared)} Ask for some of those values.`);
  return narrowed;
}

/** Refuses a table, or columns of it, that the producer's app is known not to share. */
export function* checkTableShared(shared: readonly Target[], producer: Account, table: TableRef, wanted?: readonly string[]): Iterable<Problem> {
  const offers = shared.map((target) => columnsOffered(target, producer, table));
  if (offers.includes(undefined)) return;
  const offered = (offers as ColumnSelection[]).reduce(unionOfSelections);
  const name = `${table.database}.${table.table}`;
  const refused = wanted?.map(fold).filter((column) => !selectsColumn(offered, column) && !hasPlaceholder(column)) ?? [];
  if ('include' in offered && offered.include.length === 0) {
    const tables = shared.flatMap((target) => ('table' in target ? `${target.database}.${target.table}` : []));
    yield error('notShared', `${name} is not shared. ${tables.length > 0 ? suggest(name, tables, 'Tables') : describeShared(shared)}`);
  } else if (refused.length > 0) {
    yield error('notShared', `${refused.join(', ')} of ${name} is more than was shared, which is ${describeSelection(offered)}. Ask for those, or have the producer share more.`);
  }
}

/** Undefined when it cannot be known. */
function columnsOffered(target: Target, producer: Account, table: TableRef): ColumnSelection | undefined {
  if (target.kind === 'tagPolicy') return 'expression' in target ? new TagReach(producer).columns(target.expression, table) : undefined;
  const isInDatabase = 'database' in target && target.catalog === table.catalog && target.database === table.database;
  if (!isInDatabase || ('table' in target && targetKey(tableOf(target)) !== targetKey(tableOf(table)))) return { include: [] };
  if (target.kind === 'filter') return producer.entriesOf('filter').find(({ statement }) => targetKey(statement) === targetKey(target))?.statement.columns;
  return target.kind === 'columns' ? target.columns : { exclude: [] };
}
