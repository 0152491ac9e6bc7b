import { nameInArn, parseArn } from './callers';
import type { PlaceholderFacts } from './patterns';
import { distinctBy, getOrCreate, groupBy, keyOf } from '../../model/collections';
import { once, oncePerText } from '../../model/memo';
import { bucketOfPath } from '../../model/s3';
import type { Identity, Lake, Origin } from '../lake-set';
import type { IamData, IamPolicy, StorageResource } from '../policies';

/**
 * Joins what several sources say of one role, group, policy, bucket or key, and follows the references between them.
 * IAM is global, so the lakes of several Regions may list the same thing. A template's word then beats a snapshot's.
 */
export class Linker implements PlaceholderFacts {
  public readonly identities = once(() => {
    const listed = groupBy(
      this.lakes.flatMap((lake) => lake.identities),
      ({ principal }) => principal,
    );
    const identities = Array.from(listed.values(), uniteIdentities);
    return new Map([...identities, ...this.unlistedMembers(identities)].map((one) => [one.principal, one]));
  });

  public readonly workloads = once(() =>
    distinctBy(liveFirst(this.data.flatMap(({ workloads }) => workloads)), ({ arn }) => arn),
  );

  public readonly accessGrants = once(() => this.data.flatMap(({ accessGrants }) => accessGrants ?? []));
  public readonly stacks = once(() => this.data.flatMap(({ stacks }) => stacks ?? []));

  public readonly accessPointsByBucket = once(() => {
    const byBucket = new Map<string, StorageResource[]>();
    for (const point of this.storageByName().values()) {
      for (const bucket of point.buckets ?? []) getOrCreate(byBucket, bucket, () => []).push(point);
    }
    return byBucket;
  });

  private readonly data: readonly IamData[];

  private readonly accountsByPrincipal = once(() => {
    const accountsByPrincipal = new Map<string, string>();
    for (const { identities, account } of this.lakes) {
      for (const { principal } of identities) accountsByPrincipal.set(principal, account);
    }
    return accountsByPrincipal;
  });

  private readonly byName = once(() => {
    const byName = new Map<string, Identity>();
    for (const identity of this.identities().values()) {
      byName.set(nameKey(identity.arn ?? identity.principal), identity);
    }
    return byName;
  });

  private readonly managedPolicies = once(() => {
    const policies = liveFirst(this.data.flatMap(({ managedPolicies }) => managedPolicies));
    return new Map(policies.map((policy) => [policy.arn, policy]));
  });

  public readonly groups = once(() =>
    groupBy(
      this.data.flatMap(({ groups }) => groups),
      ({ arn }) => nameKey(arn),
    ),
  );

  private readonly storageByName = once(() => {
    const listed = groupBy(liveFirst(this.data.flatMap(({ storage }) => storage)), ({ arn }) => arn);
    const byName = new Map<string, StorageResource>();
    for (const resource of Array.from(listed.values(), uniteStorage)) {
      for (const name of [resource.arn, ...(resource.aliases ?? [])]) byName.set(name, resource);
      if (resource.key?.endsWith(':alias/aws/s3')) byName.set(resource.key, awsManagedKey(resource.key, resource));
    }
    return byName;
  });

  private readonly openValues: readonly ReadonlyMap<string, string>[];
  private readonly arns: readonly ReadonlyMap<string, string>[];
  private readonly namePrefixes: readonly ReadonlyMap<string, string>[];

  constructor(private readonly lakes: readonly Lake[]) {
    this.data = lakes.flatMap(({ iam }) => iam ?? []);
    this.openValues = [...new Set(this.data.flatMap(({ openValues }) => openValues ?? []))];
    this.arns = [...new Set(this.data.flatMap(({ arns }) => arns ?? []))];
    this.namePrefixes = [...new Set(this.data.flatMap(({ namePrefixes }) => namePrefixes ?? []))];
  }

  /** By the name that grants use, or by its ARN with or without the path. */
  public identity(principal: string): Identity | undefined {
    return (
      this.identities().get(principal) ??
      (principal.includes(':iam::') ? this.byName().get(nameKey(principal)) : undefined)
    );
  }

  /** The account of the lake that lists it. */
  public homeOf(principal: string): string | undefined {
    return this.accountsByPrincipal().get(principal);
  }

  /** Its own policies and those of its groups. */
  public policiesOf(identity: Identity): IamPolicy[] {
    const ofGroups = (identity.groups ?? []).flatMap((arn) => this.policiesOfGroup(arn, identity));
    return [...(identity.identityPolicies ?? []), ...ofGroups].map((policy) => this.withText(policy));
  }

  public withText(policy: IamPolicy): IamPolicy {
    const defined = policy.arn === undefined ? undefined : this.managedPolicies().get(policy.arn);
    if (!defined) return policy;
    // Where a template attaches what a snapshot holds, the template is the place to look.
    const origin = defined.origin.how === 'live' ? policy.origin : defined.origin;
    return { ...defined, origin, onlyIf: policy.onlyIf };
  }

  /** The bucket, access point or table bucket that holds a path, or a key by any of its names. */
  public storage(name: string): StorageResource | undefined {
    const byName = this.storageByName();
    return byName.get(name) ?? (name.includes(':s3') ? byName.get(containerOf(name)) : undefined);
  }

  public assumptions(): string[] {
    return [...new Set(this.data.flatMap(({ assumptions }) => assumptions ?? []))];
  }

  public causeOf(placeholder: string): string | undefined {
    return this.openValues.find((values) => values.has(placeholder))?.get(placeholder);
  }

  public prefixOf(placeholder: string): string | undefined {
    return this.namePrefixes.find((prefixes) => prefixes.has(placeholder))?.get(placeholder);
  }

