import { withVariables } from './context';
import { namesAPart } from './decide';
import { covers, intersect } from './globs';
import { PatternIndex } from './patterns';
import type { Pattern, Patterns } from './patterns';
import type { CallerPolicies, PolicySet } from './policy-set';
import type { IamDecision, IamRequest } from './types';
import { getOrCreate, keyOf, sortedBy } from '../../model/collections';
import { bucketOfPath } from '../../model/s3';
import { isAwsManaged } from '../policies';

/** One resource pattern, and the identities whose policies have it. */
interface PatternUse {
  readonly pattern: Pattern;
  readonly holders: Set<string>;
  /** Those that it may let in. */
  readonly allowed: Set<string>;
  isOnlyInAwsPolicies: boolean;
}

export interface SearchQuestion {
  readonly request: IamRequest;
  readonly resource: Pattern;
  readonly resourcePolicy: PolicySet | undefined;
  /** Who may be let in by the resource's policy alone. */
  named(): readonly string[];
  decide(principal: string): IamDecision;
}

/** What the paths of one bucket have in common, as long as its policy treats them alike. */
interface SharedAnswers {
  readonly named: readonly string[];
  /** For callers whose own policies say the same of the whole bucket. */
  readonly decisions: Map<string, IamDecision>;
  readonly results: Map<string, ReadonlyMap<string, IamDecision>>;
}

/**
 * Finds who is allowed one action, without judging everyone for every resource. An index of patterns gives the few
 * callers with an allow on it. Most of those have it on a whole bucket, so they are judged once for the bucket, and
 * only the holders of a narrower pattern are judged for each path.
 */
export class CallerSearch {
  private readonly index = new PatternIndex<PatternUse>();
  /** Those with a NotResource, or with a policy that cannot be read. */
  private readonly allowedAnywhere = new Set<string>();
  private readonly shared = new Map<string, SharedAnswers>();
  private readonly byRequest = new Map<string, ReadonlyMap<string, IamDecision>>();

  constructor(
    callers: readonly CallerPolicies[],
    private readonly action: string,
    private readonly patterns: Patterns,
  ) {
    const uses = new Map<Pattern, PatternUse>();
    for (const caller of callers) this.addCaller(caller, uses);
    for (const use of uses.values()) this.index.add(use.pattern, use);
  }

  public find(question: SearchQuestion): ReadonlyMap<string, IamDecision> {
    const { resource, every, account, context } = question.request;
    const manner = keyOf(every, account, context);
    return getOrCreate(this.byRequest, manner + resource, () => this.search(question, manner));
  }

  /** The callers' patterns that match the resource, or may. */
  public patternsOn(resource: Pattern): string[] {
    return this.usesOn(resource).map(({ pattern }) => pattern.text);
  }

  /** Whether no policy tells any two paths of a bucket apart. `whole` is all of its objects. */
  public treatsAlike(whole: Pattern, resourcePolicy: PolicySet | undefined): boolean {
    const written = (resourcePolicy?.about(this.action) ?? []).flatMap(({ statement }) => statement.resources);
    const patterns = [
      ...this.index.find(whole).map(({ pattern }) => pattern),
      ...written.map((text) => this.patterns.of(text)),
    ];
    return patterns.every((pattern) => covers(pattern, whole) || !this.meets(pattern, whole));
  }

  private usesOn(resource: Pattern): PatternUse[] {
    return this.index.find(resource).filter((use) => this.bearsOn(use, resource));
  }

  private search(question: SearchQuestion, manner: string): ReadonlyMap<string, IamDecision> {
    const { request, resource } = question;
    const isInBucket = request.resource.includes(':s3:::') && bucketOfPath(request.resource) !== request.resource;
    const whole = isInBucket ? this.patterns.of(`${bucketOfPath(request.resource)}/*`) : resource;
    const shared = getOrCreate(this.shared, keyOf(manner, whole.text, this.treatment(question)), () => ({
      named: question.named(),
      decisions: new Map(),
      results: new Map(),
    }));

    const uses = this.usesOn(resource);
    const narrow = uses.filter(({ pattern }) => !covers(pattern, whole));
    const isCut = narrow.some(({ pattern }) => !covers(pattern, resource));
    const key = isCut ? resource.text : keyOf(narrow.map(({ pattern }) => pattern.text));
    return getOrCreate(shared.results, key, () => {
      const candidates = new Set([...shared.named, ...this.allowedAnywhere]);
      for (const use of uses) for (const principal of use.allowed) candidates.add(principal);
      const allowed: [string, IamDecision][] = [];
      for (const principal of candidates) {
        const decision = narrow.some(({ holders }) => holders.has(principal))
          ? question.decide(principal)
          : getOrCreate(shared.decisions, principal, () => question.decide(principal));
        if (decision.answer !== 'no') allowed.push([principal, decision]);
      }
      return new Map(sortedBy(allowed, ([principal]) => principal));
    });
  }

  /** Equal for two resources that the resource's policy cannot tell apart. */
  private treatment({ resourcePolicy, resource }: SearchQuestion): string {
    let treatment = '';
    for (const { statement } of resourcePolicy?.about(this.action) ?? []) {
      for (const text of statement.resources) {
        const pattern = this.patterns.of(text);
        const isCovered = covers(pattern, resource);
        if (!isCovered && this.meets(pattern, resource)) return resource.text;
        treatment += Number(isCovered);
      }
    }
    return treatment;
  }

  private bearsOn({ pattern, isOnlyInAwsPolicies }: PatternUse, resource: Pattern): boolean {
    if (covers(pattern, resource)) return true;
    const isNamingConvention = isOnlyInAwsPolicies && pattern.open.length === 0 && !namesAPart(pattern, resource);
    return !isNamingConvention && this.meets(pattern, resource);
  }

  private meets(pattern: Pattern, resource: Pattern): boolean {
    return (
      intersect(pattern, resource).length > 0 || this.patterns.matches(pattern, resource, { anyPart: true }) !== false
    );
  }

  private addCaller({ caller, own, boundary }: CallerPolicies, uses: Map<Pattern, PatternUse>): void {
    const { principal } = caller;
    const allows = own.about(this.action).filter(({ statement }) => statement.effect === 'Allow');
    if (own.unreadable.length > 0 || allows.some(({ statement }) => statement.notResource)) {
      this.allowedAnywhere.add(principal);
    }
    const facts = {
      caller,
      request: { action: this.action, resource: '*' },
      owner: undefined,
      resourceTags: undefined,
    };
    for (const policies of boundary ? [own, boundary] : [own]) {
      for (const { statement, policy } of policies.about(this.action)) {
        for (const written of statement.resources) {
          // A limit on everything tells no two paths apart.
          const isAllow = policies === own && statement.effect === 'Allow';
          if (written === '*' && !isAllow) continue;
          const text = withVariables(written, facts, this.patterns);
          if (text === undefined) continue;
          const pattern = this.patterns.of(text);
          const use = getOrCreate(uses, pattern, () => ({
            pattern,
            holders: new Set<string>(),
            allowed: new Set<string>(),
            isOnlyInAwsPolicies: true,
          }));
          use.holders.add(principal);
          use.isOnlyInAwsPolicies &&= isAwsManaged(policy);
          if (isAllow) use.allowed.add(principal);
        }
      }
    }
  }
}
