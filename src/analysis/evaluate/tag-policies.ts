import type { ResolvedTable, CatalogResolver } from './catalog-resolver';
import { databasesOf, liveFirst } from './statement-index';
import type { DatabaseEntry, StatementIndex, CatalogOwner, TableEntry } from './statement-index';
import { OTHER } from './types';
import type { Tags } from './types';
import { getOrCreate, keyOf } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { isWithin } from '../../model/names';
import { ANY_VALUE, isNestedCatalog, matchesExpression } from '../../model/targets';
import type { DatabaseRef, TagCondition, TagConditions, TagPolicyTarget } from '../../model/targets';
import { tagsOfNewTable } from '../automation';
import type { Placed } from '../lake-set';

export function matchesTags(expression: TagConditions, tags: Tags): boolean {
  return matchesExpression(expression, (key) => tags.get(key)?.value);
}

/** The columns that match, each on its own effective tags, OTHER included. */
export function matchingColumns(expression: TagConditions, table: ResolvedTable): readonly string[] {
  const { tagSets, allColumns } = table;
  const matching = tagSets.filter((tags) => matchesTags(expression, tags));
  if (matching.length === 0) return [];
  if (matching.length === tagSets.length) return allColumns;
  if (matching.length === 1) return allColumns.filter((column) => table.tagsOf(column) === matching[0]);
  const matched = new Set(matching);
  return allColumns.filter((column) => matched.has(table.tagsOf(column)));
}

/** LF-Tags belong to the account, so a policy on its own catalog reaches the nested ones too. */
export function isInCatalog(resource: DatabaseRef, catalog: string): boolean {
  return resource.catalog === catalog || !isNestedCatalog(catalog) || isWithin(resource.catalog, catalog);
}

/** Things filed under a tag's key and value. */
class TagIndex<T> {
  private readonly keys = new Map<string, Map<string, T[]>>();

  public add(key: string, value: string, item: T): void {
    getOrCreate(
      getOrCreate(this.keys, key, () => new Map()),
      value,
      () => [],
    ).push(item);
  }

  public at(key: string, value: string): readonly T[] {
    return this.keys.get(key)?.get(value) ?? [];
  }

  public matching({ key, values }: TagCondition): (readonly T[])[] {
    return values.includes(ANY_VALUE)
      ? [...(this.keys.get(key)?.values() ?? [])]
      : values.map((value) => this.at(key, value));
  }
}

interface TagGrantIndex {
  readonly byTag: TagIndex<{ readonly expression: TagConditions; readonly grants: Placed[] }>;
  /** Those whose saved expression is not among the sources. */
  readonly unresolved: Placed[];
}

/** Finds the tag grants for a table, and the tables for a tag grant, without trying each against each. */
export class TagPolicies {
  private readonly saved = oncePer(
    ({ lake }: CatalogOwner) =>
      new Map(
        liveFirst(lake ? this.index.accountStatements(lake).expressions : []).map(({ statement }) => [
          statement.name,
          statement.expression,
        ]),
      ),
  );

  private readonly policies = oncePer((owner: CatalogOwner) => this.indexPolicies(owner));
  private readonly assigned = oncePer(indexAssignments);
  private readonly reached = oncePer((_: CatalogOwner) => new Map<string, ResolvedTable[]>());

  constructor(
    private readonly index: StatementIndex,
    private readonly resources: CatalogResolver,
  ) {}

  /** Undefined for a saved expression that the sources do not hold. */
  public expressionOf(target: TagPolicyTarget, owner: CatalogOwner): TagConditions | undefined {
    return 'name' in target ? this.saved(owner).get(target.name) : target.expression;
  }

  /**
   * The tag grants, on tables or on databases, that match one of these sets of tags, or may: a list for each
   * expression.
   */
  public grantsMatching(owner: CatalogOwner, tagSets: readonly Tags[]): Placed[][] {
    const { byTag, unresolved } = this.policies(owner);
    const matched = new Set<Placed[]>([unresolved]);
    for (const tags of tagSets) {
      for (const [key, { value }] of tags) {
        for (const { expression, grants } of [...byTag.at(key, value), ...byTag.at(key, ANY_VALUE)]) {
          if (matchesTags(expression, tags)) matched.add(grants);
        }
      }
    }
    return [...matched];
  }

  /** The tables in which a policy reaches a column, or may. */
  public tablesMatching(target: TagPolicyTarget, owner: CatalogOwner): readonly ResolvedTable[] {
    const expression = this.expressionOf(target, owner);
    return getOrCreate(this.reached(owner), keyOf(target.catalog, expression), () => {
      const tagged = expression?.length ? this.withRarestTag(expression, owner) : databasesOf(owner);
      const tables = new Set(
        tagged.flatMap((entry) =>
          'tables' in entry ? this.resources.everyTableIn(entry) : this.resources.describeTable(entry),
        ),
      );
      return [...tables].filter(
        (table) => isInCatalog(table, target.catalog) && (!expression || matchesTable(expression, table)),
      );
    });
  }

  private withRarestTag(expression: TagConditions, owner: CatalogOwner): (DatabaseEntry | TableEntry)[] {
    const count = (lists: readonly (readonly unknown[])[]): number => lists.reduce((sum, list) => sum + list.length, 0);
    return expression
      .map((condition) => this.assigned(owner).matching(condition))
      .sort((a, b) => count(a) - count(b))[0]
      .flat();
  }

  private indexPolicies(owner: CatalogOwner): TagGrantIndex {
    const policies: TagGrantIndex = { byTag: new TagIndex(), unresolved: [] };
    const alike = new Map<string, Placed[]>();
    for (const grant of owner.grants) {
      const { target } = grant.statement;
      if (target.kind !== 'tagPolicy') continue;
      const expression = this.expressionOf(target, owner);
      const list = !expression?.length
        ? policies.unresolved
        : getOrCreate(alike, keyOf(expression), () => {
            const grants: Placed[] = [];
            const [{ key, values }] = expression;
            for (const value of values) policies.byTag.add(key, value, { expression, grants });
            return grants;
          });
      list.push(grant);
    }
    return policies;
  }
}

/** A link has tags but no columns. */
export function matchesTable(expression: TagConditions, table: ResolvedTable): boolean {
  return table.link ? matchesTags(expression, table.tags) : matchingColumns(expression, table).length > 0;
}

function indexAssignments(owner: CatalogOwner): TagIndex<DatabaseEntry | TableEntry> {
  const index = new TagIndex<DatabaseEntry | TableEntry>();
  for (const database of databasesOf(owner)) {
    for (const { statement } of tagsOfNewTable(owner.lake, { ...database.ref, table: OTHER })) {
      index.add(statement.key, statement.value, database);
    }
    for (const entry of [database, ...database.tables.values()]) {
      for (const { statement } of entry.assignments) index.add(statement.key, statement.value, entry);
    }
  }
  return index;
}
