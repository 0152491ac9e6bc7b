import { allCells } from './cells';
import { filesOf } from './files';
import type { FileSteps } from './files';
import { allPermits, candidatesAmong, declaredAt, isCaller, onlyIf, permitOf } from './permits';
import { objectRequest } from './requests';
import type { Files } from './requests';
import type { Candidates, LastStep, Permit, StepFinder, StepTo } from './types';
import { oncePer } from '../../model/memo';
import type { GovernedTable, Who } from '../evaluate/types';
import type { Iam, IamRequest } from '../iam';
import type { Identity } from '../lake-set';
import type { AccessGrant } from '../policies';

const GET_CREDENTIALS = 's3:GetDataAccess';
const CREATE_GRANT = 's3:CreateAccessGrant';

/** S3 Access Grants hands out the credentials of a location's role, cut down to the paths of a grant. */
export class AccessGrantSteps implements StepFinder {
  /** The grants and locations that reach a table's files, each with what that rests on. */
  private readonly reaching = oncePer((table: GovernedTable): [AccessGrant, Permit][] => {
    const files = filesOf(table);
    return this.iam.accessGrants().flatMap((grant): [AccessGrant, Permit][] => {
      const permit = files && this.reach(grant, files);
      return permit ? [[grant, permit]] : [];
    });
  });

  private readonly holdersOf = oncePer((grant: AccessGrant): Candidates => {
    if (grant.grantee === undefined) return candidatesAmong(this.iam.whoMay(creating(grant)));
    return [{ principal: this.principalOf(grant.grantee), likeness: '' }];
  });

  constructor(
    private readonly iam: Iam,
    private readonly files: FileSteps,
  ) {}

  public candidates(table: GovernedTable): Candidates[] {
    if (this.iam.accessGrants().length === 0) return [];
    return this.reaching(table).map(([grant]) => this.holdersOf(grant));
  }

  /** What must hold for each grant to reach the table's files. */
  public conditionsOn(table: GovernedTable): (readonly string[])[] {
    if (this.iam.accessGrants().length === 0) return [];
    return this.reaching(table).map(([, permit]) => permit.conditions);
  }

  public steps(who: Who, table: GovernedTable): StepTo[] {
    if (this.iam.accessGrants().length === 0 || who.condition !== undefined) return [];
    return this.reaching(table).flatMap(([grant, reach]) => {
      const step = this.stepBy(who, grant, reach);
      return step ? { step, cells: allCells(table) } : [];
    });
  }

  public holdersBehind(): string[] | undefined {
    return this.iam.accessGrants().length === 0 ? [] : undefined;
  }

  private stepBy(who: Who, grant: AccessGrant, reach: Permit): LastStep | undefined {
    const { principal } = who;
    if (grant.grantee !== undefined) {
      const asks = this.principalOf(grant.grantee) === principal ? this.asking(principal, grant) : undefined;
      return asks && { ...allPermits(reach, asks), kind: 'accessGrant' };
    }
    if (!isCaller(who)) return undefined;
    const creates = this.iam.decide(principal, creating(grant));
    const asks = creates.answer === 'no' ? undefined : this.asking(principal, grant);
    return asks && { ...allPermits(permitOf(creates), reach, asks), kind: 'selfGrant', how: 'accessGrant' };
  }

  private asking(principal: string, { instance }: AccessGrant): Permit | undefined {
    const decision = this.iam.decide(principal, { action: GET_CREDENTIALS, resource: instance });
    if (decision.answer !== 'no') return permitOf(decision);
    const isShown = this.iam.identity(principal)?.origin !== undefined || decision.deniedBy.length > 0;
    return isShown ? undefined : onlyIf(`it may call ${GET_CREDENTIALS}`);
  }

  private reach(grant: AccessGrant, files: Files): Permit | undefined {
    const read = objectRequest('s3:GetObject', files);
    const session = sessionOf(grant, files.account);
    const inScope = this.iam.decide(session, { ...read, ignoresResourcePolicy: true });
    if (inScope.answer === 'no') return undefined;
    const { role, origin } = grant;
    const scope = allPermits(declaredAt(origin), { ...permitOf(inScope), origins: [] });
    const byRole = role === undefined ? undefined : this.files.read(role, files);
    if (byRole) return allPermits(scope, { ...byRole, origins: [] });
    const isShown = role !== undefined && this.iam.identity(role)?.origin !== undefined;
    if (isShown || this.iam.decide(role ?? session, read).deniedBy.length > 0) return undefined;
    return allPermits(scope, onlyIf("the role of the grant's location, which the sources do not show, reads them"));
  }

  private principalOf(grantee: string): string {
    return this.iam.identity(grantee)?.principal ?? grantee;
  }
}

function creating({ instance }: AccessGrant): IamRequest {
  return { action: CREATE_GRANT, resource: `${instance}/location/*` };
}

/** A role that is allowed just the grant's paths, so that IAM's evaluator compares them with a table's. */
function sessionOf({ instance, objects, origin }: AccessGrant, account: string): Identity {
  const statements = [{ effect: 'Allow', actions: ['s3:GetObject'], resources: [objects] }] as const;
  const principal = `arn:${instance.split(':')[1]}:iam::${account}:role/\${the role of a location}`;
  return { principal, names: [], tags: new Map(), origin, identityPolicies: [{ origin, statements }] };
}
