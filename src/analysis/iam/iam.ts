import { CallerSearch } from './caller-search';
import { callerOf, parseArn } from './callers';
import { decide, maybeIf, NO_RESOURCE_POLICY } from './decide';
import { ALLOWED } from './decisions';
import { Linker } from './linker';
import { namedCallers } from './named-callers';
import type { NamedCallers } from './named-callers';
import { Patterns } from './patterns';
import type { Pattern } from './patterns';
import { ActionMatcher, PolicySet } from './policy-set';
import type { CallerPolicies } from './policy-set';
import type { IamDecision, IamRequest } from './types';
import { getOrCreate, keyOf, sortedSet } from '../../model/collections';
import { once, oncePer } from '../../model/memo';
import { partitionOf } from '../../model/partitions';
import { PERMISSION_SET_PREFIX } from '../../model/principals';
import { bucketOfPath } from '../../model/s3';
import { UNKNOWN_ACCOUNT, UNKNOWN_REGION } from '../lake-set';
import type { Identity, LakeSet } from '../lake-set';
import { isAwsManaged } from '../policies';
import type { AccessGrant, DeclaredStack, IamPolicy, StorageResource, Workload } from '../policies';
import { isUnknownAccount } from '../unknown-account';

/** What the sources say of a request's resource. */
interface RequestTarget {
  readonly pattern: Pattern;
  readonly account?: string;
  readonly tags?: ReadonlyMap<string, string>;
  readonly storage?: StorageResource;
  readonly identity?: Identity;
}

/** How the requests of one action are judged. */
interface ActionRules {
  /** In lower case. */
  readonly action: string;
  readonly service: string;
  readonly mustBeNamed: boolean;
  readonly withoutResourcePolicy: IamDecision;
}

/** By service: what counts where the sources lack the resource's own policy. For any other, it allows nobody. */
const WITHOUT_RESOURCE_POLICY = new Map<string, IamDecision>([
  // Lake Formation's grants decide what crosses accounts.
  ['glue', ALLOWED],
  ['lakeformation', ALLOWED],
  // A key's default policy leaves it to IAM.
  ['kms', maybeIf("the key's policy, which the sources do not show, allows it")],
  ['sts', maybeIf("the role's trust policy, which the sources do not show, allows it")],
]);

/** The service whose requests a resource's policy decides. */
const STORAGE_SERVICES: Record<StorageResource['kind'], string> = {
  bucket: 's3',
  accessPoint: 's3',
  tableBucket: 's3tables',
  key: 'kms',
};

const NO_ACCESS_POINTS: readonly StorageResource[] = [];

/** Judges requests as IAM does, by the policies in the sources. Service control policies only narrow, and stay out. */
export class Iam {
  public readonly partition: string;
  private readonly linker: Linker;
  private readonly patterns: Patterns;
  private readonly matcher = new ActionMatcher();
  private readonly callers = new Map<string | Identity, CallerPolicies>();
  private readonly targets = new Map<string, RequestTarget>();
  private readonly actions = new Map<string, ActionRules>();
  private readonly searches = new Map<string, CallerSearch>();
  private readonly storagePolicy = oncePer(({ policies }: StorageResource) => new PolicySet(policies, this.matcher));
  private readonly trustPolicy = oncePer((policy: IamPolicy) => new PolicySet([policy], this.matcher));
  private readonly everyCaller = once(() =>
    Array.from(this.linker.identities().keys(), (principal) => this.policiesOfCaller(principal)),
  );

  constructor({ lakes }: Pick<LakeSet, 'lakes'>) {
    this.linker = new Linker(lakes);
    this.patterns = new Patterns(this.linker);
    this.partition = partitionOf(lakes[0]?.region ?? UNKNOWN_REGION).partition;
  }

  /**
   * The caller is a principal as grants name it, an account, a service, an identity provider or `ANYONE`. It may also
   * be an identity that is made up, which counts as defined if it has an origin.
   */
  public decide(who: string | Identity, request: IamRequest): IamDecision {
    const { action, service, mustBeNamed, withoutResourcePolicy } = this.rulesOf(request.action);
    const target = this.targetOf(request.resource);
    const stated = target.account ?? request.account;
    const { caller, own, boundary } = this.policiesOfCaller(who, stated);
    const resourcePolicy = request.ignoresResourcePolicy ? undefined : this.resourcePolicy(target, service);
    const owner = stated ?? caller.account;
    const isLeftToIam = service === 'kms' && !resourcePolicy;
    return decide(
      {
        request,
        action,
        caller,
        owner,
        own,
        boundary,
        resource: target.pattern,
        resourceTags: request.ignoresResourceTags ? undefined : target.tags,
        resourcePolicy,
        mustBeNamed: mustBeNamed && !isLeftToIam,
        withoutResourcePolicy: isLeftToIam && target.storage ? NO_RESOURCE_POLICY : withoutResourcePolicy,
      },
      this.patterns,
    );
  }

