import type { InRegion } from './types';
import { appended, getOrCreate, groupBy } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { hasPlaceholder } from '../../model/names';
import type {
  AssignmentStatement,
  ExpressionStatement,
  FilterStatement,
  GrantStatement,
  LocationStatement,
  OptInStatement,
  OptOutStatement,
  RowPolicyStatement,
  RowRestriction,
  SettingsStatement,
} from '../../model/statements';
import { accountOfCatalog } from '../../model/targets';
import type { DatabaseRef, TableRef, Target } from '../../model/targets';
import type { Database, Declared, LakeSet, Lake, Placed, Table } from '../lake-set';

/** The grants and opt-ins that name a table, a database, or anything wider. */
export interface GrantScope {
  grants: Placed[];
  optIns: Placed<OptInStatement>[];
}

interface CatalogEntry<Definition> extends GrantScope {
  definition?: Definition;
  enforced: boolean;
  /** On a table, its columns' too. */
  assignments: Declared<AssignmentStatement>[];
}

export interface TableEntry extends CatalogEntry<Table> {
  readonly name: string;
  readonly database: DatabaseEntry;
  filters: Placed<FilterStatement>[];
}

export interface DatabaseEntry extends CatalogEntry<Database> {
  readonly ref: DatabaseRef;
  readonly owner: CatalogOwner;
  readonly tables: Map<string, TableEntry>;
}

/** The catalogs of one account in one Region. */
export interface CatalogOwner extends GrantScope {
  readonly account: string;
  readonly region: string;
  /** Absent when the account is not among the sources. */
  lake?: Lake;
  /** The other lakes that grant on its data or link to it. */
  readonly recipients: Set<Lake>;
  readonly catalogs: Map<string, Map<string, DatabaseEntry>>;
}

/** What a lake says about itself. */
export interface AccountStatements {
  readonly settings: Declared<SettingsStatement>[];
  readonly locations: Declared<LocationStatement>[];
  readonly expressions: Declared<ExpressionStatement>[];
  readonly optOuts: Declared<OptOutStatement>[];
  readonly rowPolicies: Declared<RowPolicyStatement>[];
  readonly rowRestrictions: Declared<RowRestriction>[];
}

/** Files every statement under what it names, in one pass. Nothing is evaluated here. */
export class StatementIndex {
  public readonly owners: CatalogOwner[] = [];
  private readonly regions = new Map<string, Map<string, CatalogOwner>>();
  private readonly ofAccount = new Map<Lake, AccountStatements>();
  private readonly accounts = new Map<string, string>();
  private last?: { readonly lake: Lake; readonly entry: DatabaseEntry };

  constructor(lakeSet: LakeSet) {
    for (const lake of lakeSet.lakes) this.owner(lake.account, lake.region).lake = lake;
    for (const lake of lakeSet.lakes) this.fileLinks(lake);
    for (const lake of lakeSet.lakes) {
      for (const definition of lake.databases) define(this.fileDatabase(lake, definition), definition);
      for (const definition of lake.tables) define(this.fileTable(lake, definition), definition);
      const ofAccount = this.accountStatements(lake);
      for (const declared of lake.statements) this.file(declared, lake, ofAccount);
      for (const { target } of lake.expired ?? []) this.fileScope(lake, target);
    }
  }

  public accountStatements(lake: Lake): AccountStatements {
    return getOrCreate(this.ofAccount, lake, () => ({
      settings: [],
      locations: [],
      expressions: [],
      optOuts: [],
      rowPolicies: [],
      rowRestrictions: [],
    }));
  }

  /** The owners of a catalog: one for each Region, unless one is named. */
  public ownersOf(catalog: string, region?: string): CatalogOwner[] {
    const regions = region === undefined ? [...this.regions.values()] : [this.regions.get(region)];
    const account = this.accountOf(catalog);
    return regions.map((owners) => owners?.get(account)).filter((owner) => owner !== undefined);
  }

  /** The entries of a database: one for each Region that has it. */
  public databasesAt(ref: InRegion<DatabaseRef>): DatabaseEntry[] {
    return this.ownersOf(ref.catalog, ref.region)
      .map((owner) => owner.catalogs.get(ref.catalog)?.get(ref.database))
      .filter((entry) => entry !== undefined);
  }

  /** The entry of a database that no source mentions. It is not filed. */
  public blankDatabase({ catalog, database, region }: InRegion<DatabaseRef>): DatabaseEntry {
    const [owner] = this.ownersOf(catalog, region);
    return newDatabase(owner ?? newOwner(this.accountOf(catalog), region ?? ''), { catalog, database });
  }

  private accountOf(catalog: string): string {
    return getOrCreate(this.accounts, catalog, () => accountOfCatalog(catalog));
  }

  private owner(catalog: string, region: string): CatalogOwner {
    const account = this.accountOf(catalog);
    return getOrCreate(
      getOrCreate(this.regions, region, () => new Map()),
      account,
      () => {
        const owner = newOwner(account, region);
        this.owners.push(owner);
        return owner;
      },
    );
  }

  private fileLinks(lake: Lake): void {
    for (const { link } of [...lake.databases, ...lake.tables]) {
      if (link && this.accountOf(link.catalog) !== lake.account) {
        this.owner(link.catalog, link.region ?? lake.region).recipients.add(lake);
      }
    }
  }

  private fileOwner(lake: Lake, catalog: string): CatalogOwner {
    const owner = this.owner(catalog, lake.region);
    if (owner.lake === lake || owner.recipients.has(lake)) return owner;
    // A template that leaves its account open may spell that same account out in a CatalogId.
    if (!owner.lake && (hasPlaceholder(lake.account) || hasPlaceholder(owner.account))) owner.lake = lake;
    else owner.recipients.add(lake);
    return owner;
  }

