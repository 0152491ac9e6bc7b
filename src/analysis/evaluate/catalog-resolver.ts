import { columnsOf } from './columns';
import { isInside } from './rows';
import { isLive, liveFirst, statementsTo, newTable } from './statement-index';
import type { DatabaseEntry, StatementIndex, CatalogOwner, TableEntry } from './statement-index';
import { OTHER } from './types';
import type { EffectiveTag, GovernedDatabase, GovernedTable, IamAccess, InRegion, Tags } from './types';
import { getOrCreate, keyOf } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { isWithin, withoutTrailingSlash } from '../../model/names';
import { IAM_ALLOWED_PRINCIPALS } from '../../model/principals';
import type { AssignmentStatement, LocationStatement } from '../../model/statements';
import { listsTable, restrictedTableOf } from '../../model/statements/open-tables';
import { RESOURCE_TYPE } from '../../model/statements/properties';
import { isNestedCatalog } from '../../model/targets';
import type { DatabaseRef, TableRef } from '../../model/targets';
import { tagsOfNewTable } from '../automation';
import type { Iam } from '../iam';
import type { Declared, Lake, Unknown } from '../lake-set';
import type { StorageResource } from '../policies';

/** A table with what the evaluation needs beside what users see. */
export interface ResolvedTable extends GovernedTable {
  readonly entry: TableEntry;
  /** `columns`, and OTHER in any case. */
  readonly allColumns: readonly string[];
  /** Its own tags, and those of each column that has an assignment. */
  readonly tagSets: readonly Tags[];
  /** It is sure that no registered path holds its files: a snapshot shows none, or the templates make its bucket. */
  readonly isUnregistered: boolean;
  /** Set where a table that no source closes cannot be assumed to be closed. */
  readonly mayBeOpen?: Unknown;
}

const NO_TAGS: Tags = new Map();

/** Works out a database's or table's tags, columns and mode, once, when it is first asked for. */
export class CatalogResolver {
  public readonly describeDatabase = oncePer((entry: DatabaseEntry): GovernedDatabase => ({
    ...entry.ref,
    region: entry.owner.region,
    origin: entry.definition?.origin,
    link: entry.definition?.link,
    location: entry.definition?.location,
    tags: withAssignments(NO_TAGS, entry.assignments),
    iamAccess:
      statedIamAccess(entry, entry.enforced) ?? (entry.definition ? this.accountDefault(entry) : unlisted(entry.owner)),
  }));

  private readonly resolved = new Map<TableEntry, ResolvedTable>();
  private readonly blankDatabases = new Map<string, DatabaseEntry>();
  private readonly blankTables = oncePer((_: DatabaseEntry) => new Map<string, TableEntry>());
  private readonly registrations = oncePer(
    (lake: Lake) =>
      new Map(
        liveFirst(this.index.accountStatements(lake).locations).map((declared) => [
          withoutTrailingSlash(declared.statement.arn),
          declared,
        ]),
      ),
  );

  private readonly statedDefaults = oncePer((lake: Lake) =>
    liveFirst(this.index.accountStatements(lake).settings).flatMap(
      ({ statement }) => statement.defaultPermissions ?? [],
    ),
  );

  constructor(
    private readonly index: StatementIndex,
    private readonly iam: Iam,
  ) {}

  public readonly describeTable = (entry: TableEntry): ResolvedTable =>
    getOrCreate(this.resolved, entry, () => this.resolve(entry));

  public databaseEntry(ref: InRegion<DatabaseRef>): DatabaseEntry {
    return (
      this.index.databasesAt(ref)[0] ??
      getOrCreate(this.blankDatabases, keyOf(ref.region, ref.catalog, ref.database), () =>
        this.index.blankDatabase(ref),
      )
    );
  }

  public table(ref: InRegion<TableRef>): ResolvedTable {
    // Most callers pass on a table that they got here.
    if (this.resolved.get((ref as ResolvedTable).entry) === ref) return ref as ResolvedTable;
    const database = this.index.databasesAt(ref).find(({ tables }) => tables.has(ref.table)) ?? this.databaseEntry(ref);
    return this.tableIn(database, ref.table);
  }

  public tableIn(database: DatabaseEntry, name: string): ResolvedTable {
    return this.describeTable(this.entryIn(database, name));
  }

  public namedTablesIn(database: DatabaseEntry): ResolvedTable[] {
    return Array.from(database.tables.values(), this.describeTable);
  }

