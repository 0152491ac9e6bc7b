import { AlikeAccess } from './alike-access';
import { AlikeRoutes } from './alike-routes';
import { everyTable } from './filters';
import type { Filters } from './filters';
import { tagSetAccess } from './tag-sets';
import type { TagSetAccess } from './tag-sets';
import { getOrCreate, keyOf, sortedBy } from '../../model/collections';
import { whoKey } from '../evaluate/directory';
import { rowsOf } from '../evaluate/rows';
import { OTHER } from '../evaluate/types';
import type { Access, Evaluator, GovernedTable } from '../evaluate/types';
import { distinctUnknowns, unknownKey } from '../evaluate/unknowns';
import type { Unknown } from '../lake-set';
import { addsTo } from '../routes/cells';
import { routesOf } from '../routes/routes';
import type { Cells, Route, SelfGrantKind } from '../routes/types';

/** What one principal has on one table. */
export interface ListedAccess {
  /** By its own grants. It may be nothing. */
  readonly access: Access;
  /** The other routes by which it reads or changes more, and those to the files. */
  readonly routes: readonly Route[];
}

/** One way in which a principal can give itself access. */
export interface ListedSelfGrant {
  readonly route: Route;
  readonly how: SelfGrantKind;
  /** Absent when it holds for every table of the account. */
  readonly tables?: readonly GovernedTable[];
}

const FOR_EVERY_TABLE: readonly SelfGrantKind[] = ['admin', 'settings', 'identityPolicy'];

/** The entries are made one at a time, as they are written: together they can be far larger than their sources. */
export class AccessListing {
  public readonly tables: readonly GovernedTable[];
  private readonly alike: AlikeAccess;
  private readonly alikeRoutes: AlikeRoutes;
  private readonly met = new Map<string, Unknown>();
  private readonly selfGrantsMet = new Map<string, { route: Route; how: SelfGrantKind; tables: GovernedTable[] }>();

  constructor(
    public readonly evaluator: Evaluator,
    private readonly filters: Filters,
  ) {
    this.alike = new AlikeAccess(evaluator);
    this.alikeRoutes = new AlikeRoutes(evaluator);
    this.tables = filters.tables ? [...filters.tables] : everyTable(evaluator);
  }

  public *entries(wanted: (table: GovernedTable) => boolean = () => true): Iterable<ListedAccess> {
    for (const table of this.tables.filter(wanted)) {
      for (const { access, routes } of this.on(table)) {
        const entry = this.narrow(access, this.sortOut(access, routes));
        if (entry) yield entry;
      }
    }
    // Whoever reads a registered location matters even where the sources have no database.
    const anyTables = this.filters.tables || this.tables.length > 0 ? [] : this.anyTables().filter(wanted);
    for (const { access, routes } of anyTables.flatMap((table) => this.on(table))) {
      const toFiles = routes.filter(({ step, unknown }) => step.kind === 'files' && unknown.length === 0);
      const entry = toFiles.length > 0 && this.narrow(access, toFiles);
      if (entry) yield entry;
    }
  }

  /** Not for a question about certain tables or columns. */
  public tagSets(): Iterable<TagSetAccess> {
    return this.filters.isByName ? [] : tagSetAccess(this.evaluator, this.filters);
  }

  /** Complete once the entries have been read. */
  public *selfGrants(): Iterable<ListedSelfGrant> {
    // An account's admins matter even where the sources have no database.
    for (const anyTable of this.filters.isByName ? [] : this.anyTables()) {
      for (const { access, routes } of this.on(anyTable)) {
        this.sortOut(
          { ...access, unknown: [] },
          routes.filter(({ step }) => step.kind === 'selfGrant'),
        );
      }
    }
    for (const { route, how, tables } of sortedBy(this.selfGrantsMet.values(), ({ route: one }) => one.principal)) {
      yield { route, how, tables: FOR_EVERY_TABLE.includes(how) ? undefined : tables };
    }
  }