  /**
   * Everyone who is allowed, or may be: the identities of the sources, and whom the resource's policy names. Paths in
   * one bucket that no policy tells apart give the same object.
   */
  public whoMay(request: IamRequest): ReadonlyMap<string, IamDecision> {
    const { action, service } = this.rulesOf(request.action);
    const target = this.targetOf(request.resource);
    return this.callerSearch(action).find({
      request,
      resource: target.pattern,
      resourcePolicy: this.resourcePolicy(target, service),
      named: () => {
        const { named, isOpenToAll } = this.namedBy(request);
        return isOpenToAll ? [...named, ...this.linker.identities().keys()] : named;
      },
      decide: (principal) => this.decide(principal, request),
    });
  }

  /** Whether `whoMay` gives for each path in a bucket what it gives for this request, which is on all its objects. */
  public treatsPathsAlike(request: IamRequest): boolean {
    const { action, service } = this.rulesOf(request.action);
    const target = this.targetOf(request.resource);
    return this.callerSearch(action).treatsAlike(target.pattern, this.resourcePolicy(target, service));
  }

  /** Whom the resource's own policy names, but for services and its own account. It reads no identity's policies. */
  public namedBy(request: IamRequest): NamedCallers {
    const { action, service } = this.rulesOf(request.action);
    const target = this.targetOf(request.resource);
    const resourcePolicy = this.resourcePolicy(target, service);
    if (!resourcePolicy) return { named: [], isOpenToAll: false };
    const { named, isOpenToAll } = namedCallers(resourcePolicy, action, this.patterns);
    const others = named.filter((name) => name !== target.account);
    return { named: sortedSet(others.map((name) => this.identity(name)?.principal ?? name)), isOpenToAll };
  }

  /** Whether its own policies may allow the action on any resource. A resource's policy may allow it all the same. */
  public mayEver(who: string | Identity, action: string): boolean {
    const { own } = this.policiesOfCaller(who);
    const allows = own.about(this.rulesOf(action).action).some(({ statement }) => statement.effect === 'Allow');
    return allows || own.unreadable.length > 0;
  }

  /** The same for any of several actions. It is quick when given the very same list each time. */
  public mayEverAny(who: string | Identity, actions: readonly string[]): boolean {
    return this.mayAllow(this.policiesOfCaller(who).own, actions);
  }

  /**
   * Whether one of AWS's policies allows it the action, or is its boundary. These find files by names such as
   * `*aws-glue-*`, which a decision on a whole bucket leaves out.
   */
  public hasAwsPolicyFor(who: string, action: string): boolean {
    const { own, boundary } = this.policiesOfCaller(who);
    const about = [own, boundary].flatMap((policies) => policies?.about(this.rulesOf(action).action) ?? []);
    return about.some(({ policy }) => isAwsManaged(policy));
  }

  /** Equal for two resources that no pattern in the identities' policies tells apart for this action. */
  public patternsOn({ action, resource }: IamRequest): string[] {
    return this.callerSearch(this.rulesOf(action).action).patternsOn(this.targetOf(resource).pattern);
  }

  /** By the name that grants use, or by its ARN. */
  public identity(principal: string): Identity | undefined {
    return this.linker.identity(principal);
  }

  public identities(): Identity[] {
    return [...this.linker.identities().values()];
  }

  public accountOf(principal: string | Identity): string | undefined {
    return this.policiesOfCaller(principal).caller.account;
  }

  /** Its own and its groups', with the text of the managed ones. */
  public policiesOf(who: string | Identity): readonly IamPolicy[] {
    return this.policiesOfCaller(who).own.policies;
  }

  public boundaryOf(who: string | Identity): IamPolicy | undefined {
    return this.policiesOfCaller(who).boundary?.policies[0];
  }

  /** Equal for two principals whose policies, boundary, trust and tags say the same, wherever they are declared. */
  public fingerprint(principal: string): string {
    const { caller, own, boundary } = this.policiesOfCaller(principal);
    const { origin, trustPolicy, tags = [] } = caller.identity ?? {};
    const sides = [own.policies, boundary?.policies ?? [], trustPolicy ? [trustPolicy] : []];
    const texts = sides.map((policies) => sortedSet(policies.map(policyText)));
    return (
      keyOf(
        origin !== undefined,
        sortedSet(Array.from(tags, (tag) => keyOf(tag))),
        texts.map((text) => text.length),
      ) + texts.join()
    );
  }

  /** The bucket that holds an S3 path, or a key by any of its names. */
  public storage(name: string): StorageResource | undefined {
    return this.linker.storage(name);
  }

  /** The key that a reader of an S3 path must be allowed to use. Undefined when the sources show none. */
  public keyOfBucket(path: string): string | undefined {
    const { key } = this.storage(path) ?? {};
    if (key === undefined) return undefined;
    return this.storage(key)?.arn ?? key;
  }

