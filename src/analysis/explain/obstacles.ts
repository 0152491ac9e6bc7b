import { describeWho } from './wording';
import { getOrCreate } from '../../model/collections';
import { endOf } from '../../model/expiry';
import { serviceLinkedRoleArn } from '../../model/iam';
import { oncePer } from '../../model/memo';
import { partitionOf } from '../../model/partitions';
import { isWholeAccount } from '../../model/principals';
import { tableName } from '../../model/targets';
import type { Access, Evaluator, GovernedDatabase, GovernedTable, Who } from '../evaluate/types';
import { describeDeciding } from '../iam';
import type { IamRequest } from '../iam';
import { filesOf } from '../routes/files';
import { allPermits, declaredAt, isCaller, permitOf } from '../routes/permits';
import { GET_DATA_ACCESS, glueRequests, keyRequest, objectRequest } from '../routes/requests';
import type { Files } from '../routes/requests';
import { routesOf } from '../routes/routes';
import type { Permit } from '../routes/types';

/** Something that a query needs and lacks. */
export interface Obstacle {
  readonly kind: 'grant' | 'link' | 'optIn' | 'location' | 'registrationRole' | 'iam';
  readonly text: string;
  readonly fix: string;
}

/** One thing that a query needs: what stands in its way, or on which conditions it is there. */
export type Need = Obstacle | Permit;

const MET = declaredAt();
const GET_TABLE = 'glue:GetTable';

export function isObstacle(need: Need): need is Obstacle {
  return 'fix' in need;
}

/** What a query needs besides SELECT. `asked` is the table as the query names it, which may be through a link. */
export function needsOfQuery(evaluator: Evaluator, access: Access, asked: GovernedTable): Need[] {
  return [
    linkNeed(evaluator, access, asked),
    ...fileNeeds(evaluator, access, 's3:GetObject'),
    iamNeed(evaluator, access, glueRequests(GET_TABLE, access.table)),
  ];
}

/** What is known of the needs of a table's queries. The answers are by principal. */
const knownNeeds = oncePer((evaluator: Evaluator) => {
  const byCatalog = new Map<string, Map<string, boolean>>();
  const ofDatabase = oncePer(({ catalog, database, region }: GovernedDatabase) => {
    const onEveryTable = glueRequests(GET_TABLE, { catalog, database, region, table: '*' });
    return {
      requests: onEveryTable.map((request) => ({ ...request, every: true })),
      allowed: new Map<string, boolean>(),
      queryers: getOrCreate(byCatalog, onEveryTable[0].resource, () => new Map()),
    };
  });
  return oncePer((table: GovernedTable) => {
    const files = filesOf(table);
    const isReachable = !files || registrationNeed(evaluator, table, files, 's3:GetObject') === MET;
    return { hasFiles: files !== undefined, isReachable, ...ofDatabase(evaluator.database(table)) };
  });
});

/**
 * True only where `needsOfQuery` would find every need met. It is for asking about many readers of many tables: what IAM
 * allows a reader on every table of a database is judged once, and so is each table's registration.
 */
export function surelyHasNeeds(evaluator: Evaluator, access: Who & Pick<Access, 'table' | 'credentials'>): boolean {
  const { table, principal } = access;
  const { hasFiles, isReachable, allowed, queryers, requests } = knownNeeds(evaluator)(table);
  const isMetForAll = (): boolean => {
    if (!isCaller(access) || !evaluator.iam.identity(principal)) return true;
    const isAllowed = (request: IamRequest): boolean => evaluator.iam.decide(principal, request).answer === 'yes';
    const [onCatalog, ...inDatabase] = requests;
    const mayQuery = (): boolean => isAllowed(onCatalog) && isAllowed({ action: GET_DATA_ACCESS, resource: '*' });
    return getOrCreate(queryers, principal, mayQuery) && inDatabase.every(isAllowed);
  };
  const usesCredentials = !hasFiles || access.credentials === 'vended';
  return usesCredentials && isReachable && getOrCreate(allowed, principal, isMetForAll);
}

export function summarize(needs: readonly Need[]): Permit & { readonly obstacles: readonly Obstacle[] } {
  const permits = needs.filter((need): need is Permit => need !== MET && !isObstacle(need));
  return { ...allPermits(...permits), obstacles: needs.filter(isObstacle) };
}

export function linkNeed(evaluator: Evaluator, access: Access, asked: GovernedTable): Need {
  if (asked === access.table || isWholeAccount(access.principal)) return MET;
  const onLink = asked.link ? evaluator.access(access, asked) : evaluator.databaseAccess(access, asked);
  if (onLink.permissions.length > 0 || onLink.unknown.length > 0) return MET;
  const who = describeWho(evaluator, access);
  const link = asked.link ? tableName(asked) : asked.database;
  return {
    kind: 'link',
    text: `${who} has no DESCRIBE on the resource link ${link}.`,
    fix: `grant ${who} DESCRIBE on the link ${link}.`,
  };
}

