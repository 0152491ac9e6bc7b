import { satisfies } from './conditions';

import type { StatementIndex } from './statement-index';
import type { Who } from './types';
import { getOrCreate, groupBy, sortedSet } from '../../model/collections';
import { once, oncePer } from '../../model/memo';
import { lastSegment } from '../../model/names';
import { allInAccount, parsePrincipal } from '../../model/principals';
import type { PrincipalKind } from '../../model/principals';
import { knowsAllTags } from '../iam';
import type { Iam } from '../iam';
import { grantsIn } from '../lake-set';
import type { LakeSet, Identity, Lake, Origin } from '../lake-set';

/** What follows from a principal's name. */
export interface PrincipalProfile {
  /** Absent when its ARN is not known before deploy. */
  readonly kind?: PrincipalKind;
  /** A permission set has a role in each account that names it. */
  readonly accounts: readonly string[];
  /** Whether IAM signs it in, so that it is one of all the principals of its account. */
  readonly isIam: boolean;
  /** Itself, and the groups that it is sure to be in. */
  readonly grantees: readonly string[];
}

const IAM_KINDS: readonly (PrincipalKind | undefined)[] = [
  undefined,
  'role',
  'user',
  'saml',
  'permissionSet',
  'allInAccount',
];

/** An organization, an OU or a group of people: no source lists its members. */
export function isUnlistedGroup(principal: string): boolean {
  return /:(?:organization|ou|group)\//.test(principal);
}

/** Who the principals are: their accounts, groups, attributes and names. */
export class PrincipalDirectory {
  public readonly principals = once(() => {
    const named = new Set(this.iam.identities().map(({ principal }) => principal));
    for (const lake of this.lakeSet.lakes) {
      for (const { statement } of lake.statements) if ('principal' in statement) named.add(statement.principal);
      for (const admin of [...this.admins(lake).keys(), ...this.readOnlyAdmins(lake).keys()]) named.add(admin);
    }
    return sortedSet(named);
  });

  public readonly admins = oncePer((lake: Lake) => this.listed(lake, 'admins'));
  public readonly readOnlyAdmins = oncePer((lake: Lake) => this.listed(lake, 'readOnlyAdmins'));

  /** The admins but the provider's role, as long as IAM lets that get no data. */
  public readonly readingAdmins = oncePer((lake: Lake) =>
    [...this.admins(lake).keys()].filter((admin) => {
      const isKnownProvider = admin === lake.providerRole && this.identity(admin)?.origin;
      const request = { action: 'lakeformation:GetDataAccess', resource: '*' };
      return !isKnownProvider || this.iam.decide(admin, request).answer !== 'no';
    }),
  );

  public readonly grantsByPrincipal = once(() => groupBy(grantsIn(this.lakeSet), (one) => one.statement.principal));

  private readonly members = new Map<string, PrincipalProfile>();
  private readonly byAccount = once(() =>
    groupBy(this.iam.identities(), ({ principal }) => this.profileOf(principal).accounts[0]),
  );

  private readonly satisfying = new Map<string, string[]>();
  private readonly byShortestName = once(() =>
    groupBy(this.principals(), (principal) => shortestName(principal, this.identity(principal))),
  );
  private readonly names = new Map<string, string>();

  constructor(
    private readonly lakeSet: LakeSet,
    private readonly index: StatementIndex,
    private readonly iam: Iam,
  ) {}

  public identity(principal: string): Identity | undefined {
    const identity = this.iam.identity(principal);
    // Lake Formation tells a role's ARN with its path from one without.
    return identity?.principal === principal ? identity : undefined;
  }

  public lakeOf(account: string, region: string): Lake | undefined {
    return this.index.ownersOf(account, region).find(({ lake }) => lake?.account === account)?.lake;
  }

  public identitiesIn(account: string): readonly Identity[] {
    return this.byAccount().get(account) ?? [];
  }

