import { Resource, Stack } from 'aws-cdk-lib';
import { CfnManagedPolicy, CfnPolicy, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import type { IRole, IUser } from 'aws-cdk-lib/aws-iam';
import { Dependable } from 'constructs';
import type { Account, AccountEntry } from './account';
import { acknowledgeWildcards } from './acknowledge';
import { addToReport, isCustomized } from './customized-roles';
import type { IamAllow } from './declaration';
import { canReference, digest, governanceScope, iamNameFor } from './environment';
import type { SynthesisOutput } from './output';
import type { StatementBatch } from './placement';
import { PolicyValue } from './policy-values';
import { fail, warn } from './problems';
import { getOrCreate, groupBy, keyOf, sortedBy, sortedSet } from '../model/collections';
import { endOf } from '../model/expiry';
import { oncePer, oncePerText } from '../model/memo';
import { fold } from '../model/names';
import { shortList } from '../model/near-miss';
import { parsePrincipal } from '../model/principals';
import type { GrantStatement } from '../model/statements';

/**
 * Of the 10,240 characters that a role's inline policies share, or a user's 2,048. Past this the policy is a managed
 * one.
 */
const INLINE_SHARE = { role: 4096, user: 1024 };
const MANAGED_POLICY_LENGTH = 6144;
const MOST_MANAGED_POLICIES = 10;

const WILDCARD_REASON =
  'GetDataAccess has no resource-level permissions, ' +
  'and Lake Formation decides which tables of a database the Glue actions reach.';

interface PolicyAllow extends IamAllow {
  readonly conditions?: Record<string, unknown>;
}

/** Gives each grantee of a stack one policy, whose text does not depend on the order of the grants. */
export function attachPolicies(batches: readonly StatementBatch[], output: SynthesisOutput): void {
  for (const [stack, own] of groupBy(batches, (batch) => batch.stack)) {
    const [{ account }] = own;
    const needy = own
      .flatMap((batch) => batch.entries)
      .filter(({ declaration: { iam } }) => iam && !iam.isForOtherRole);
    const values = groupBy(PolicyValue.allIn(account), ([principal]) => principal);
    const withoutPolicy: string[] = [];
    for (const [principal, entries] of sortedBy(
      groupBy(needy, ({ statement }) => (statement as GrantStatement).principal),
      ([id]) => id,
    )) {
      const allows = combine(entries, account);
      const identities = [...new Set(entries.flatMap(({ declaration }) => declaration.iam!.identity ?? []))];
      const identity = identities.find((one) => takesPolicy(one, principal, stack));
      if (identity) attach(stack, account, { identity, principal, entries }, allows, output);

      const asked = values.get(principal) ?? [];
      const customized = identities.find(isCustomized);
      if (!identity && !customized && asked.length === 0) {
        withoutPolicy.push(`${principal}:\n${JSON.stringify(documentOf(allows))}`);
      }
      if (customized) addToReport(customized, statementsOf(allows, account));
      for (const [, value] of asked) value.add(entries[0].declaration.origin, statementsOf(allows, account));
    }
    if (withoutPolicy.length > 0) warnWithoutPolicy(stack, withoutPolicy);
  }
}

function statementsOf(allows: readonly PolicyAllow[], { placeholders }: Account): PolicyStatement[] {
  return allows.map(
    ({ actions, resources, conditions }) =>
      new PolicyStatement({
        actions: [...actions],
        resources: resources.map((arn) => placeholders.restore(arn)),
        conditions,
      }),
  );
}

function allowsOf({ declaration }: AccountEntry, account: Account): IamAllow[] {
  return declaration.iam!.allow.flatMap((need) => (typeof need === 'function' ? need(account) : need));
}

/** The readers of an account mostly need the same ARNs. */
const glueArnsOf = oncePer((account: Account) => oncePerText((arn) => withFoldedNames(account.canonicalize(arn))));

/** Glue stores names in lower case. The resource type before them, such as `userDefinedFunction`, keeps its case, and so does a connection's name. */
function withFoldedNames(arn: string): string {
  if (arn.includes(':connection/')) return arn;
  return fold(arn).replace(':userdefinedfunction/', ':userDefinedFunction/');
}

/** Each resource is allowed until the last grant that needs it ends, since IAM alone reaches a table that is open. */
function combine(entries: readonly AccountEntry[], account: Account): PolicyAllow[] {
  const endsByActions = new Map<string, Map<string, number>>();
  const reasons = new Map<string, string | undefined>();
  for (const entry of entries) {
    const end = endOf(entry.statement as GrantStatement);
    for (const allow of allowsOf(entry, account)) {
      const actions = keyOf(...allow.actions);
      const ends = getOrCreate(endsByActions, actions, () => new Map<string, number>());
      reasons.set(actions, allow.why);
      const isGlue = allow.actions[0].startsWith('glue:');
      for (const arn of isGlue ? allow.resources.map(glueArnsOf(account)) : account.canonicalize(allow.resources)) {
        ends.set(arn, Math.max(end, ends.get(arn) ?? end));
      }
    }
  }
  return sortedBy(endsByActions, ([actions]) => actions).flatMap(([actions, ends]) =>
    Array.from(
      groupBy(sortedSet(ends.keys()), (arn) => ends.get(arn)!),
      ([end, resources]) => ({
        actions: JSON.parse(actions),
        resources,
        conditions: until(end),
        why: reasons.get(actions),
      }),
    ),
  );
}

function until(end: number): PolicyAllow['conditions'] {
  if (!Number.isFinite(end)) return undefined;
  return { DateLessThan: { 'aws:CurrentTime': new Date(end).toISOString().replace('.000', '') } };
}

function documentOf(allows: readonly PolicyAllow[]): object {
  const oneOrMany = (list: readonly string[]): string | readonly string[] => (list.length === 1 ? list[0] : list);
  return {
    Version: '2012-10-17',
    Statement: allows.map(({ actions, resources, conditions }) => ({
      Effect: 'Allow',
      Action: oneOrMany(actions),
      Resource: oneOrMany(resources),
      ...(conditions && { Condition: conditions }),
    })),
  };
}

/** The CDK reports a statement as added even to a role that it cannot change. */
export function takesPolicy(identity: IRole | IUser, principal: string, stack: Stack): boolean {
  if (/:role\/(aws-reserved|aws-service-role)\//.test(principal)) return false;
  const account = parsePrincipal(principal)?.account;
  if (account !== undefined && /^\d+$/.test(account) && /^\d+$/.test(stack.account) && account !== stack.account) {
    return false;
  }
  // An immutable role only wraps another, which is what depending on it means.
  if (Dependable.of(identity).dependencyRoots[0] !== identity) return false;
  // A customized role is made outside CloudFormation.
  if (Role.isRole(identity) && !identity.node.defaultChild) return false;
  return !Resource.isOwnedResource(identity) || canReference(stack, Stack.of(identity));
}

interface PolicyOwner {
  readonly identity: IRole | IUser;
  readonly principal: string;
  readonly entries: readonly AccountEntry[];
}

function attach(
  stack: Stack,
  account: Account,
  { identity, principal, entries }: PolicyOwner,
  allows: readonly PolicyAllow[],
  output: SynthesisOutput,
): void {
  const kind = 'roleName' in identity ? 'role' : 'user';
  const holder = 'roleName' in identity ? { roles: [identity.roleName] } : { users: [identity.userName] };
  const parts = lengthOf(allows) <= INLINE_SHARE[kind] ? undefined : split(allows);
  if (parts && parts.length > MOST_MANAGED_POLICIES) {
    fail(
      entries[0].declaration.origin,
      `${principal} is granted so many databases that its IAM policy needs ${parts.length} managed ` +
        `policies, and a ${kind} takes ${MOST_MANAGED_POLICIES}. Grant by tag with a pattern such as databaseNames: ['sales_*'], or pass role.withoutPolicyUpdates() and write its policy yourself.`,
    );
  }

  for (const [i, part] of (parts ?? [allows]).entries()) {
    const restore = (arn: string): string => account.placeholders.restore(arn);
    const restored = part.map((allow) => ({ ...allow, resources: allow.resources.map(restore) }));
    const properties = { policyDocument: documentOf(restored), ...holder };
    const id = `Policy${digest(principal)}`;
    const policyName = iamNameFor(stack, principal);
    const policy = output.keep(
      parts
        ? new CfnManagedPolicy(governanceScope(stack), `${id}Part${i + 1}`, properties)
        : new CfnPolicy(governanceScope(stack), id, { ...properties, policyName }),
    );
    for (const { resources, why } of restored) acknowledgeWildcards(policy, resources, why ?? WILDCARD_REASON);
    for (const dependent of entries.flatMap(({ dependents }) => [...dependents])) output.wait(dependent, policy);
  }
}

function lengthOf(allows: readonly PolicyAllow[]): number {
  return JSON.stringify(documentOf(allows)).length;
}

/** Fills one managed policy after another. */
function split(allows: readonly PolicyAllow[]): PolicyAllow[][] {
  // Room for placeholders that are shorter than their values.
  const most = MANAGED_POLICY_LENGTH * 0.9;
  const parts: (PolicyAllow & { resources: string[] })[][] = [[]];
  let length = 0;
  for (const { actions, resources, conditions, why } of allows) {
    const overhead = lengthOf([{ actions, resources: [], conditions }]);
    for (const resource of resources) {
      if (length + overhead + resource.length > most) {
        parts.push([]);
        length = 0;
      }
      const part = parts.at(-1)!;
      if (part.at(-1)?.actions !== actions) {
        part.push({ actions, resources: [], conditions, why });
        length += overhead;
      }
      part.at(-1)!.resources.push(resource);
      length += resource.length + 3;
    }
  }
  return parts;
}

function warnWithoutPolicy(stack: Stack, principals: readonly string[]): void {
  warn(
    stack,
    'attachPolicy',
    `this stack cannot attach an IAM policy to ${shortList(principals)}, and without one their grants read nothing. ` +
      'DataLake.iamPolicyFor(scope, grantee) gives that policy. Attach it where the grantee is defined, as the inlinePolicy ' +
      'of a permission set, or to the role that it signs in through.',
  );
}
