import { Stack } from 'aws-cdk-lib';
import { ArnPrincipal, Policy, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { checkSwitch } from './switches';
import { keyOf } from '../../model/collections';
import { error } from '../../model/problem';
import type { Problem } from '../../model/problem';
import type { Account } from '../../synthesis/account';
import { atSynthesis, requireSettings } from '../../synthesis/declare';
import { iamNameFor } from '../../synthesis/environment';
import { takesPolicy } from '../../synthesis/iam-policies';
import { warn } from '../../synthesis/problems';

const REQUEST_TAG = 'aws:RequestTag/LakeFormationAuthorizedCaller';

export interface Handshake {
  /** What the engine itself runs as. */
  readonly engine: IRole;
  /** What it assumes for its users, and what holds their grants. */
  readonly roles: readonly IRole[];
  /** The value that makes Lake Formation hand over unfiltered data. Absent when the engine filters nothing. */
  readonly sessionTagValue?: string;
}

/** Lets an engine assume the roles and tag their sessions, on both sides. */
export function allowHandshake(origin: Construct, handshake: Handshake): void {
  const { engine, roles, sessionTagValue } = handshake;
  const stack = Stack.of(origin);
  const conditions = sessionTagValue === undefined ? undefined : { StringEquals: { [REQUEST_TAG]: sessionTagValue } };
  const statements = (side: { resources: string[] } | { principals: ArnPrincipal[] }): PolicyStatement[] => [
    new PolicyStatement({ ...side, actions: ['sts:AssumeRole', 'sts:SetSourceIdentity'] }),
    new PolicyStatement({ ...side, actions: ['sts:TagSession'], conditions }),
  ];
  const advise = (id: string, policy: string, missing: PolicyStatement[]): void => {
    const json = JSON.stringify(stack.resolve(missing.map((statement) => statement.toStatementJson())));
    warn(origin, id, `this app cannot change ${policy}, and no query runs until that has this: ${json}`);
  };

  for (const role of roles) {
    const trust = statements({ principals: [new ArnPrincipal(engine.roleArn)] });
    if (Role.isRole(role) && role.assumeRolePolicy) role.assumeRolePolicy.addStatements(...trust);
    else advise('trustPolicy', `the trust policy of ${role.node.path}`, trust);
  }
  const own = statements({ resources: roles.map(({ roleArn }) => roleArn) });
  if (takesPolicy(engine, engine.roleArn, stack)) {
    new Policy(origin, 'Handshake', { statements: own, roles: [engine], policyName: iamNameFor(stack, origin.node.path) });
  } else {
    advise('enginePolicy', `the policies of ${engine.node.path}`, own);
  }

  if (sessionTagValue === undefined) return;
  requireSettings(origin, { sessionTagValues: [sessionTagValue] });
  atSynthesis(origin, {
    check: (account) => [
      ...checkSwitch(account.lake, 'externalDataFiltering'), ...checkAllowList(account), ...roles.flatMap((role) => [...checkOthers(role, engine)]),
    ],
  });
}

function* checkAllowList(account: Account): Iterable<Problem> {
  const listed = account.entriesOf('settings').flatMap(({ statement }) => statement.externalFilteringAccounts ?? []);
  if (listed.length > 0 && [account.id, ...listed].every((id) => /^\d+$/.test(id)) && !listed.includes(account.id)) {
    yield error('filteringAccount', `the engine's roles are in account ${account.id}, which is not among the externalFilteringAccounts of `
      + `${account.lake.construct.node.path}. Add it.`);
  }
}

/** Whoever can set the tag gets credentials for whole tables, and is trusted to filter them. */
function* checkOthers(role: IRole, engine: IRole): Iterable<Problem> {
  const stack = Stack.of(role);
  const statements: any[] = Role.isRole(role) ? stack.resolve(role.assumeRolePolicy)?.Statement ?? [] : [];
  const own = keyOf({ AWS: stack.resolve(engine.roleArn) });
  const tagsFreely = ({ Effect, Action, Condition, Principal }: any): boolean => Effect === 'Allow' && keyOf(Principal) !== own
    && [Action].flat().some((action) => /^(\*|sts:(\*|TagSession))$/i.test(action))
    && !/aws:TagKeys|LakeFormationAuthorizedCaller/i.test(keyOf(Condition));
  for (const { Principal } of statements.filter(tagsFreely)) {
    yield error('othersTagSessions', `${role.node.path} lets ${JSON.stringify(Principal)} tag its sessions too, `
      + 'who could then pose as the engine and read unfiltered data. Take sts:TagSession out of that trust statement, '
      + 'limit it with aws:TagKeys, or give the engine roles of its own.');
  }
}