  public accessPointsOf(path: string): readonly StorageResource[] {
    const byBucket = this.linker.accessPointsByBucket();
    return (byBucket.size > 0 && byBucket.get(bucketOfPath(path))) || NO_ACCESS_POINTS;
  }

  public accessGrants(): readonly AccessGrant[] {
    return this.linker.accessGrants();
  }

  public stacks(): readonly DeclaredStack[] {
    return this.linker.stacks();
  }

  public groupArns(): string[] {
    return Array.from(this.linker.groups().values(), ([{ arn }]) => arn);
  }

  public workloads(): readonly Workload[] {
    return this.linker.workloads();
  }

  /** What the sources cannot show, as sentences. */
  public assumptions(): string[] {
    return this.linker.assumptions();
  }

  private mayAllow({ unreadable, policies }: PolicySet, actions: readonly string[]): boolean {
    return unreadable.length > 0 || policies.some((policy) => this.matcher.allowsAny(policy, actions));
  }

  private rulesOf(written: string): ActionRules {
    return getOrCreate(this.actions, written, () => {
      const action = written.toLowerCase();
      const [service] = action.split(':');
      const withoutResourcePolicy = WITHOUT_RESOURCE_POLICY.get(service) ?? NO_RESOURCE_POLICY;
      return {
        action,
        service,
        withoutResourcePolicy,
        mustBeNamed: service === 'kms' || action.startsWith('sts:assumerole'),
      };
    });
  }

  private targetOf(resource: string): RequestTarget {
    return getOrCreate(this.targets, resource, () => {
      const storage = this.storage(resource);
      const identity = storage ? undefined : this.identity(resource);
      const pattern = this.patterns.of(storage?.kind === 'key' ? storage.arn : resource);
      const account = storage?.account ?? parseArn(pattern.text)?.account;
      const tags = identity?.origin ? identity.tags : storage?.tags;
      // An object's tags are its own, not its bucket's.
      const isObject = storage?.kind === 'bucket' && storage.arn !== resource;
      const isOneAccount = account !== '' && account !== '*';
      return {
        pattern,
        storage,
        identity,
        account: isOneAccount ? account : undefined,
        tags: isObject ? undefined : tags,
      };
    });
  }

  private resourcePolicy({ storage, identity }: RequestTarget, service: string): PolicySet | undefined {
    if (service === 'sts') return identity?.trustPolicy && this.trustPolicy(identity.trustPolicy);
    const isOwnService = storage && service === STORAGE_SERVICES[storage.kind];
    return isOwnService && storage.policies.length > 0 ? this.storagePolicy(storage) : undefined;
  }

  private policiesOfCaller(who: string | Identity, owner?: string): CallerPolicies {
    const known = this.callers.get(who);
    if (known && (known.caller.account === owner || !known.caller.principal.startsWith(PERMISSION_SET_PREFIX))) {
      return known;
    }

    const principal = typeof who === 'string' ? who : who.principal;
    const identity = typeof who === 'string' ? this.identity(who) : who;
    const caller = callerOf(principal, identity, this.homeOf(principal, identity, owner), this.partition);
    if (known) return { ...known, caller };
    const policies: CallerPolicies = {
      caller,
      own: new PolicySet(identity ? this.linker.policiesOf(identity) : [], this.matcher, principal),
      boundary: identity?.boundary && new PolicySet([this.linker.withText(identity.boundary)], this.matcher, principal),
    };
    this.callers.set(who, policies);
    return policies;
  }

  /** A permission set has a role in each account that it is assigned to, and acts as the one beside the resource. */
  private homeOf(principal: string, identity: Identity | undefined, owner: string | undefined): string {
    if (principal.startsWith(PERMISSION_SET_PREFIX) && owner !== undefined) {
      const assigned = identity?.assignedTo ?? [];
      return assigned.length === 0 || assigned.includes(owner) || isUnknownAccount(owner) ? owner : assigned[0];
    }
    return this.linker.homeOf(principal) ?? owner ?? UNKNOWN_ACCOUNT;
  }

  private callerSearch(action: string): CallerSearch {
    return getOrCreate(this.searches, action, () => {
      // Only in a bucket do paths share answers, and then it matters whose denial or boundary tells two apart.
      const actions = [action];
      const mayBeAllowed = (caller: CallerPolicies): boolean => this.mayAllow(caller.own, actions);
      const callers = /^s3:\w+object/.test(action) ? this.everyCaller() : this.everyCaller().filter(mayBeAllowed);
      return new CallerSearch(callers, action, this.patterns);
    });
  }
}

const statementsText = oncePer((statements: IamPolicy['statements']) => sortedSet(statements.map((one) => keyOf(one))));

function policyText(policy: IamPolicy): string {
  const { arn, statements, unreadable, onlyIf } = policy;
  return keyOf(unreadable, onlyIf) + (isAwsManaged(policy) ? arn : statementsText(statements).join());
}