  /** The tables that the sources name, and OTHER. A link holds no tables of its own. */
  public everyTableIn(database: DatabaseEntry): ResolvedTable[] {
    return this.everyEntryIn(database).map(this.describeTable);
  }

  /** Those of `everyTableIn` that are not known to be closed to IAM. The others are not worked out. */
  public tablesNotClosedIn(database: DatabaseEntry): ResolvedTable[] {
    return this.everyEntryIn(database)
      .filter((entry) => this.iamAccessOf(entry) !== 'closed')
      .map(this.describeTable);
  }

  private everyEntryIn(database: DatabaseEntry): TableEntry[] {
    const named = [...database.tables.values()];
    return database.definition?.link || database.tables.has(OTHER) ? named : [...named, this.entryIn(database, OTHER)];
  }

  private entryIn(database: DatabaseEntry, name: string): TableEntry {
    return database.tables.get(name) ?? getOrCreate(this.blankTables(database), name, () => blankTable(database, name));
  }

  private iamAccessOf(entry: TableEntry): IamAccess {
    const shown = statedIamAccess(entry, entry.enforced || entry.database.enforced) ?? this.tableDefault(entry);
    return shown === 'assumedClosed' && isVouchedFor(entry) ? 'closed' : shown;
  }

  private resolve(entry: TableEntry): ResolvedTable {
    const { definition, database } = entry;
    const onTable = entry.assignments.filter(({ statement }) => statement.target.kind === 'table');
    const tags = withAssignments(this.describeDatabase(database).tags, onTable);
    const columnTags = new Map<string, Tags>();
    for (const assignment of liveFirst(entry.assignments)) {
      const { target } = assignment.statement;
      if (target.kind === 'column') {
        columnTags.set(target.column, withAssignments(columnTags.get(target.column) ?? tags, [assignment]));
      }
    }
    const columns = definition?.link ? [] : columnsOf(entry);
    const named = database.tables.has(entry.name) ? 'named' : 'other';
    const registration = this.registrationOf(database.owner, definition?.location);
    const iamAccess = this.iamAccessOf(entry);
    return {
      catalog: database.ref.catalog,
      database: database.ref.database,
      table: entry.name,
      region: database.owner.region,
      known: definition ? 'defined' : named,
      origin: definition?.origin,
      columns,
      columnsKnown: columns.at(-1) !== OTHER,
      partitionKeys: definition?.schema?.partitionKeys.map((key) => key.name) ?? [],
      link: definition?.link,
      view: definition?.view,
      location: definition?.location,
      registration,
      isUnregistered: !registration && this.showsRegistrations(database.owner, definition?.location),
      iamAccess,
      filters: entry.filters,
      tags,
      tagsOf: (column) =>
        columnTags.get(column) ??
        (column.includes('.') ? [...columnTags].find(([struct]) => isInside(column, struct))?.[1] : undefined) ??
        tags,
      entry,
      allColumns: definition?.link || columns.at(-1) === OTHER ? columns : columns.concat(OTHER),
      tagSets: [tags, ...columnTags.values()],
      mayBeOpen: iamAccess === 'assumedClosed' && !definition?.link ? this.unknownIfHybrid(database) : undefined,
    };
  }

  /** Hybrid mode exists for tables that are open to IAM, so an account that uses it probably has some. */
  private unknownIfHybrid({ owner: { lake }, ref: { database } }: DatabaseEntry): Unknown | undefined {
    const origin = lake && hybridStatements(lake)[0]?.origin;
    const reason =
      `The account uses hybrid mode, so the tables of ${database} may be open to IAMAllowedPrincipals: then whoever is not opted in ` +
      'reads what IAM allows. Enforce the database, or add a snapshot.';
    return origin && { reason, origin, account: lake.account, principal: IAM_ALLOWED_PRINCIPALS, database };
  }

  /** What a table gets when it is created. One that was there before the sources keeps what it got then. */
  private tableDefault({ database, definition, name }: TableEntry): IamAccess {
    if (!database.definition) return catalogDefault(database) ?? unlisted(database.owner);
    if (!definition && database.tables.has(name) && isLive(database.definition)) return unlisted(database.owner);
    const { opensNewTables } = database.definition;
    if (opensNewTables === undefined) return this.accountDefault(database);
    return opensNewTables ? 'open' : 'closed';
  }

