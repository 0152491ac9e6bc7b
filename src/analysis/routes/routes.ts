import { AccessGrantSteps } from './access-grants';
import { addsTo } from './cells';
import { filesOf, FileSteps } from './files';
import { GrantSteps } from './grants';
import { NewTableSteps } from './new-tables';
import { OtherTableSteps } from './other-tables';
import { allPermits, doubtOf, representatives } from './permits';
import { QueryResultSteps } from './query-results';
import { RoleChains } from './role-chains';
import type { Chains } from './role-chains';
import { SelfGrantSteps } from './self-grants';
import { ServiceRoles } from './service-roles';
import type { Candidates, RoleLink, Route, StepFinder, StepTo } from './types';
import { UnlocatedFileSteps } from './unlocated-files';
import { distinctBy, getOrCreate, keyOf, sortedBy } from '../../model/collections';
import { numbering, once, oncePer } from '../../model/memo';
import { IAM_ALLOWED_PRINCIPALS } from '../../model/principals';
import { bucketOfPath } from '../../model/s3';
import type { TableRef } from '../../model/targets';
import { tableName } from '../../model/targets';
import { whoKey } from '../evaluate/directory';
import type { Evaluator, GovernedTable, InRegion, Who } from '../evaluate/types';
import type { Unknown } from '../lake-set';

/** A principal with no more roles than this has each of them judged. */
const FEW_ROLES = 16;

/** Working out the reach of more principals than this takes longer than judging every table. */
const MOST_FOLLOWED = 100;

/** The routes around an evaluator's grants. There is one for each evaluator, so that all who ask share its work. */
export const routesOf = oncePer((evaluator: Evaluator) => new Routes(evaluator));

/**
 * A route is a chain of roles, which may be empty, and a last step. Each kind of last step has a finder, which judges
 * one principal on one table, and lists who is worth judging. A question about one principal needs no such list.
 */
export class Routes {
  public readonly grants: GrantSteps;
  public readonly files: FileSteps;
  public readonly serviceRoles: ServiceRoles;
  private readonly chains: RoleChains;
  private readonly otherTables: OtherTableSteps;
  private readonly accessGrants: AccessGrantSteps;
  private readonly selfGrants: SelfGrantSteps;
  /** The finders whose answers turn on where a table lies. */
  private readonly byPath: readonly StepFinder[];
  private readonly idOf = numbering();
  private readonly finders: readonly StepFinder[];
  private readonly byGrantsOfClass = new Map<string, (readonly Who[])[]>();
  private readonly administrators = new Map<string, boolean>();

  private lastTable?: { readonly table: GovernedTable; readonly steps: Map<string, StepTo[]> };

  private readonly listsOn = oncePer((table: GovernedTable) =>
    this.finders.flatMap((finder) => finder.candidates(table)).filter((list) => list.length > 0),
  );

  /** Those of a list who stand in their own name, and whoever can become anyone on it. */
  private readonly withCallers = oncePer((list: Candidates): Who[] => {
    const callers = this.chains.callersOfAny(list.map(({ principal }) => principal));
    const own = list
      .filter(({ asRoleOnly }) => !asRoleOnly)
      .map(({ principal, condition }) => ({ principal, condition }));
    return [...own, ...Array.from(callers, (principal) => ({ principal }))];
  });

  private readonly rolesAmong = oncePer((roles: Chains) =>
    oncePer((list: Candidates) => representatives(list, roles, rankOfChain)),
  );

  /** The admins that the templates name or, in a lake for which they name none, those that the account has. */
  private readonly declaredAdmins = once(() => {
    const admins = this.evaluator.lakeSet.lakes.flatMap((lake) => {
      const all = [...this.evaluator.adminsOf(lake)];
      const declared = all.filter(([, { how }]) => how !== 'live');
      return declared.some(([admin]) => admin !== lake.providerRole) ? declared : all;
    });
    return new Set(admins.map(([admin]) => admin));
  });

