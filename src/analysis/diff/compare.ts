import { circumstances, existence } from './circumstances';
import { TablePair } from './table-pair';
import { whoKey } from './touched';
import type { Touch } from './touched';
import type { Cells, Change, Side, Sides } from './types';
import { getOrCreate, keyOf, sortedSet } from '../../model/collections';
import { implies } from '../../model/row-filter';
import { databaseOf, tableOf } from '../../model/targets';
import type { DatabaseRef, TableRef } from '../../model/targets';
import type { Unknown } from '../estate';
import { once } from '../evaluate/memo';
import type { Access, DatabaseAccess, Evaluator, Reason, Who } from '../evaluate/types';
import { describeReason, describeWho } from '../explain/wording';

/** Each effect, the side that has the access, and the side that lacks it. */
export const EFFECTS = [['gain', 'after', 'before'], ['loss', 'before', 'after']] as const;

/** Compares what principals hold on the databases and tables that it is shown. */
export class Comparison {
  readonly changes: Change[] = [];
  /** What may hide a gain on them. */
  readonly unknown = new Set<Unknown>();
  private readonly implications = new Map<string, { holds: boolean | undefined }>();
  private readonly earlierDatabases = once(() => new Set(this.evaluators.before.databases()));

  constructor(private readonly evaluators: Sides<Evaluator>) {}

  database(touch: Touch<DatabaseRef>): void {
    const { ref } = touch;
    const databases = this.bothSides((side) => side.database(ref));
    const exists = existence(databases, !databases.before.origin && this.earlierDatabases().has(databases.before));
    const changed = circumstances('database', exists, { before: databases.before.tags, after: databases.after.tags });
    for (const held of this.holders(touch, (side) => side.accessToDatabase(ref), (side, who) => side.databaseAccess(who, ref))) {
      for (const [effect, has, lacks] of EFFECTS) {
        const rights = exists[has] && extraRights(held[has], exists[lacks] ? held[lacks] : undefined);
        if (!rights) continue;
        const why = [...this.reasons(has, held[has].via, rights), ...changed];
        this.changes.push({ ...this.subject(effect, has, held), target: databaseOf(ref), region: ref.region, ...rights, why });
      }
    }
  }

  table(touch: Touch<TableRef>): void {
    const { ref } = touch;
    const pair = new TablePair(this.bothSides((side) => side.table(ref)));
    const { after } = this.evaluators;
    // What the readers left unknown may add a holder. The rest comes with each holder's access.
    if (touch.everyone && touch.mayWiden && after.estate.unknown.length > 0) after.unknownOn(ref).forEach((unknown) => this.unknown.add(unknown));

    for (const held of this.holders(touch, (side) => side.accessTo(ref), (side, who) => side.access(who, ref))) {
      const differences = pair.differences(held);
      for (const [effect, has, lacks] of EFFECTS.filter(([, side]) => pair.exists[side])) {
        const add = (rights: Rights, cells?: Cells, isSure = true): void => {
          const subject = this.subject(effect, has, held);
          const why = [
            ...this.reasons(has, held[has].via, rights, cells), ...pair.circumstances(cells?.columns), ...withholding(held[lacks], rights),
          ];
          this.changes.push({ ...subject, certain: isSure && subject.certain, target: tableOf(ref), region: ref.region, ...rights, cells, why });
        };
        // The permissions go with the first change of cells, if there is one.
        let rights = extraRights(held[has], pair.exists[lacks] ? held[lacks] : undefined);
        for (const difference of differences) {
          const isNoMore = this.isWithin(difference[has], difference[lacks]);
          if (isNoMore) continue;
          add(rights ?? NO_RIGHTS, pair.cells(difference, has), isNoMore === false);
          rights = undefined;
        }
        if (rights) add(rights);
      }
    }
  }

  private bothSides<T>(ask: (side: Evaluator) => T): Sides<T> {
    return { before: ask(this.evaluators.before), after: ask(this.evaluators.after) };
  }

  /** What each principal that may be affected holds on either side. */
  private holders<A extends Access | DatabaseAccess>(
    touch: Touch<unknown>, all: (side: Evaluator) => A[], one: (side: Evaluator, who: Who) => A,
  ): Sides<A>[] {
    const listed = this.bothSides((side) => new Map((touch.everyone ? all(side) : []).map((access) => [whoKey(access), access])));
    return [...new Map<string, Who>([...touch.principals, ...listed.before, ...listed.after])].map(([key, { principal, condition }]) => {
      const [before, after] = (['before', 'after'] as const)
        .map((side) => listed[side].get(key) ?? one(this.evaluators[side], { principal, condition }));
      if (touch.mayWiden) after.unknown.forEach((unknown) => this.unknown.add(unknown));
      return { before, after };
    });
  }

  private isWithin(rows: string | undefined, others: string | undefined): boolean | undefined {
    if (rows === undefined || others === undefined) return rows === undefined;
    return getOrCreate(this.implications, keyOf(rows, others), () => ({ holds: implies(rows, others) })).holds;
  }

  private subject(
    effect: Change['effect'], has: Side, held: Sides<Access | DatabaseAccess>,
  ): Pick<Change, 'effect' | 'certain' | 'name' | keyof Who> {
    const { principal, condition } = held[has];
    const certain = held.before.unknown.length + held.after.unknown.length === 0;
    return { effect, certain, principal, condition, name: describeWho(this.evaluators[has], held[has]) };
  }

  private reasons(side: Side, via: readonly Reason[], { permissions, grantable }: Rights, cells?: Cells): string[] {
    const deciding = via.filter(({ kind }) => kind !== 'admin')
      .filter((reason) => permissions.some((permission) => reason.permissions.includes(permission))
      || grantable.some((permission) => reason.grantable.includes(permission))
      || (cells && reason.columns.some((column) => cells.columns.includes(column))));
    return sortedSet(deciding.map((reason) => `${side === 'after' ? 'by' : 'was by'} the ${describeReason(this.evaluators[side], reason)}`));
  }
}

type Rights = Pick<Change, 'permissions' | 'grantable'>;
const NO_RIGHTS: Rights = { permissions: [], grantable: [] };

function extraRights(held: Rights, other: Rights = NO_RIGHTS): Rights | undefined {
  const permissions = held.permissions.filter((permission) => !other.permissions.includes(permission));
  const grantable = held.grantable.filter((permission) => !other.grantable.includes(permission));
  return permissions.length + grantable.length > 0 ? { permissions, grantable } : undefined;
}

function withholding({ via }: Access, { permissions }: Rights): string[] {
  const withheld = via.some((reason) => reason.withheld.some((permission) => permissions.includes(permission)));
  return withheld ? ['a tag grant gives no write permission while it matches only some columns'] : [];
}
