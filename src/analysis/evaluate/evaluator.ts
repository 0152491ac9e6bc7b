import { assumptionsAbout } from './assumptions';
import { CatalogResolver } from './catalog-resolver';
import type { ResolvedTable } from './catalog-resolver';
import { PrincipalDirectory, isUnlistedGroup, whoKey } from './directory';
import { OptIns } from './opt-ins';
import { isAllowedByIam, reasonsFor } from './reasons';
import type { Reasons } from './reasons';
import { RowPolicies } from './row-policies';
import { databaseSecurable, grantsOn, tableSecurable } from './securables';
import type { Securable } from './securables';
import { SelfGrants } from './self-grants';
import { recipientsOf } from './shares';
import { accountsOf, databasesOf, StatementIndex } from './statement-index';
import type { CatalogOwner, GrantScope } from './statement-index';
import { TableClasses } from './table-class';
import { isInCatalog, TagPolicies } from './tag-policies';
import type {
  Access,
  DatabaseAccess,
  GovernedDatabase,
  GovernedTable,
  Holders,
  InRegion,
  SelfGrant,
  Tags,
  Who,
} from './types';
import { OTHER } from './types';
import { tableAccess, unitedPermissions } from './union';
import { distinctUnknowns, touches, Unknowns } from './unknowns';
import { distinctBy, sortedBy } from '../../model/collections';
import { once, oncePer } from '../../model/memo';
import { allInAccount, IAM_ALLOWED_PRINCIPALS } from '../../model/principals';
import type { LocationStatement } from '../../model/statements';
import { isNestedCatalog, targetKey } from '../../model/targets';
import type { DatabaseRef, TableRef, TagConditions, TagPolicyTarget, Target } from '../../model/targets';
import { Iam } from '../iam';
import type { Declared, Identity, Lake, LakeSet, Origin, Placed, Unknown } from '../lake-set';

/** Indexes a lake set, in time that grows with its size. Answers are worked out as they are asked for. */
export function evaluate(lakeSet: LakeSet): Evaluator {
  return new Evaluator(lakeSet);
}

/** Answers what Lake Formation's grants give. Names must be folded. */
export class Evaluator {
  private readonly index: StatementIndex;
  private readonly classes = new TableClasses((table) => this.unresolvedOn(table));
  private readonly resources: CatalogResolver;
  private readonly policies: TagPolicies;
  private readonly directory: PrincipalDirectory;

  public readonly rowPolicies: RowPolicies;
  private readonly optIns: OptIns;
  private readonly selfGranting: SelfGrants;
  private readonly unknowns: Unknowns;

  private readonly securable = oncePer((table: ResolvedTable) => tableSecurable(table, this.policies));
  private readonly entries = once(() => this.index.owners.flatMap(databasesOf));
  private readonly allDatabases = once(() => inOrder(this.entries().map(this.resources.describeDatabase)));
  private readonly allTables = once(() =>
    inOrder(this.entries().flatMap((entry) => this.resources.namedTablesIn(entry))),
  );
  private readonly unlistedGroups = once(() =>
    this.principals().filter((one) => isUnlistedGroup(one) && !this.identity(one)),
  );
  private readonly openTables = oncePer((owner: CatalogOwner) =>
    databasesOf(owner)
      .flatMap((database) => this.resources.tablesNotClosedIn(database))
      .filter((table) => table.iamAccess === 'open' || table.mayBeOpen),
  );

  /** Evaluators of lake sets with the same IAM can share it, and all that it has worked out. */
  constructor(
    public readonly lakeSet: LakeSet,
    public readonly iam = new Iam(lakeSet),
  ) {
    this.index = new StatementIndex(lakeSet);
    this.resources = new CatalogResolver(this.index, this.iam);
    this.policies = new TagPolicies(this.index, this.resources);
    this.directory = new PrincipalDirectory(lakeSet, this.index, this.iam);

    this.rowPolicies = new RowPolicies(this.index, this.policies, this.directory);
    this.optIns = new OptIns(this.index, this.directory);
    this.selfGranting = new SelfGrants(this.directory, this);
    this.unknowns = new Unknowns(lakeSet.unknown);
  }