  /** Complete once the entries and the self-grants have been read. */
  public *unknown(): Iterable<Unknown> {
    const { tables, columnsOf } = this.filters;
    const databases = new Set(this.tables.map((table) => table.database));
    // What is unknown about a table that the filters left out may be the very tag or column that would have let it in.
    const isAside = ({ database }: Unknown): boolean =>
      database !== undefined && !!tables && !columnsOf && !databases.has(database);
    yield* distinctUnknowns([
      ...this.evaluator.lakeSet.unknown.filter((unknown) => !isAside(unknown)),
      ...this.met.values(),
    ]);
  }

  public assumptions(): string[] {
    const { evaluator, filters } = this;
    const strangers = (filters.principals ?? []).filter((principal) => !evaluator.principals().includes(principal));
    return [
      ...evaluator.assumptions(this.tables),
      ...strangers.map((principal) => `${principal} is none of the principals in these sources, which do not name it.`),
    ];
  }

  /** For each lake, a table of a database that the sources do not name. */
  private anyTables(): GovernedTable[] {
    return this.evaluator.lakeSet.lakes.map(({ account, region }) =>
      this.evaluator.table({ catalog: account, database: OTHER, table: OTHER, region }),
    );
  }

  private on(table: GovernedTable): ListedAccess[] {
    const { evaluator } = this;
    const routes = routesOf(evaluator);
    if (this.filters.principals) {
      return this.filters.principals.map((one) => ({
        access: evaluator.access(one, table),
        routes: routes.of(one, table),
      }));
    }
    const byWho = this.alikeRoutes.to(table);
    const holders = this.alike.accessTo(table);
    const unlisted = new Map(byWho);
    for (const access of holders) unlisted.delete(whoKey(access));
    const others = Array.from(unlisted.values(), ([route]) => evaluator.access(route, table));
    return sortedBy(holders.concat(others), whoKey).map((access) => ({
      access,
      routes: byWho.get(whoKey(access)) ?? [],
    }));
  }

  /** Sets aside what is unknown and the self-grants, and gives the routes that are left to list. */
  private sortOut(access: Access, routes: readonly Route[]): Route[] {
    for (const unknown of access.unknown) this.met.set(unknownKey(unknown), unknown);
    return routes.filter((route) => {
      const { principal, chain, step, table } = route;
      for (const unknown of route.unknown) this.met.set(unknownKey(unknown), unknown);
      if (route.unknown.length > 0) return false;
      if (step.kind !== 'selfGrant') return addsTo([access], route) || (step.kind === 'files' && chain.length === 0);
      const { how } = step;
      if (FOR_EVERY_TABLE.includes(how) || addsTo([access], route)) {
        const key = keyOf(principal, how, chain.at(-1)?.to);
        getOrCreate(this.selfGrantsMet, key, () => ({ route, how, tables: [] })).tables.push(table);
      }
      return false;
    });
  }

  private narrow(access: Access, routes: readonly Route[]): ListedAccess | undefined {
    const asked = this.filters.columnsOf?.(access.table);
    if (!asked) {
      // An admin's implicit DESCRIBE is listed only for a question about that table.
      const isHeld = access.via.some(
        ({ kind }) => kind !== 'admin' || (this.filters.tables && this.filters.principals),
      );
      return (isHeld && access.permissions.length > 0) || routes.length > 0 ? { access, routes } : undefined;
    }
    const columnsIn = (cells: Cells): Map<string, string> =>
      new Map(
        asked.flatMap((column): [string, string][] => {
          const rows = rowsOf(cells, column);
          return rows === undefined ? [] : [[column, rows]];
        }),
      );
    const columns = columnsIn(access);
    const via = access.via.filter((reason) => reason.columns.some((column) => columns.has(column)));
    const reaching = routes
      .map((route) => ({ ...route, columns: columnsIn(route) }))
      .filter((route) => route.columns.size > 0);
    return columns.size + reaching.length > 0 ? { access: { ...access, columns, via }, routes: reaching } : undefined;
  }
}