  constructor(private readonly evaluator: Evaluator) {
    this.grants = new GrantSteps(evaluator);
    this.files = new FileSteps(evaluator.iam, evaluator.lakeSet);
    this.serviceRoles = new ServiceRoles(evaluator);
    this.chains = new RoleChains(evaluator);
    this.otherTables = new OtherTableSteps(evaluator, this.grants);
    this.selfGrants = new SelfGrantSteps(evaluator, this.files, this.chains);
    this.accessGrants = new AccessGrantSteps(evaluator.iam, this.files);
    this.byPath = [
      this.files,
      new UnlocatedFileSteps(evaluator, this.files),
      this.accessGrants,
      new NewTableSteps(evaluator, this.grants),
    ];
    const queryResults = new QueryResultSteps(evaluator, this.grants, this.files);
    this.finders = [this.grants, this.selfGrants, ...this.byPath, this.otherTables, queryResults];
  }

  /**
   * A principal's routes to a table: the certain before the possible, the short before the long. One through a role or
   * another table is left out when it reaches no more than those that work whenever it does. None is left out for reaching no more than
   * the principal's own grants: `addsTo` tells.
   */
  public of(asking: string | Who, ref: InRegion<TableRef>): Route[] {
    const table = this.evaluator.table(ref);
    const who = typeof asking === 'string' ? { principal: asking } : asking;
    if (table.link || this.serviceRoles.has(who.principal)) return [];
    const finders = this.finders.filter((finder) => finder !== this.grants || table.iamAccess === 'open');
    const own = finders.flatMap((finder) => finder.steps(who, table)).filter(({ step }) => step.kind !== 'grant');
    const asRoles = this.rolesToJudge(who, table).flatMap(([role, chain]) =>
      this.stepsOfRole(role, table).map((step) => routeOf(who, chain, step)),
    );
    return withoutRepeats([...own.map((step) => routeOf(who, [], step)), ...asRoles]);
  }

  /**
   * Everyone's routes, sorted by principal. It leaves out what `accessTo` stands for already: each role's use of a table
   * that is open to IAM.
   */
  public to(ref: InRegion<TableRef>, isAsked: (who: Who) => boolean = () => true): Route[] {
    const candidates = distinctBy(this.candidatesOn(ref).flat(), whoKey).filter(isAsked);
    return sortedBy(candidates, whoKey)
      .flatMap((who) => this.of(who, ref))
      .filter(({ chain, step }) => chain.length > 0 || step.kind !== 'openTable');
  }

  /** Everyone who is among those of `to`, and perhaps others. Tables that are judged alike get the very same lists. */
  public candidatesOn(ref: InRegion<TableRef>): (readonly Who[])[] {
    return this.listsOn(this.evaluator.table(ref))
      .map(this.withCallers)
      .filter((list) => list.length > 0);
  }

  /** The same, without those whom IAM alone lets at the files or lets give themselves access. */
  public candidatesByGrantsOn(ref: InRegion<TableRef>): (readonly Who[])[] {
    const table = this.evaluator.table(ref);
    const isByGrants = (finder: StepFinder): boolean => finder !== this.files && finder !== this.selfGrants;
    return getOrCreate(this.byGrantsOfClass, this.classBy(this.byPath.filter(isByGrants), table), () => {
      const found = this.finders.filter(isByGrants).flatMap((finder) => finder.candidates(table));
      const lists = [this.selfGrants.byRight(table), ...found];
      return lists.filter((list) => list.length > 0).map(this.withCallers);
    });
  }

