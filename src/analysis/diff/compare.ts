import { whoKey } from './touched';
import type { Touch } from './touched';
import type { Cells, Change, Sides } from './types';
import { getOrCreate, groupBy, keyOf, sortedSet } from '../../model/collections';
import { implies } from '../../model/row-filter';
import { databaseOf, tableOf } from '../../model/targets';
import type { DatabaseRef, TableRef } from '../../model/targets';
import type { Origin, Unknown } from '../estate';
import { once } from '../evaluate/memo';
import { rowsOf } from '../evaluate/rows';
import { OTHER } from '../evaluate/types';
import type { Access, DatabaseAccess, Evaluator, GovernedTable, Reason, Tags, Who } from '../evaluate/types';
import { hasColumn } from '../explain/lookup';
import { describeReason, describeWho } from '../explain/wording';

type Side = keyof Sides<unknown>;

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
    for (const held of this.holders(touch, (side) => side.accessToDatabase(ref), (side, who) => side.databaseAccess(who, ref))) {
      for (const [effect, has, lacks] of EFFECTS) {
        const rights = exists[has] && extraRights(held[has], exists[lacks] ? held[lacks] : undefined);
        if (!rights) continue;
        const why = [
          ...this.reasons(has, held[has].via, rights),
          ...lifecycle('database', exists),
          ...retagging(databases.before.tags, databases.after.tags, exists),
        ];
        this.changes.push({ ...this.subject(effect, has, held), target: databaseOf(ref), region: ref.region, ...rights, why });
      }
    }
  }

  table(touch: Touch<TableRef>): void {
    const { ref } = touch;
    const tables = this.bothSides((side) => side.table(ref));
    const exists = existence(tables, tables.before.known === 'named');
    const columns = [...new Set([...tables.after.columns, ...tables.before.columns])].filter((column) => column !== OTHER).concat(OTHER);
    const present = { before: presentColumns(columns, tables.before, tables.after), after: presentColumns(columns, tables.after, tables.before) };
    if (touch.everyone && touch.mayWiden) this.evaluators.after.unknownOn(ref).forEach((unknown) => this.unknown.add(unknown));

    for (const held of this.holders(touch, (side) => side.accessTo(ref), (side, who) => side.access(who, ref))) {
      const rows = (side: Side, column: string): string | undefined => (
        exists[side] && present[side].has(column) ? rowsOf(held[side], column) : undefined);
      const differing = columns.filter((column) => rows('before', column) !== rows('after', column));
      const cellGroups = [...groupBy(differing, (column) => keyOf(rows('before', column), rows('after', column))).values()];

      for (const [effect, has, lacks] of EFFECTS) {
        if (!exists[has]) continue;
        const parts = cellGroups.flatMap((group): { cells?: Cells; certain: boolean }[] => {
          const isNoMore = this.isWithin(rows(has, group[0]), rows(lacks, group[0]));
          const wholeTable = [...present[has]].every((column) => group.includes(column));
          const cells = { columns: group, wholeTable, rowsBefore: rows('before', group[0]), rowsAfter: rows('after', group[0]) };
          return isNoMore ? [] : [{ cells, certain: isNoMore === false }];
        });
        const rights = extraRights(held[has], exists[lacks] ? held[lacks] : undefined);
        if (rights && parts.length === 0) parts.push({ certain: true });
        parts.forEach(({ cells, certain }, i) => {
          const own = (i === 0 && rights) || NO_RIGHTS;
          const subject = this.subject(effect, has, held);
          const why = [...this.reasons(has, held[has].via, own, cells), ...circumstances(tables, exists, cells, held[lacks], own)];
          this.changes.push({ ...subject, certain: certain && subject.certain, target: tableOf(ref), region: ref.region, ...own, cells, why });
        });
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

/** What only one side defines is created or dropped, unless the earlier side knew of it by name. */
function existence({ before, after }: Sides<{ origin?: Origin }>, wasNamed: boolean): Sides<boolean> {
  return {
    before: before.origin !== undefined || after.origin === undefined || wasNamed,
    after: after.origin !== undefined || before.origin === undefined,
  };
}

/** A column that only the other side's schema has is added or dropped, so on this side nobody reads it. */
function presentColumns(columns: readonly string[], table: GovernedTable, other: GovernedTable): Set<string> {
  if (!table.columnsKnown || !other.columnsKnown) return new Set(columns);
  const own = new Set([...table.columns, OTHER]);
  return new Set(columns.filter((column) => own.has(column) || hasColumn(table, column)));
}

/** What has changed about the table itself. */
function circumstances(tables: Sides<GovernedTable>, exists: Sides<boolean>, cells: Cells | undefined, lacking: Access, rights: Rights): string[] {
  const named = cells?.columns.filter((column) => column !== OTHER) ?? [];
  const lacksAll = (table: GovernedTable): boolean => table.columnsKnown && named.length > 0 && !named.some((column) => hasColumn(table, column));
  const columnExists = { before: exists.before && !lacksAll(tables.before), after: exists.after && !lacksAll(tables.after) };
  const withheld = lacking.via.some((reason) => reason.withheld.some((permission) => rights.permissions.includes(permission)));
  return sortedSet([
    ...exists.before && exists.after ? lifecycle('column', columnExists) : lifecycle('table', exists),
    ...(cells?.columns ?? [OTHER]).flatMap((column) => retagging(tables.before.tagsOf(column), tables.after.tagsOf(column), columnExists)),
    ...withheld ? ['a tag grant gives no write permission while it matches only some columns'] : [],
  ]);
}

function lifecycle(noun: string, exists: Sides<boolean>): string[] {
  return exists.before && exists.after ? [] : [`the ${noun} is ${exists.after ? 'new' : 'removed'}`];
}

function retagging(before: Tags, after: Tags, exists: Sides<boolean>): string[] {
  if (!exists.before || !exists.after) return [];
  return sortedSet([...before.keys(), ...after.keys()]).flatMap((key) => {
    const [was, is] = [before, after].map((tags) => tags.get(key)?.value);
    return was === is ? [] : [`${key} was ${was ?? 'not set'} and is now ${is ?? 'not set'}`];
  });
}