  /** Every database that a source defines or names, sorted. */
  public databases(): readonly GovernedDatabase[] {
    return this.allDatabases();
  }

  public database(ref: InRegion<DatabaseRef>): GovernedDatabase {
    return this.resources.describeDatabase(this.resources.databaseEntry(ref));
  }

  /** Every table that a source defines or names, or those of one database, sorted. */
  public tables(database?: InRegion<DatabaseRef>): readonly GovernedTable[] {
    if (!database) return this.allTables();
    return inOrder(this.index.databasesAt(database).flatMap((entry) => this.resources.namedTablesIn(entry)));
  }

  /**
   * Any table, the same object each time. One that no source mentions, such as OTHER, is what a table added tomorrow
   * would be.
   */
  public table(ref: InRegion<TableRef>): ResolvedTable {
    return this.resources.table(ref);
  }

  /** The tables of a database that a source defines or names, and its OTHER table. */
  public everyTableIn(database: InRegion<DatabaseRef>): GovernedTable[] {
    const tables = this.resources.everyTableIn(this.resources.databaseEntry(database));
    return sortedBy(tables, ({ table }) => `${Number(table === OTHER)}${table}`);
  }

  /** The table that a name leads to, through a link to it or to its database. */
  public follow(ref: InRegion<TableRef>): GovernedTable {
    const table = this.table(ref);
    const link = table.link ?? table.entry.database.definition?.link;
    return link ? this.table({ table: table.table, ...link, region: link.region ?? table.region }) : table;
  }

  /**
   * The tables that a grant on this target reaches in at least one column, with the OTHER table of each database where
   * it reaches that.
   */
  public tablesReachedBy(target: Target, region?: string): readonly ResolvedTable[] {
    if ('table' in target) {
      return this.index.databasesAt({ ...target, region }).map((entry) => this.resources.tableIn(entry, target.table));
    }
    if (target.kind === 'allTables') {
      return this.index.databasesAt({ ...target, region }).flatMap((entry) => this.resources.everyTableIn(entry));
    }
    return this.index.ownersOf(target.catalog, region).flatMap((owner) => {
      if (target.kind === 'tagPolicy') {
        return target.resourceType === 'TABLE' ? this.policies.tablesMatching(target, owner) : [];
      }
      return target.kind === 'catalog' && isNestedCatalog(target.catalog)
        ? this.tablesOf(owner).filter((one) => isInCatalog(one, target.catalog))
        : [];
    });
  }

  /** A policy's own expression, or the saved one that it names. Undefined when the sources do not hold that. */
  public expressionOf(target: TagPolicyTarget, region?: string): TagConditions | undefined {
    return this.policies.expressionOf(
      target,
      this.resources.databaseEntry({ catalog: target.catalog, database: '', region }).owner,
    );
  }

  /** Every grantee, admin, opted-in principal and defined role or user, sorted. */
  public principals(): readonly string[] {
    return this.directory.principals();
  }

  public identity(principal: string): Identity | undefined {
    return this.directory.identity(principal);
  }

  /**
   * The account of a principal, or the account itself. Undefined for an organization, an OU and IAMAllowedPrincipals.
   */
  public accountOf(principal: string): string | undefined {
    return this.directory.profileOf(principal).accounts[0];
  }

  /** Whether a table's being open to IAMAllowedPrincipals would take in a principal. */
  public isAllowedByIam(principal: string, ref: InRegion<TableRef>): boolean {
    return isAllowedByIam(principal, this.table(ref).entry.database.owner, this.directory);
  }

  /** A permission set is in each account that names it. */
  public accountsOf(principal: string): readonly string[] {
    return this.directory.profileOf(principal).accounts;
  }

  public identitiesIn(account: string): readonly Identity[] {
    return this.directory.identitiesIn(account);
  }