/** Requests that IAM must all allow. Of a principal that the sources do not define, only a denial is known. */
export function iamNeed(evaluator: Evaluator, asking: Who, requests: readonly IamRequest[]): Need {
  const { iam } = evaluator;
  const identity = isCaller(asking) ? iam.identity(asking.principal) : undefined;
  if (!identity) return MET;
  const permits: Permit[] = [];
  for (const request of requests) {
    const decision = iam.decide(asking.principal, request);
    if (decision.answer === 'maybe' && isAllowedUntilExpiry(evaluator, asking.principal, request)) continue;
    if (decision.answer === 'maybe' && identity.origin) permits.push(permitOf(decision));
    if (decision.answer !== 'no' || (!identity.origin && decision.deniedBy.length === 0)) continue;

    const who = describeWho(evaluator, asking);
    const { action, resource } = request;
    const [denial] = decision.deniedBy;
    const obstacle = (text: string, fix: string): Obstacle => ({ kind: 'iam', text, fix });
    if (denial) {
      return obstacle(`IAM denies ${who} ${action} (${describeDeciding(denial)}).`, `take ${action} out of that Deny.`);
    }
    const what = `${action} on ${resource}`;
    if (decision.lacks === 'boundary') {
      return obstacle(
        `The permissions boundary of ${who} does not allow ${what}.`,
        `allow ${action} in that boundary.`,
      );
    }
    if (decision.lacks === 'resourcePolicy') {
      return obstacle(`The policy of ${resource} does not allow ${who} ${action}.`, `allow it in that policy.`);
    }
    const lacking = iam.mayEver(asking.principal, action) ? what : action;
    const actions =
      action === GET_TABLE ? 'glue:GetTable, GetTables, GetDatabase, GetDatabases and GetPartitions' : action;
    const resources = requests.map((one) => one.resource).join(', ');
    return obstacle(`No IAM policy of ${who} allows ${lacking}.`, `allow ${actions} on ${resources} in IAM.`);
  }
  return permits.length > 0 ? allPermits(...permits) : MET;
}

/** The IAM actions of a grant that expires end with it, which puts no further condition on a grant in force. */
function isAllowedUntilExpiry(evaluator: Evaluator, principal: string, request: IamRequest): boolean {
  const firstEnd = evaluator
    .grantsTo(principal)
    .reduce((end, { statement }) => Math.min(end, endOf(statement)), Infinity);
  if (firstEnd === Infinity) return false;
  const context = { ...request.context, 'aws:CurrentTime': new Date(firstEnd - 1000).toISOString() };
  return evaluator.iam.decide(principal, { ...request, context }).answer === 'yes';
}

/** What it takes to get at a table's files: Lake Formation's credentials, or rights of the principal's own. */
export function fileNeeds(evaluator: Evaluator, access: Access, action: 's3:GetObject' | 's3:PutObject'): Need[] {
  const files = filesOf(access.table);
  const byCredentials = (): Need[] => [
    iamNeed(evaluator, access, [{ action: GET_DATA_ACCESS, resource: '*' }]),
    files ? registrationNeed(evaluator, access.table, files, action) : MET,
  ];
  if (!files || access.credentials === 'vended') return byCredentials();

  const own = isCaller(access) ? ownRight(evaluator, access.principal, files, action) : undefined;
  if (own) return [own];
  return access.credentials === 'own' ? [withoutCredentials(evaluator, access)] : byCredentials();
}

function ownRight(evaluator: Evaluator, principal: string, files: Files, action: string): Permit | undefined {
  if (action === 's3:GetObject') return routesOf(evaluator).files.read(principal, files);
  const decision = evaluator.iam.decide(principal, objectRequest(action, files));
  return decision.answer === 'no' ? undefined : permitOf(decision);
}

function withoutCredentials(evaluator: Evaluator, access: Access): Need {
  const { table, decidedBy, principal } = access;
  const who = describeWho(evaluator, access);
  const isDefined = evaluator.iam.identity(principal)?.origin !== undefined;
  const instead = isDefined
    ? 'Its IAM policies give it no rights on the files in S3 either.'
    : 'It needs S3 rights of its own.';
  if (!table.registration) {
    const text = `${table.location} is not registered, so Lake Formation gives no credentials for it.\n${instead}`;
    return isDefined || decidedBy === 'grants' ? { kind: 'location', text, fix: `register ${table.location}.` } : MET;
  }
  if (!isDefined && decidedBy === 'iam') return MET;
  const alsoGrant = decidedBy === 'iam' && access.dormant.length === 0 ? ', and grant it SELECT' : '';
  return {
    kind: 'optIn',
    text:
      `${table.registration.statement.arn} is in hybrid mode, and ${who} has no opt-in, ` +
      `so Lake Formation gives it no credentials.\n${instead}`,
    fix: `opt in ${who} on table ${tableName(table)}${alsoGrant}.`,
  };
}

/** Lake Formation's credentials are those of the registration role, so that role must reach the files and their key. */
function registrationNeed(evaluator: Evaluator, { registration }: GovernedTable, files: Files, action: string): Need {
  if (!registration) return MET;
  const { iam } = evaluator;
  const { role, flags } = registration.statement;
  const serviceLinked = serviceLinkedRoleArn(partitionOf(files.region).partition, files.account);
  const principal = role ?? serviceLinked;
  const requests = [objectRequest(action, files)];
  const key = iam.keyOfBucket(files.path);
  const keyAction = action === 's3:GetObject' ? 'kms:Decrypt' : 'kms:GenerateDataKey';
  if (key !== undefined) requests.push(keyRequest(keyAction, key, files));

  const isServiceLinked = flags.includes('serviceLinkedRole') || principal === serviceLinked;
  for (const request of requests) {
    const { answer, deniedBy } = iam.decide(principal, request);
    // Lake Formation gives its service-linked role the path, but only the key's own policy can give it the key.
    const isKnown = isServiceLinked ? request.resource === key && iam.storage(key) : iam.identity(principal)?.origin;
    if (answer !== 'no' || (!isKnown && deniedBy.length === 0)) continue;
    const name = evaluator.nameOf(principal);
    const what = `${request.action} on ${request.resource}`;
    const refusal =
      deniedBy.length > 0 ? `is denied ${what} (${describeDeciding(deniedBy[0])})` : `is not allowed ${what}`;
    return {
      kind: 'registrationRole',
      text: `Lake Formation opens the files as ${name}, which ${refusal}.`,
      fix: `allow ${name} ${what}.`,
    };
  }
  return MET;
}