  /**
   * Every table to which one of these principals may have a route, and perhaps others. Most principals get at data only
   * through grants, their own or another's, and then these are few. Undefined when it may be any table.
   */
  public tablesInReachOf(principals: Iterable<string>): GovernedTable[] | undefined {
    const { evaluator } = this;
    // What is unknown about a principal may give it a table that no grant names.
    if (evaluator.lakeSet.unknown.some(({ principal }) => ![undefined, IAM_ALLOWED_PRINCIPALS].includes(principal))) {
      return undefined;
    }
    const acting = new Set([...principals].flatMap((principal) => [principal, ...this.rolesOf(principal).keys()]));
    if (acting.size > MOST_FOLLOWED) return undefined;
    const holders = new Set<string>();
    for (const principal of acting) {
      for (const finder of this.finders) {
        const behind = finder.holdersBehind(principal);
        if (!behind) return undefined;
        for (const holder of behind) holders.add(holder);
      }
    }
    const held = this.withTablesShown(evaluator.tablesNamedFor(holders));
    return [...held, ...evaluator.tablesWithoutPath()];
  }

  /** Equal for two tables on which, given the same columns, everyone has the same grants and the same routes. */
  public classOf(ref: InRegion<TableRef>): string {
    const table = this.evaluator.table(ref);
    const bucket = bucketOfPath(table.location ?? '');
    const id = this.classBy(this.byPath, table);
    // What turns on the table's name or path, and does not show in the lists of candidates.
    const rest = [this.grants.iamClassOf(table), this.files.classOf(table), this.selfGrants.classOf(table)];
    return keyOf(id, bucket, rest, this.accessGrants.conditionsOn(table));
  }

  /**
   * By default a table is open to IAM. Where no source says that it is closed, this is why it is not known whether a
   * principal reads all of it, as itself or as another role. Undefined when that would change nothing for it.
   */
  public unknownIfOpen(who: Who, ref: InRegion<TableRef>): Unknown | undefined {
    const { evaluator } = this;
    const table = evaluator.table(ref);
    // In hybrid mode, that is among the unknowns of its grants already.
    if (table.iamAccess !== 'assumedClosed' || table.mayBeOpen || table.link) return undefined;
    const wouldRead = (asking: Who): boolean => {
      if (!evaluator.isAllowedByIam(asking.principal, table)) return false;
      const access = evaluator.access(asking, table);
      const isDefined = evaluator.iam.identity(asking.principal)?.origin !== undefined;
      return !access.optedIn && access.credentials !== 'own' && (!isDefined || !!this.grants.throughIam(access));
    };
    const roles = (): Who[] => Array.from(this.rolesOf(who.principal).keys(), (principal) => ({ principal }));
    if (!wouldRead(who) && !roles().some(wouldRead)) return undefined;
    const reason =
      `Nothing shows that ${tableName(table)} is closed to IAMAllowedPrincipals. By default it is open, and then its ` +
      `grants restrict nobody. Enforce its database, add a snapshot, or give the DataLake closedToIam: ['${table.database}.*'].`;
    return {
      reason,
      origin: table.origin,
      principal: IAM_ALLOWED_PRINCIPALS,
      database: table.database,
      table: table.table,
    };
  }

  /** Whom a principal can or may become, each with the best chain. */
  public rolesOf(principal: string): Chains {
    return this.serviceRoles.has(principal) ? new Map() : this.chains.rolesOf(principal);
  }

  /** Who can or may become a role, outsiders too, each with the best chain. */
  public callersOf(role: string): Chains {
    return new Map([...this.chains.callersOf(role)].filter(([caller]) => !this.serviceRoles.has(caller)));
  }

  /** Who can or may become any of these. */
  public callersOfAny(roles: readonly string[]): Set<string> {
    return this.chains.callersOfAny(roles);
  }

  /** These tables, those under the views among them, and all that show the files of either. */
  public withTablesShown(refs: readonly InRegion<TableRef>[]): GovernedTable[] {
    const { evaluator } = this;
    const tables = refs.map((ref) => evaluator.table(ref));
    const bases = tables.flatMap(
      ({ entry, region }) => entry.definition?.viewOf?.tables.map((base) => evaluator.table({ ...base, region })) ?? [],
    );
    const all = [...tables, ...bases];
    const located = distinctBy(all.filter(filesOf), ({ location }) => location ?? '');
    return [...new Set([...all, ...located.flatMap((table) => this.tablesShowing(table))])];
  }

