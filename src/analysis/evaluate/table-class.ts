import type { ResolvedTable } from './catalog-resolver';
import { liveFirst } from './statement-index';
import type { DatabaseEntry, GrantScope } from './statement-index';
import { getOrCreate, keyOf } from '../../model/collections';
import { oncePer } from '../../model/memo';
import type { AssignmentStatement, FilterStatement, GrantStatement } from '../../model/statements';
import type { Declared, Placed, Unknown } from '../lake-set';

/** Sorts tables into classes by all that decides who holds what on them, apart from their names and other columns. */
export class TableClasses {
  private readonly ids = new Map<string, string>();
  private readonly ofDatabase = oncePer((database: DatabaseEntry) => {
    const { ref, owner, enforced, assignments } = database;
    return this.idOf([ref.catalog, owner.region, enforced, tagsIn(assignments), statementsOf(database)]);
  });

  public readonly of = oncePer((table: ResolvedTable) => {
    const { entry } = table;
    return this.idOf([
      this.ofDatabase(entry.database),
      [table.known === 'other', table.view, table.link, table.columnsKnown, table.partitionKeys],
      [table.iamAccess, entry.enforced, table.mayBeOpen, this.unknownOn(table)],
      [table.location !== undefined, table.registration?.statement.flags, table.isUnregistered],
      tagsIn(entry.assignments),
      statementsOf(entry),
      entry.filters.map(withoutNames),
    ]);
  });

  constructor(private readonly unknownOn: (table: ResolvedTable) => readonly Unknown[]) {}

  private idOf(facts: unknown): string {
    return getOrCreate(this.ids, keyOf(facts), () => String(this.ids.size));
  }
}

function tagsIn(assignments: readonly Declared<AssignmentStatement>[]): unknown {
  return liveFirst(assignments).map(({ statement: { target, key, value } }) =>
    target.kind === 'column' ? [key, value, target.column] : [key, value],
  );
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
