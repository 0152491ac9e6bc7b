import { getOrCreate } from '../../model/collections';
import { databaseOf, matchesExpression, tableOf, targetKey } from '../../model/targets';
import type { ColumnSelection, DatabaseTarget, TableRef, TagExpression, TaggableTarget } from '../../model/targets';
import type { Account } from '../../synthesis/account';

/** What a tag expression reaches, by the assignments that the app declares in one account. */
export class TagReach {
  private readonly assigned = new Map<string, { target: TaggableTarget; tags: Map<string, string> }>();

  public constructor(account: Account) {
    for (const { statement: { target, key, value } } of account.entriesOf('assignment')) {
      getOrCreate(this.assigned, targetKey(target), () => ({ target, tags: new Map() })).tags.set(key, value);
    }
  }

  /** The databases that match, or that hold a table or column that does. */
  public databases(expression: TagExpression): DatabaseTarget[] {
    return [...this.assigned.values()].filter(({ target }) => this.matches(expression, target)).map(({ target }) => databaseOf(target));
  }

  /** The table's columns that match. Undefined when the table has no tags of its own here, so that something else may tag it. */
  public columns(expression: TagExpression, table: TableRef): ColumnSelection | undefined {
    const key = targetKey(tableOf(table));
    const tagged = [...this.assigned.values()].flatMap(({ target }) => (target.kind === 'column' && targetKey(tableOf(target)) === key ? target : []));
    const names = (matching: boolean): string[] => tagged.flatMap((one) => (this.matches(expression, one) === matching ? one.column : []));
    if (this.matches(expression, tableOf(table))) return { exclude: names(false) };
    return this.assigned.has(key) || tagged.length > 0 ? { include: names(true) } : undefined;
  }

  private matches(expression: TagExpression, target: TaggableTarget): boolean {
    const levels = [target, ...target.kind === 'column' ? [tableOf(target)] : [], databaseOf(target)].map((level) => this.assigned.get(targetKey(level)));
    return matchesExpression(expression, (key) => levels.map((level) => level?.tags.get(key)).find((value) => value !== undefined));
  }
}