  /** The other tables over a table's files, and the Data Catalog views over it. */
  public tablesShowing(ref: InRegion<TableRef>): GovernedTable[] {
    return this.otherTables.tablesShowing(this.evaluator.table(ref));
  }

  /**
   * Whether it is one of a lake's declared admins, or an IAM administrator that only a snapshot shows. Every account has
   * some, and no template can take them away. Their routes are listed, and break no guardrail.
   */
  public isAdministrator(principal: string): boolean {
    return getOrCreate(this.administrators, principal, () => {
      if (this.declaredAdmins().has(principal)) return true;

      const isLiveAdmin = ([role, chain]: readonly [string, readonly RoleLink[]]): boolean =>
        this.selfGrants.toAdmin(role).some((step) => {
          const { origins, unknown } = allPermits(...chain, step);
          return unknown.length === 0 && origins.every(({ how }) => how === 'live');
        });
      return isLiveAdmin([principal, []]) || [...this.chains.rolesOf(principal)].some(isLiveAdmin);
    });
  }

  /** Equal for two tables with the same grants, the same lists from these finders, and the same tables showing them. */
  private classBy(finders: readonly StepFinder[], table: GovernedTable): string {
    let id = this.evaluator.grantClassOf(table);
    for (const finder of finders) {
      id += ';';
      for (const list of finder.candidates(table)) id += ` ${this.idOf(list)}`;
    }
    for (const other of this.otherTables.unlikeTablesShowing(table)) id += ` ${this.idOf(other)}`;
    id += ';';
    for (const base of this.otherTables.basesOver(table)) id += ` ${this.idOf(base)}`;
    return id;
  }

  /** A table's callers are asked about one after another, and many can become the same role. */
  private stepsOfRole(principal: string, table: GovernedTable): StepTo[] {
    if (this.lastTable?.table !== table) this.lastTable = { table, steps: new Map() };
    const find = (): StepTo[] => this.finders.flatMap((finder) => finder.steps({ principal }, table));
    return getOrCreate(this.lastTable.steps, principal, find);
  }

  private rolesToJudge({ principal, condition }: Who, table: GovernedTable): [string, readonly RoleLink[]][] {
    if (condition !== undefined) return [];
    const roles = this.chains.rolesOf(principal);
    if (roles.size <= FEW_ROLES) return [...roles];
    return [...new Map(this.listsOn(table).flatMap(this.rolesAmong(roles)))];
  }
}

function routeOf({ principal, condition }: Who, chain: readonly RoleLink[], { step, cells }: StepTo): Route {
  const { table, columns, newColumns, permissions = ['SELECT'] } = cells;
  return { principal, condition, table, columns, newColumns, permissions, chain, step, ...allPermits(...chain, step) };
}

function rankOfChain(chain: readonly RoleLink[]): number {
  return Math.max(0, ...chain.map(doubtOf)) * 1e6 + chain.length;
}

function withoutRepeats(routes: Route[]): Route[] {
  if (routes.length < 2) return routes;
  const givesItself = ({ step }: Route): boolean => step.kind === 'selfGrant';
  routes.sort(
    (a, b) =>
      doubtOf(a) - doubtOf(b) || Number(givesItself(a)) - Number(givesItself(b)) || a.chain.length - b.chain.length,
  );
  const kept: Route[] = [];
  for (const route of routes) {
    const isDirect = route.chain.length === 0 && (givesItself(route) || route.step.kind === 'files');
    const alike = kept.filter(
      (earlier) =>
        givesItself(earlier) === givesItself(route) &&
        earlier.conditions.every((one) => route.conditions.includes(one)),
    );
    if (isDirect || addsTo(alike, route)) kept.push(route);
  }
  return kept;
}
