import {
  DeregisterResourceCommand,
  RegisterResourceCommand,
  UpdateResourceCommand,
} from '@aws-sdk/client-lakeformation';
import { observeEach } from './definition';
import type { Change, KindDriver, Step } from './kind';
import { listDatabases, listTables, pathOfArn } from '../../aws/catalog';
import type { ListedTable } from '../../aws/catalog';
import { ALREADY_EXISTS, errorMatches, ignoreErrors, NOT_FOUND, NotReady, Refusal } from '../../aws/errors';
import { principalExists } from '../../aws/identities';
import { describeLocation, getLocation } from '../../aws/locations';
import { openToIam } from '../../aws/permissions';
import type { Session } from '../../aws/session';
import { forEachConcurrently } from '../../aws/timing';
import { hasFlag, mustRegisterAgain, sameRegistration } from '../../model/kinds/location';
import { shortList } from '../../model/near-miss';
import { PathIndex } from '../../model/path-index';
import { ofKind } from '../../model/statements';
import type { EnforcementStatement, LocationStatement } from '../../model/statements';
import { CONCURRENCY } from '../../model/statements/workload';
import { databaseOf, describeTarget, targetKey } from '../../model/targets';

type LocationChange = Change<LocationStatement>;

/** The account that must own the bucket, if whoever registered it said so. A call that left it out might clear it. */
async function expectedOwnerOf({ aws }: Session, arn: string): Promise<string | undefined> {
  return (await describeLocation(aws, arn))?.ExpectedResourceOwnerAccount;
}

export async function register(
  session: Session,
  location: LocationStatement,
  exists: boolean,
  expectedOwner?: string,
): Promise<void> {
  const { lakeFormation } = session.aws;
  const request = {
    ResourceArn: location.arn,
    HybridAccessEnabled: hasFlag(location, 'hybrid'),
    WithFederation: hasFlag(location, 'federation'),
  };
  if (!exists) {
    const role = hasFlag(location, 'serviceLinkedRole') ? { UseServiceLinkedRole: true } : { RoleArn: location.role };
    const registering = lakeFormation.send(
      new RegisterResourceCommand({
        ...request,
        ...role,
        ExpectedResourceOwnerAccount: expectedOwner,
        WithPrivilegedAccess: hasFlag(location, 'privilegedAccess') || undefined,
      }),
    );
    if (
      (await ignoreErrors(registering, ALREADY_EXISTS)) ||
      sameRegistration(await getLocation(session.aws, location.arn), location)
    ) {
      return;
    }
  }
  const ExpectedResourceOwnerAccount = await expectedOwnerOf(session, location.arn);
  await lakeFormation.send(
    new UpdateResourceCommand({ ...request, RoleArn: location.role, ExpectedResourceOwnerAccount }),
  );
}

export async function deregister({ aws, log }: Session, arn: string): Promise<void> {
  try {
    await ignoreErrors(aws.lakeFormation.send(new DeregisterResourceCommand({ ResourceArn: arn })), NOT_FOUND);
  } catch (error) {
    if (!errorMatches(error, /Must manually delete service-linked role/)) throw error;
    if (await getLocation(aws, arn)) {
      log(`${arn} stays registered: it is the last location of the service-linked role, which must be deleted by hand`);
    }
  }
}

function stepOf(change: LocationChange): Step {
  const { subject, from, to, claims } = change;
  if (!to) {
    return {
      phase: 'deregister',
      verb: 'remove',
      statement: subject,
      run: (session) => deregister(session, subject.arn),
    };
  }
  const again = mustRegisterAgain(from, to);
  let expectedOwner: string | undefined;
  return {
    phase: 'register',
    verb: 'apply',
    statement: to,
    async run(session) {
      // A registration that we found cannot go back to a role that has been deleted since.
      if (claims.length === 0 && to.role && (await principalExists(session, to.role)) === false) {
        return deregister(session, to.arn);
      }
      if (again) {
        expectedOwner ??= await expectedOwnerOf(session, to.arn);
        await deregister(session, to.arn);
      }
      return register(session, to, from !== undefined && !again, expectedOwner);
    },
  };
}

/** The S3 paths for which Lake Formation is about to vend credentials to all. */
function newlyVended(changes: readonly LocationChange[]): string[] {
  return changes.flatMap(({ from, to, claims }) => {
    const starts = claims.length > 0 && !hasFlag(to, 'hybrid') && (!from || hasFlag(from, 'hybrid'));
    return starts ? (pathOfArn(to!.arn) ?? []) : [];
  });
}

/**
 * In Lake Formation mode, credentials for a table that is open to IAMAllowedPrincipals go to anyone who may call
 * GetDataAccess.
 */
async function exposure(
  session: Session,
  paths: readonly string[],
  enforcements: readonly EnforcementStatement[],
): Promise<string | undefined> {
  if (paths.length === 0) return undefined;
  const enforced = new Set(enforcements.map(({ target }) => targetKey(target)));
  const index = new PathIndex(paths, String);
  const pathOver = (table: ListedTable): string | undefined => index.containing(table.path ?? '').at(-1);
  // GetEffectivePermissionsForPath would be one call, but it omits the tables of an encrypted catalog.
  const databases = (await listDatabases(session.aws, session.account))
    .filter(({ TargetDatabase, FederatedDatabase }) => !TargetDatabase && !FederatedDatabase)
    .map(({ Name }) => databaseOf({ catalog: session.account, database: Name! }))
    .filter((database) => !enforced.has(targetKey(database)));
  const covered: ListedTable[][] = [];
  await forEachConcurrently(databases, CONCURRENCY.reads, async (database) => {
    const tables = await listTables(session.aws, database);
    covered.push(tables.filter((table) => !table.isLink && pathOver(table) && !enforced.has(targetKey(table.target))));
  });
  const open = await openToIam(session, covered.flat());
  if (open.length === 0) return undefined;
  return (
    `Registering s3://${pathOver(open[0])} in Lake Formation mode would expose tables that are still open to IAMAllowedPrincipals: ` +
    `${shortList(open.map(({ target }) => describeTarget(target)).sort())}.`
  );
}

/**
 * Enforcement that an earlier deploy applied may have been undone since, so the tables are looked at again just before.
 */
async function checkEnforced(session: Session, paths: readonly string[]): Promise<void> {
  const problem = await exposure(session, paths, []);
  if (!problem) return;
  throw new NotReady(
    `${problem} They were opened after they were enforced. ` +
      'Deploy with -c cdk-lake-governance:reassert=<a new value>, or register in hybrid mode.',
    30,
  );
}

export const locations: KindDriver<LocationStatement> = {
  observe: (probes, { aws }) => observeEach(probes, ({ arn }) => getLocation(aws, arn)),

  async check(changes, { declared }, session) {
    const problem = await exposure(session, newlyVended(changes), ofKind(declared, 'enforcement'));
    if (problem) {
      throw new Refusal(
        `${problem} Either register the location in hybrid mode, or call enforce() on those tables or their databases.`,
      );
    }
  },

  plan(changes, { declared }) {
    // One at a time: concurrent registrations overwrite each other in the service-linked role's policy.
    const steps = changes.filter(({ from, to }) => !sameRegistration(from, to)).map(stepOf);
    if (steps.length === 0 || ofKind(declared, 'enforcement').length === 0) return steps;
    return [
      { ...steps[0], phase: 'register', run: (session) => checkEnforced(session, newlyVended(changes)) },
      ...steps,
    ];
  },
};
