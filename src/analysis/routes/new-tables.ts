import { allCells } from './cells';
import { filesOf } from './files';
import type { GrantSteps } from './grants';
import { allPermits, candidatesAmong, declaredAt, isCaller } from './permits';
import { GET_DATA_ACCESS } from './requests';
import type { Candidates, Permit, StepFinder, StepTo } from './types';
import { getOrCreate } from '../../model/collections';
import { once, oncePer } from '../../model/memo';
import { PathIndex } from '../../model/path-index';
import { allInAccount, IAM_ALLOWED_PRINCIPALS } from '../../model/principals';
import { accountOfCatalog, dataLevelOf } from '../../model/targets';
import { statementsTo } from '../evaluate/statement-index';
import type { Evaluator, GovernedDatabase, GovernedTable, Who } from '../evaluate/types';
import type { Placed } from '../lake-set';

type LocatedTable = GovernedTable & { readonly location: string };

/**
 * Creating a table over another's files, or pointing one's own at them. A table's creator holds every permission on it,
 * and Lake Formation gives it credentials for the path. It takes DATA_LOCATION_ACCESS there, unless the path lies in the
 * registered location of the database that gets the table.
 */
export class NewTableSteps implements StepFinder {
  private readonly locationGrants = once(() => {
    const grants = this.evaluator.lakeSet.lakes.flatMap((lake) =>
      lake.statements.flatMap(({ statement, origin }) =>
        statement.kind === 'grant' && statement.target.kind === 'location' ? { statement, origin, lake } : [],
      ),
    );
    return new PathIndex<Placed>(grants, ({ statement: { target } }) => ('arn' in target ? target.arn : ''));
  });

  private readonly databases = once(() => {
    const located = this.evaluator.lakeSet.lakes.flatMap(({ databases, region }) =>
      databases.flatMap((one) => (one.location ? this.evaluator.database({ ...one, region }) : [])),
    );
    const registered = located.filter((database) => this.evaluator.registrationOf(database, database.location));
    return new PathIndex(registered, ({ location }) => location ?? '');
  });

  private readonly holders = oncePer((grants: readonly Placed[]): Candidates =>
    grants.flatMap(({ statement: { principal } }) =>
      this.grants.withMembers({ principal }, '').map((one) => ({ principal: one.principal, likeness: one.principal })),
    ),
  );

  private readonly oneByOne = oncePer((list: Candidates): Candidates =>
    list
      .filter(({ principal }) => this.iamAllows(principal))
      .map(({ principal }) => ({ principal, likeness: principal })),
  );

  private readonly tableRights = new Map<string, Permit[]>();
  private readonly openDatabases = once(() => this.evaluator.databases().filter((one) => one.iamAccess === 'open'));

  constructor(
    private readonly evaluator: Evaluator,
    private readonly grants: GrantSteps,
  ) {}

  public candidates(table: GovernedTable): Candidates[] {
    if (!isServed(table)) return [];
    const locationGrants = this.locationGrants().overlappingLists(table.location);
    const databases = this.databases().overlapping(table.location);
    if (locationGrants.length + databases.length === 0) return [];
    const lists = [...locationGrants.map(this.holders), ...databases.flatMap(this.grants.holders)];
    const isOpen =
      databases.some(({ iamAccess }) => iamAccess === 'open') ||
      locationGrants.some((list) => statementsTo(list, [IAM_ALLOWED_PRINCIPALS]).length > 0);
    if (isOpen) lists.push(candidatesAmong(this.evaluator.iam.whoMay({ action: GET_DATA_ACCESS, resource: '*' })));
    return lists.map(this.oneByOne);
  }

  public steps(who: Who, table: GovernedTable): StepTo[] {
    if (!isServed(table)) return [];
    const permit = this.byLocationGrant(who, table) ?? this.byDatabaseLocation(who, table);
    if (!permit || !this.iamAllows(who.principal)) return [];
    return [{ step: { ...permit, kind: 'selfGrant', how: 'newTable' }, cells: allCells(table) }];
  }

  public holdersBehind(principal: string): string[] | undefined {
    return this.iamAllows(principal) ? undefined : [];
  }

  private byLocationGrant({ principal }: Who, table: LocatedTable): Permit | undefined {
    const grantees = [principal, allInAccount(this.evaluator.accountOf(principal) ?? '')];
    if (this.evaluator.accountOf(principal) === accountOfCatalog(table.catalog) && isCaller({ principal })) {
      grantees.push(IAM_ALLOWED_PRINCIPALS);
    }
    const grant = this.locationGrants()
      .overlappingLists(table.location)
      .flatMap((list) => statementsTo(list, grantees))
      .find(({ lake }) => lake.region === table.region);
    if (!grant) return undefined;
    const [right] = getOrCreate(this.tableRights, principal, () => this.rightsToATable(principal));
    return right && allPermits(right, declaredAt(grant.origin));
  }

  private byDatabaseLocation(who: Who, table: LocatedTable): Permit | undefined {
    const databases = this.databases().overlapping(table.location);
    return databases.flatMap((database) => this.createsIn(who, database))[0];
  }

  /** What lets it have a table of its own anywhere. */
  private rightsToATable(principal: string): Permit[] {
    const grants = this.evaluator.grantsTo(principal).filter(({ statement: { permissions, target } }) => {
      const level = dataLevelOf(target);
      const enough = [
        'CREATE_TABLE',
        'CREATE_DATABASE',
        'ALL',
        'SUPER_USER',
        ...(level === 'database' ? [] : ['ALTER']),
      ];
      return level !== 'none' && permissions.some((permission) => enough.includes(permission));
    });
    if (grants.length > 0) return [declaredAt(grants[0].origin)];
    return this.openDatabases().flatMap((database) => this.createsIn({ principal }, database));
  }

  private createsIn(who: Who, database: GovernedDatabase): Permit[] {
    return this.evaluator
      .databaseAccess(who, database)
      .via.filter(({ permissions }) => permissions.includes('CREATE_TABLE'))
      .filter(({ kind }) => kind !== 'iam' || this.evaluator.iam.mayEver(who.principal, 'glue:CreateTable'))
      .map(({ origin }) => declaredAt(origin));
  }

  /** A role that the sources do not define is taken to have the actions that its grants are of no use without. */
  private iamAllows(principal: string): boolean {
    const { iam } = this.evaluator;
    if (principal === IAM_ALLOWED_PRINCIPALS) return false;
    if (!iam.identity(principal)?.origin) return true;
    const makesTables = iam.mayEver(principal, 'glue:CreateTable') || iam.mayEver(principal, 'glue:UpdateTable');
    return makesTables && iam.mayEver(principal, GET_DATA_ACCESS);
  }
}

/** Whether Lake Formation gives credentials for the files to whoever has a table on them. */
function isServed(table: GovernedTable): table is LocatedTable {
  return filesOf(table) !== undefined && table.registration?.statement.flags.includes('hybrid') === false;
}