  private fileDatabase(lake: Lake, { catalog, database }: DatabaseRef): DatabaseEntry {
    // Statements about one database mostly come together.
    const { last } = this;
    if (last?.lake === lake && last.entry.ref.database === database && last.entry.ref.catalog === catalog) {
      return last.entry;
    }
    const owner = this.fileOwner(lake, catalog);
    const entry = getOrCreate(
      getOrCreate(owner.catalogs, catalog, () => new Map()),
      database,
      () => newDatabase(owner, { catalog, database }),
    );
    this.last = { lake, entry };
    return entry;
  }

  private fileTable(lake: Lake, ref: TableRef): TableEntry {
    const database = this.fileDatabase(lake, ref);
    return getOrCreate(database.tables, ref.table, () => newTable(database, ref.table));
  }

  private fileEntry(lake: Lake, ref: DatabaseRef | TableRef): DatabaseEntry | TableEntry {
    return 'table' in ref ? this.fileTable(lake, ref) : this.fileDatabase(lake, ref);
  }

  private fileScope(lake: Lake, target: Target): GrantScope {
    return 'database' in target ? this.fileEntry(lake, target) : this.fileOwner(lake, target.catalog);
  }

  private file(declared: Declared, lake: Lake, ofAccount: AccountStatements): NonNullable<unknown> {
    const { statement, origin } = declared;
    switch (statement.kind) {
      case 'assignment': {
        const entry = this.fileEntry(lake, statement.target);
        return (entry.assignments = appended(entry.assignments, declared as Declared<AssignmentStatement>));
      }
      case 'grant': {
        const scope = this.fileScope(lake, statement.target);
        return (scope.grants = appended(scope.grants, { statement, origin, lake }));
      }
      case 'optIn': {
        const scope = this.fileScope(lake, statement.target);
        return (scope.optIns = appended(scope.optIns, { statement, origin, lake }));
      }
      case 'filter': {
        const entry = this.fileTable(lake, statement);
        return (entry.filters = appended(entry.filters, { statement, origin, lake }));
      }
      case 'presence':
        return this.fileEntry(lake, statement.target);
      case 'enforcement':
        return (this.fileEntry(lake, statement.target).enforced = true);
      case 'settings':
        return ofAccount.settings.push({ statement, origin });
      case 'location':
        return ofAccount.locations.push({ statement, origin });
      case 'expression':
        return ofAccount.expressions.push({ statement, origin });
      case 'optOut':
        return ofAccount.optOuts.push({ statement, origin });
      case 'rowPolicy':
        return ofAccount.rowPolicies.push({ statement, origin });
      case 'rowAttachment':
      case 'rowDefault':
        this.fileScope(lake, statement.target);
        return ofAccount.rowRestrictions.push({ statement, origin });
      case 'invitation':
        return this.fileOwner(lake, statement.producer);
      case 'tag':
      case 's3Tables':
      case 'datashare':
      case 'identityCenter':
      case 'defaultDatabase':
        return false;
    }
  }
}

function newOwner(account: string, region: string): CatalogOwner {
  return { account, region, recipients: new Set(), catalogs: new Map(), grants: [], optIns: [] };
}

/** One empty list serves all entries, since `appended` does not change it. */
const NONE: never[] = [];

function newDatabase(owner: CatalogOwner, ref: DatabaseRef): DatabaseEntry {
  const tables = new Map();
  return { ref, owner, tables, definition: undefined, enforced: false, assignments: NONE, grants: NONE, optIns: NONE };
}

export function newTable(database: DatabaseEntry, name: string): TableEntry {
  return {
    name,
    database,
    definition: undefined,
    enforced: false,
    assignments: NONE,
    grants: NONE,
    optIns: NONE,
    filters: NONE,
  };
}

function define<D extends Database | Table>(entry: CatalogEntry<D>, definition: D): void {
  if (!entry.definition || isLive(entry.definition)) entry.definition = definition;
}

export function isLive({ origin }: Pick<Declared, 'origin'>): boolean {
  return origin.how === 'live';
}

/** In the order in which they take effect: a deploy overwrites what the account holds. */
export function liveFirst<D extends Declared>(statements: readonly D[]): readonly D[] {
  if (!statements.some(isLive)) return statements;
  return [...statements.filter(isLive), ...statements.filter((declared) => !isLive(declared))];
}

/** Two spellings of one account, where a template leaves its own open. */
export function accountsOf({ account, lake }: CatalogOwner): string[] {
  return lake ? [account, lake.account] : [account];
}

export function isOwnAccount(account: string, owner: CatalogOwner): boolean {
  return account === owner.account || account === owner.lake?.account;
}

export function databasesOf(owner: CatalogOwner): DatabaseEntry[] {
  return [...owner.catalogs.values()].flatMap((databases) => [...databases.values()]);
}

type ToPrincipal = Declared<GrantStatement | OptInStatement | OptOutStatement>;

const SHORT_LIST = 16;
const byPrincipal = oncePer((list: readonly ToPrincipal[]) => groupBy(list, ({ statement }) => statement.principal));

/** The statements of a list that name one of these principals. A long list is indexed on first use. */
export function statementsTo<D extends ToPrincipal>(list: readonly D[], principals: readonly string[]): D[] {
  if (list.length <= SHORT_LIST) return list.filter(({ statement }) => principals.includes(statement.principal));
  const index = byPrincipal(list) as Map<string, D[]>;
  const found: D[] = [];
  for (const principal of principals) for (const one of index.get(principal) ?? NONE) found.push(one);
  return found;
}