  public arnOf(placeholder: string): string | undefined {
    return this.arns.find((arns) => arns.has(placeholder))?.get(placeholder);
  }

  /**
   * People are often put in a group by hand. Where a template makes a group or gives it a policy, and no source shows
   * a member, the group stands for its members.
   */
  private unlistedMembers(identities: readonly Identity[]): Identity[] {
    if (this.groups().size === 0) return [];
    const users = identities.filter(({ arn, principal }) => (arn ?? principal).includes(':user/'));
    const withMembers = new Set(users.flatMap(({ groups = [] }) => groups.map(nameKey)));
    return [...this.groups()].flatMap(([key, listed]) => {
      const isLive = listed.every(({ origin }) => origin?.how === 'live');
      if (isLive || withMembers.has(key)) return [];
      const [{ arn }] = listed;
      const origin = listed.find((group) => group.origin)?.origin;
      const written = nameInArn(arn);
      const name = written.includes('${')
        ? (origin?.path?.replace(/\/Resource$/, '') ?? written.replace(/[${}]/g, ''))
        : written;
      const member = arn.replace(/:group\/.*/s, () => `:user/\${a member of ${name}}`);
      const policies = origin ? { groups: [arn] } : { identityPolicies: listed.flatMap((group) => group.policies) };
      return { principal: arn, arn: member, names: [name], tags: new Map(), origin, ...policies };
    });
  }

  private policiesOfGroup(arn: string, member: Identity): IamPolicy[] {
    const listed = this.groups().get(nameKey(arn)) ?? [];
    const policies = unitePolicies(listed.map((group) => group.policies));
    const place = member.origin ?? policies[0]?.origin;
    if (listed.some(({ origin }) => origin) || !place) return policies;
    const unreadable = `it is in the group ${nameInArn(arn)}, whose policies are in none of the sources`;
    return [...policies, { origin: place, statements: [], unreadable }];
  }
}

/** The names of roles, users and groups are unique in an account, whatever their paths and case. */
export const nameKey = oncePerText((arn): string => {
  const parts = parseArn(arn);
  return parts?.service === 'iam'
    ? keyOf(parts.account, parts.resource.split('/')[0], nameInArn(arn).toLowerCase())
    : arn;
});

function containerOf(path: string): string {
  return path.includes(':s3:::') ? bucketOfPath(path) : path.replace(/\/(?:object|table)\/.*/s, '');
}

function liveFirst<T extends { readonly origin?: Origin }>(items: readonly T[]): T[] {
  const isLive = ({ origin }: T): boolean => origin?.how === 'live';
  return [...items.filter(isLive), ...items.filter((item) => !isLive(item))];
}

/** One policy for each name or ARN. */
function unitePolicies(lists: readonly (readonly IamPolicy[])[]): IamPolicy[] {
  if (lists.length === 1) return [...lists[0]];
  const policies = liveFirst(lists.flat());
  const declared = policies.filter(({ origin }) => origin.how !== 'live');
  const names = new Set(declared.map(({ arn, name }) => arn ?? name));
  const live = policies.filter(({ origin, arn, name }) => origin.how === 'live' && !names.has(arn ?? name));
  return [...declared, ...distinctBy(live, ({ arn, name }) => keyOf(arn, name))];
}

function uniteIdentities(listed: readonly Identity[]): Identity {
  if (listed.length === 1) return listed[0];
  const definition = liveFirst(listed.filter(({ origin }) => origin)).pop() ?? listed[0];
  const isOutdated = ({ origin }: Identity): boolean => origin?.how === 'live' && definition.origin?.how !== 'live';
  const current = listed.filter((identity) => !isOutdated(identity));
  return {
    ...definition,
    names: [...new Set(listed.flatMap(({ names }) => names))],
    identityPolicies: unitePolicies(current.map(({ identityPolicies }) => identityPolicies ?? [])),
    groups: [...new Set(current.flatMap(({ groups }) => groups ?? []))],
  };
}

/** A template may give a policy to a bucket that another template makes, or that only a snapshot shows. */
function uniteStorage(listed: readonly StorageResource[]): StorageResource {
  const definition = listed.filter(({ tags }) => tags).pop() ?? listed[0];
  const policies = listed.flatMap((resource) => resource.policies);
  const declared = policies.filter(({ origin }) => origin.how !== 'live');
  const current = declared.length > 0 ? declared : policies.slice(-1);
  // The policies of a table bucket's tables all hold beside its own.
  const rivals = current.length > 1 && definition.kind !== 'tableBucket' ? current.map(asOneOfSeveral) : current;
  return { ...definition, policies: rivals, aliases: listed.flatMap(({ aliases }) => aliases ?? []) };
}

/** A bucket has one policy, so each deploy of one replaces the others. */
function asOneOfSeveral(policy: IamPolicy): IamPolicy {
  const onlyIf = `${policy.origin.logicalId} is the last of the bucket's policies to deploy`;
  return { ...policy, onlyIf: policy.onlyIf ?? onlyIf };
}

/** AWS's own key for S3 serves everyone in its account, and nobody outside it. */
function awsManagedKey(arn: string, { account, origin }: StorageResource): StorageResource {
  const conditions = [{ operator: 'StringEquals', key: 'kms:CallerAccount', values: [account] }];
  const actions = ['kms:Decrypt', 'kms:DescribeKey', 'kms:Encrypt', 'kms:GenerateDataKey*', 'kms:ReEncrypt*'];
  const statement = { effect: 'Allow', actions, resources: ['*'], principals: ['*'], conditions } as const;
  return { kind: 'key', arn, account, origin, policies: [{ origin, statements: [statement] }] };
}
