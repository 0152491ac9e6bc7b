import type { IamCaller } from './callers';
import type { DecidingStatement } from './types';
import { getOrCreate } from '../../model/collections';
import { matchesAction } from '../../model/iam';
import type { Unknown } from '../lake-set';
import type { IamPolicy, PolicyStatement } from '../policies';

/** Remembers which patterns match which actions, and which statements of a shared policy are about them. */
export class ActionMatcher {
  private readonly byAction = new Map<string, Map<string, boolean>>();
  private readonly byList = new WeakMap<readonly string[], Map<string, boolean>>();
  private readonly shared = new WeakMap<object, Map<string, readonly PolicyStatement[]>>();

  public statementsAbout({ arn, statements }: IamPolicy, action: string): readonly PolicyStatement[] {
    if (arn === undefined) return this.filter(statements, action);
    const known = getOrCreate(this.shared, statements, () => new Map());
    return getOrCreate(known, action, () => this.filter(statements, action));
  }

  /** Whether a policy has an allow for any of these actions. Give the very same list each time. */
  public allowsAny({ statements }: IamPolicy, actions: readonly string[]): boolean {
    const known = getOrCreate(this.byList, actions, () => new Map());
    for (const { effect, actions: patterns, notAction } of statements) {
      if (effect !== 'Allow') continue;
      if (notAction) {
        if (actions.some((action) => !patterns.some((pattern) => matchesAction(pattern, action)))) return true;
        continue;
      }
      for (const pattern of patterns) {
        if (!known.has(pattern)) {
          known.set(
            pattern,
            actions.some((action) => matchesAction(pattern, action)),
          );
        }
        if (known.get(pattern)) return true;
      }
    }
    return false;
  }

  private filter(statements: readonly PolicyStatement[], action: string): PolicyStatement[] {
    const known = getOrCreate(this.byAction, action, () => new Map());
    return statements.filter(({ actions, notAction }) => listsAction(actions, action, known) !== Boolean(notAction));
  }
}

function listsAction(patterns: readonly string[], action: string, known: Map<string, boolean>): boolean {
  for (const pattern of patterns) {
    let matches = known.get(pattern);
    if (matches === undefined) known.set(pattern, (matches = matchesAction(pattern, action)));
    if (matches) return true;
  }
  return false;
}

/** The policies on one side of a request: a caller's own, its boundary, or a resource's. */
export class PolicySet {
  public readonly unreadable: readonly Unknown[];
  /** Most of an account's roles are never asked about. */
  private byAction?: Map<string, readonly DecidingStatement[]>;

  constructor(
    public readonly policies: readonly IamPolicy[],
    private readonly matcher: ActionMatcher,
    holder?: string,
  ) {
    this.unreadable = policies.flatMap(({ unreadable, origin }) =>
      unreadable === undefined ? [] : { reason: unreadable, origin, principal: holder },
    );
  }

  /** `action` is in lower case. */
  public about(action: string): readonly DecidingStatement[] {
    this.byAction ??= new Map();
    const known = this.byAction.get(action);
    if (known) return known;
    const found: DecidingStatement[] = [];
    for (const policy of this.policies) {
      for (const statement of this.matcher.statementsAbout(policy, action)) {
        found.push({ statement, policy, origin: policy.origin });
      }
    }
    this.byAction.set(action, found);
    return found;
  }
}

export interface CallerPolicies {
  readonly caller: IamCaller;
  readonly own: PolicySet;
  readonly boundary?: PolicySet;
}