  public adminsOf(lake: Lake): ReadonlyMap<string, Origin> {
    return this.directory.admins(lake);
  }

  /** The longest registered path that holds a location, in the lake of a database. */
  public registrationOf(database: InRegion<DatabaseRef>, location?: string): Declared<LocationStatement> | undefined {
    return this.resources.registrationOf(this.resources.databaseEntry(database).owner, location);
  }

  /** Equal for two tables on which, given the same columns, everyone holds the same. */
  public grantClassOf(ref: InRegion<TableRef>): string {
    const table = this.table(ref);
    return this.classes.of(table) + this.rowPolicies.tableClass(table);
  }

  /** A short name to show, such as `analyst`. No two principals have the same. */
  public nameOf(principal: string): string {
    return this.directory.nameOf(principal);
  }

  /** The grants to a principal, and to all principals of its account, each with the lake that makes it. */
  public grantsTo(principal: string): readonly Placed[] {
    return this.directory
      .profileOf(principal)
      .grantees.flatMap((grantee) => this.directory.grantsByPrincipal().get(grantee) ?? []);
  }

  /** What one principal holds on one table, through its groups too. */
  public access(who: string | Who, ref: InRegion<TableRef>): Access {
    return this.accessOn(asWho(who), this.table(ref));
  }

  /** The most that it reads if it chooses its IAM tags. Undefined when no row policy for it turns on those. */
  public accessWithAnyTags(who: Who, ref: InRegion<TableRef>): Access | undefined {
    const table = this.table(ref);
    if (!this.rowPolicies.turnOnTagsOf(who.principal, table)) return undefined;
    return tableAccess(who, table, this.reasons(who, this.securable(table), table));
  }

  /**
   * Who holds anything on a table, or may, sorted. A group's entry (IAMAllowedPrincipals, an account's principals, an
   * organization) stands for its members, though known roles that satisfy an attribute condition are listed too. An
   * admin's implicit DESCRIBE is not listed.
   */
  public accessTo(ref: InRegion<TableRef>): Access[] {
    const table = this.table(ref);
    const named = table.entry.grants.concat(allTablesGrants(table.entry.database));
    return this.candidates(this.securable(table), named, table.tagSets, this.withOwnRows(table))
      .map((who) => this.accessOn(who, table))
      .filter(isWorthListing);
  }

  /**
   * What a principal holds, or may, through its groups too, sorted. The OTHER table of a database is among the tables.
   */
  public accessOf(asked: string | Who): Access[] {
    const who = asWho(asked);
    return inOrder(this.tablesNamedFor([who.principal]))
      .map((table) => this.accessOn(who, table))
      .filter(isWorthListing);
  }

  /** The tables on which one of these principals may hold something: by a grant, a group's grant, or through IAM. */
  public tablesNamedFor(holders: Iterable<string>): ResolvedTable[] {
    const { directory } = this;
    const principals = [...holders];
    const accounts = principals.flatMap((principal) => directory.profileOf(principal).accounts);
    const grantees = new Set([...principals, ...accounts, ...this.unlistedGroups(), IAM_ALLOWED_PRINCIPALS]);
    const grants = distinctBy(
      [...grantees].flatMap((grantee) => this.grantsTo(grantee)),
      ({ statement, lake }) => lake.region + targetKey(statement.target),
    );
    const owners = this.index.owners.filter((owner) => principals.some((one) => isAllowedByIam(one, owner, directory)));
    const tables = new Set([
      ...grants.flatMap(({ statement, lake }) => this.tablesReachedBy(statement.target, lake.region)),
      ...owners.flatMap(this.openTables),
    ]);
    return [...tables];
  }

  /** The tables that the sources only name, and those in nested catalogs. Their files may have no path in S3. */
  public tablesWithoutPath(): ResolvedTable[] {
    return this.entries()
      .flatMap(({ tables, ref }) =>
        [...tables.values()].filter((one) => !one.definition || isNestedCatalog(ref.catalog)),
      )
      .map(this.resources.describeTable);
  }

