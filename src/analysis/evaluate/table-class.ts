import type { ResolvedTable } from './catalog-resolver';
import type { DatabaseEntry, GrantScope } from './statement-index';
import { getOrCreate, keyOf } from '../../model/collections';
import { oncePer } from '../../model/memo';
import type { FilterStatement, GrantStatement } from '../../model/statements';
import type { Placed, Unknown } from '../lake-set';

/** Sorts tables into classes by all that decides who holds what on them, apart from their names and other columns. */
export class TableClasses {
  private readonly ids = new Map<string, string>();
  private readonly ofDatabase = oncePer((database: DatabaseEntry) => {
    const { ref, owner, enforced } = database;
    return this.idOf([ref.catalog, owner.region, enforced, statementsOf(database)]);
  });

  public readonly of = oncePer((table: ResolvedTable) => {
    const { entry } = table;
    return this.idOf([
      this.ofDatabase(entry.database),
      [table.known === 'other', table.view, table.link, table.columnsKnown, table.partitionKeys],
      [table.iamAccess, entry.enforced, table.mayBeOpen, this.unknownOn(table)],
      [table.location !== undefined, table.registration?.statement.flags, table.isUnregistered],
      tagsOf(table),
      statementsOf(entry),
      entry.filters.map(withoutNames),
    ]);
  });

  constructor(private readonly unknownOn: (table: ResolvedTable) => readonly Unknown[]) {}

  private idOf(facts: unknown): string {
    return getOrCreate(this.ids, keyOf(facts), () => String(this.ids.size));
  }
}

/** The values that count, wherever they are assigned: the table's, and its columns' own. */
function tagsOf({ tags, tagsOf: ofColumn, entry }: ResolvedTable): string[] {
  const values = Array.from(tags, ([key, { value }]) => keyOf(key, value));
  for (const { statement } of entry.assignments) {
    const { target, key } = statement;
    if (target.kind === 'column') values.push(keyOf(key, ofColumn(target.column).get(key)?.value, target.column));
  }
  return values.sort();
}

/** An opt-in keeps its names, since an opt-out may withdraw it on one table alone. */
function statementsOf({ grants, optIns }: GrantScope): unknown {
  return [grants.map(withoutNames).sort(), optIns.map(({ statement }) => statement)];
}

const NO_NAMES = { database: '', table: '' };

function withoutNames({ statement, origin, lake }: Placed<GrantStatement | FilterStatement>): string {
  const nameless =
    statement.kind === 'grant'
      ? { ...statement, target: { ...statement.target, ...NO_NAMES } }
      : { ...statement, ...NO_NAMES };
  return keyOf(nameless, origin.how, origin.stack, lake.account);
}