  public nameOf(principal: string): string {
    return getOrCreate(this.names, principal, () => {
      const shortest = shortestName(principal, this.identity(principal));
      const sameName = this.byShortestName().get(shortest) ?? [];
      if (sameName.every((other) => other === principal)) return sameName.length > 0 ? shortest : principal;
      const qualified = qualifiedName(principal, this.identity(principal));
      return sameName.some((other) => other !== principal && qualifiedName(other, this.identity(other)) === qualified)
        ? principal
        : qualified;
    });
  }

  public profileOf(principal: string): PrincipalProfile {
    return getOrCreate(this.members, principal, () => {
      const { kind, account } = parsePrincipal(principal) ?? {};
      const isIam = IAM_KINDS.includes(kind);
      const accounts = account === undefined ? (isIam ? this.accountsNaming(principal) : []) : [account];
      const groups = isIam ? accounts.map(allInAccount).filter((group) => group !== principal) : [];
      return { kind, accounts, isIam, grantees: [principal].concat(groups) };
    });
  }

  /**
   * A principal's IAM tag: null when it has none, undefined when that is not known. IAM compares the keys without
   * regard to case.
   */
  public attribute(principal: string, key: string): string | null | undefined {
    const identity = this.identity(principal);
    if (!identity) return undefined;
    if (identity.tags.has(key)) return identity.tags.get(key);
    const inOtherCase = [...identity.tags.keys()].some((other) => other.toLowerCase() === key.toLowerCase());
    return knowsAllTags(identity) && !inOtherCase ? null : undefined;
  }

  /** Whether a statement with this condition applies. Undefined when that is not known. */
  public meets(who: Who, condition: string | undefined): boolean | undefined {
    if (condition === undefined) return true;
    if (who.condition !== undefined || this.profileOf(who.principal).kind === 'allInAccount') {
      return who.condition === condition;
    }
    return satisfies(condition, (key) => {
      const value = this.attribute(who.principal, key);
      return value?.includes('${') ? undefined : value;
    });
  }

  /** The known roles and users of a group that satisfy a condition. */
  public membersMeeting(group: string, condition: string): readonly string[] {
    const { kind, accounts } = this.profileOf(group);
    return kind !== 'allInAccount'
      ? []
      : getOrCreate(this.satisfying, `${group} ${condition}`, () =>
          this.identitiesIn(accounts[0])
            .filter((identity) => this.meets({ principal: identity.principal }, condition))
            .map((identity) => identity.principal),
        );
  }

  private accountsNaming(principal: string): string[] {
    const identity = this.identity(principal);
    if (identity && !identity.assignedTo) return [this.iam.accountOf(principal)!];
    const granting = (this.grantsByPrincipal().get(principal) ?? []).map(({ lake }) => lake);
    const administered = this.lakeSet.lakes.filter((lake) => this.admins(lake).has(principal));
    return sortedSet([...granting, ...administered].map((lake) => lake.account));
  }

  private listed(lake: Lake, field: 'admins' | 'readOnlyAdmins'): Map<string, Origin> {
    const { settings } = this.index.accountStatements(lake);
    return new Map(
      settings.flatMap(({ statement, origin }) => (statement[field] ?? []).map((admin) => [admin, origin])),
    );
  }
}

/** `Stack/LogicalId` for a principal whose ARN is not known before deploy. */
export function logicalName(principal: string): string | undefined {
  return principal[0] === '$' ? /^\$\{([^}]*?)(?:\.Arn)?\}$/.exec(principal)?.[1] : undefined;
}

function shortestName(principal: string, identity: Identity | undefined): string {
  const logical = logicalName(principal);
  if (logical !== undefined) {
    return identity?.names.reduce((best, name) => (name.length < best.length ? name : best), logical) ?? logical;
  }
  const isNamed = principal.includes(':iam::') && !principal.includes(':saml-provider/');
  return isNamed ? lastSegment(principal) : principal;
}

function qualifiedName(principal: string, identity: Identity | undefined): string {
  const logical = logicalName(principal);
  if (logical !== undefined) return identity?.names.find((name) => name.includes('/')) ?? logical;
  const account = parsePrincipal(principal)?.account;
  return account === undefined ? principal : `${shortestName(principal, identity)} (${account})`;
}

export function whoKey({ principal, condition }: Who): string {
  return condition === undefined ? principal : `${principal}\0${condition}`;
}