  public databaseAccess(asked: string | Who, ref: InRegion<DatabaseRef>): DatabaseAccess {
    const who = asWho(asked);
    const database = this.database(ref);
    const { via, unknown } = this.reasons(who, this.databaseSecurable(ref), database);
    return { ...who, database, ...unitedPermissions(via), via, unknown };
  }

  public accessToDatabase(ref: InRegion<DatabaseRef>): DatabaseAccess[] {
    const { grants } = this.resources.databaseEntry(ref);
    return this.candidates(this.databaseSecurable(ref), grants, [this.database(ref).tags])
      .map((who) => this.databaseAccess(who, ref))
      .filter(isWorthListing);
  }

  /** With `columns`, the tag grants that match none of those are left out. */
  public holdersOf(ref: InRegion<TableRef | DatabaseRef>, columns?: readonly string[]): Holders {
    const table = 'table' in ref ? this.table(ref) : undefined;
    const on = table ? this.securable(table) : this.databaseSecurable(ref);
    const database = table?.entry.database ?? this.resources.databaseEntry(ref);
    const tagSets = table ? (columns?.map(table.tagsOf) ?? table.tagSets) : [this.database(ref).tags];
    const grants = [
      table ? allTablesGrants(database) : database.grants,
      catalogGrants(on.owner),
      ...this.policies.grantsMatching(on.owner, tagSets),
    ];
    const optedIn = table?.entry.optIns.map(({ statement: { principal } }) => ({ principal })) ?? [];
    return {
      broadGrants: [...grants, database.optIns, on.owner.optIns].filter((list) => list.length > 0),
      others: [
        ...this.reachedBy(on, [...(table?.entry.grants ?? []), ...grants.flatMap(conditionalGrants)]),
        ...optedIn,
        ...(table ? this.withOwnRows(table) : []),
      ],
    };
  }

  /** Who can grant itself access to a table, or only whether one principal can. */
  public selfGrants(ref: InRegion<TableRef>, only?: string): SelfGrant[] {
    const table = this.table(ref);
    return this.selfGranting.on(table, only);
  }

  /** What may add readers to a table, or change what they read, whoever they are. */
  public unknownOn(ref: InRegion<TableRef>): Unknown[] {
    return distinctUnknowns([...this.unresolvedOn(ref), ...this.accessTo(ref).flatMap(({ unknown }) => unknown)]);
  }

  /** What the sources leave unresolved and may touch a table. */
  public unresolvedOn(ref: InRegion<TableRef>): Unknown[] {
    const table = this.table(ref);
    const on = this.securable(table);
    const accounts = (): string[] => [
      ...accountsOf(on.owner),
      ...recipientsOf(on, this.lakeSet.lakes).map((lake) => lake.account),
    ];
    return this.unknowns.on(accounts, table.database, table.table);
  }

  /** What the answers about these tables take for granted because no snapshot is among the sources, as sentences. */
  public assumptions(tables: readonly GovernedTable[]): string[] {
    return assumptionsAbout(
      tables.map((table) => this.table(table)),
      this.lakeSet,
      this.iam,
    );
  }

  private tablesOf(owner: CatalogOwner): ResolvedTable[] {
    return databasesOf(owner).flatMap((database) => this.resources.everyTableIn(database));
  }

  private databaseSecurable(ref: InRegion<DatabaseRef>): Securable {
    return databaseSecurable(this.database(ref), this.resources.databaseEntry(ref), this.policies);
  }

  private accessOn(who: Who, table: ResolvedTable): Access {
    const reasons = this.reasons(who, this.securable(table), table);
    return tableAccess(who, table, this.rowPolicies.narrow(who, table, reasons));
  }