  private accountDefault({ owner, ref }: DatabaseEntry): IamAccess {
    // A nested catalog has defaults of its own.
    const stated = owner.lake && !isNestedCatalog(ref.catalog) ? this.statedDefaults(owner.lake).at(-1) : undefined;
    if (stated === undefined) return catalogDefault({ owner, ref }) ?? unlisted(owner);
    return stated === 'none' ? 'closed' : 'open';
  }

  private showsRegistrations({ lake }: CatalogOwner, location: string | undefined): boolean {
    if (!lake || location === undefined) return false;
    if (lake.complete) return true;
    const bucket = this.iam.storage(location);
    return isDefinedBucket(bucket) && bucket.account === lake.account;
  }

  public registrationOf({ lake }: CatalogOwner, location: string | undefined): Declared<LocationStatement> | undefined {
    if (!lake || location === undefined) return undefined;
    const registrations = this.registrations(lake);
    for (let end = location.length; end > 0; end = location.lastIndexOf('/', end - 1)) {
      const registration = registrations.get(location.slice(0, end));
      if (registration) return registration;
    }
    return undefined;
  }
}

const hybridStatements = oncePer(({ statements }: Lake) =>
  statements.filter(
    ({ statement: one }) => one.kind === 'optIn' || (one.kind === 'location' && one.flags.includes('hybrid')),
  ),
);

/** Of a bucket that the sources only give a policy, the tags are not known. */
export function isDefinedBucket(bucket: StorageResource | undefined): bucket is StorageResource {
  return bucket?.tags !== undefined;
}

/**
 * Whether the user says that a table is closed, or a managed deploy makes sure of it: that refuses to restrict a table
 * that is open. In hybrid mode tables are open on purpose, so neither counts.
 */
function isVouchedFor({ database, name, assignments, filters, grants }: TableEntry): boolean {
  const { lake } = database.owner;
  if (!lake || hybridStatements(lake).length > 0) return false;
  const ref = { database: database.ref.database, table: name };
  if (listsTable(lake.closedToIam ?? [], ref)) return true;
  const own = [...assignments, ...[...filters, ...grants].filter((placed) => placed.lake === lake)];
  const isRestricted = own.some(
    ({ statement, origin }) => origin.resourceType === RESOURCE_TYPE && restrictedTableOf(statement),
  );
  return isRestricted && !listsTable(lake.openToIam ?? [], ref);
}

function blankTable(database: DatabaseEntry, table: string): TableEntry {
  const assignments = database.definition?.link ? [] : tagsOfNewTable(database.owner.lake, { ...database.ref, table });
  return { ...newTable(database, table), assignments };
}

/** What a template says of the nested catalog that holds the database. A table bucket takes after `s3tablescatalog`. */
function catalogDefault({ owner, ref }: Pick<DatabaseEntry, 'owner' | 'ref'>): IamAccess | undefined {
  const opens = owner.lake?.catalogs?.find(({ catalog }) => isWithin(ref.catalog, catalog))?.opensNewTables;
  return opens === undefined ? undefined : opens ? 'open' : 'closed';
}

function unlisted({ lake }: CatalogOwner): IamAccess {
  return lake?.complete ? 'closed' : 'assumedClosed';
}

/**
 * What the statements say outright. An enforcement revokes the grant that the account holds, but not one that a
 * template makes.
 */
function statedIamAccess(entry: DatabaseEntry | TableEntry, enforced: boolean): IamAccess | undefined {
  const grants = statementsTo(entry.grants, [IAM_ALLOWED_PRINCIPALS]).filter(
    ({ statement }) => statement.target.kind !== 'allTables' && statement.permissions.includes('ALL'),
  );
  if (grants.some((grant) => !enforced || !isLive(grant))) return 'open';
  return enforced || (entry.definition && isLive(entry.definition)) ? 'closed' : undefined;
}

function withAssignments(inherited: Tags, assignments: readonly Declared<AssignmentStatement>[]): Tags {
  if (assignments.length === 0) return inherited;
  const tags = new Map<string, EffectiveTag>();
  inherited.forEach((tag, key) => tags.set(key, tag));
  for (const {
    statement: { key, value, target },
    origin,
  } of liveFirst(assignments)) {
    const before = tags.get(key);
    tags.set(key, {
      value,
      level: target.kind,
      origin,
      overrides: before?.level === target.kind ? before.overrides : before,
    });
  }
  return tags;
}