  /** Those who may read a table as one of all the account's principals, and have a row policy of their own. */
  private withOwnRows(table: ResolvedTable): Who[] {
    if (this.rowPolicies.tableClass(table) === '') return [];
    const on = this.securable(table);
    if (!grantsOn(on, accountsOf(on.owner).map(allInAccount)).some((grant) => on.reach(grant))) return [];
    return this.rowPolicies.on(table).flatMap(({ statement }) => {
      if (statement.kind === 'rowDefault') return [];
      const { principal, condition } = statement;
      const members = condition === undefined ? [] : this.directory.membersMeeting(principal, condition);
      return [asWho(statement), ...members.map(asWho)];
    });
  }

  private reasons(who: Who, on: Securable, resource: GovernedDatabase | ResolvedTable): Reasons {
    const optIn = this.optIns.stateOf(who, on.owner, on.scopes, on.covers);
    const reasons = reasonsFor(who, on, optIn.optedIn, this.directory);
    const member = this.directory.profileOf(who.principal);
    const accounts = (): string[] => [...accountsOf(on.owner), ...member.accounts];
    const unresolved = this.unknowns.on(accounts, resource.database, 'table' in resource ? resource.table : undefined);
    if (reasons.unknown.length + optIn.unknown.length + unresolved.length === 0) return reasons;
    const unknown = [
      ...reasons.unknown,
      ...(reasons.decidedBy === 'iam' ? optIn.unknown : []),
      ...unresolved.filter((one) => touches(one, member)),
    ];
    return { ...reasons, unknown: unknown.length > 1 ? distinctUnknowns(unknown) : unknown };
  }

  /** Everyone who may hold something on a table or database in their own name, sorted. */
  private candidates(
    on: Securable,
    named: readonly Placed[],
    tagSets: readonly Tags[],
    others: readonly Who[] = [],
  ): Who[] {
    const grants = [named, catalogGrants(on.owner), ...this.policies.grantsMatching(on.owner, tagSets)].flat();
    return this.reachedBy(on, grants, others);
  }

  /** The holders of these grants, and whoever needs none of their own. */
  private reachedBy(on: Securable, grants: readonly Placed[], others: readonly Who[] = []): Who[] {
    const found = new Map(others.map((who) => [whoKey(who), who]));
    const add = (principal: string, condition?: string): unknown =>
      found.set(whoKey({ principal, condition }), asWho({ principal, condition }));
    for (const grant of grants) {
      if (!on.reach(grant)) continue;
      const { principal, condition } = grant.statement;
      add(principal, this.directory.profileOf(principal).kind === 'allInAccount' ? condition : undefined);
      if (condition !== undefined) {
        for (const member of this.directory.membersMeeting(principal, condition)) add(member);
      }
    }
    for (const lake of recipientsOf(on, this.lakeSet.lakes)) {
      for (const admin of this.directory.readingAdmins(lake)) add(admin);
    }
    if (on.iamAccess === 'open' || on.mayBeOpen) add(IAM_ALLOWED_PRINCIPALS);
    return sortedBy(found.values(), whoKey);
  }
}

const catalogGrants = oncePer((owner: CatalogOwner): Placed[] =>
  owner.grants.filter(({ statement }) => statement.target.kind === 'catalog'),
);
const allTablesGrants = oncePer((database: GrantScope): Placed[] =>
  database.grants.filter(({ statement }) => statement.target.kind === 'allTables'),
);
const conditionalGrants = oncePer((grants: Placed[]): Placed[] =>
  grants.filter(({ statement }) => statement.condition !== undefined),
);

function asWho(who: string | Who): Who {
  const { principal, condition }: Who = typeof who === 'string' ? { principal: who } : who;
  return condition === undefined ? { principal } : { principal, condition };
}

function isWorthListing({ via, unknown }: Access | DatabaseAccess): boolean {
  return unknown.length > 0 || via.some(({ kind }) => kind !== 'admin');
}

function inOrder<R extends GovernedDatabase | GovernedTable>(resources: Iterable<R>): R[] {
  return sortedBy(resources, (one) =>
    [one.catalog, one.database, 'table' in one ? one.table : '', one.region].join('\0'),
  );
}
