import { describeCondition } from './conditions';
import type { PrincipalDirectory } from './directory';
import { isReason, unknownAbout } from './reach';
import { ALL_ROWS } from './rows';
import { grantsOn } from './securables';
import type { Securable } from './securables';
import { cappedBy, receivedBy, throughAccount, unlistedGrantees } from './shares';
import { isLive, isOwnAccount } from './statement-index';
import type { CatalogOwner } from './statement-index';
import type { Access, Reason, Who } from './types';
import { sortedSet } from '../../model/collections';
import { IAM_ALLOWED_PRINCIPALS } from '../../model/principals';
import type { Placed, Unknown } from '../lake-set';

export type Reasons = Pick<Access, 'via' | 'dormant' | 'unknown' | 'decidedBy' | 'optedIn' | 'rowPolicies'>;

const IMPLICIT = { grantable: [], withheld: [], columns: [], rows: ALL_ROWS };

/**
 * Gathers all that gives a principal something on a table or database, in this order:
 *
 * 1. The grants to it and to the groups that it is in, or may be in.
 * 2. What its account has received from the owner.
 * 3. The grants to IAMAllowedPrincipals, unless it is opted in. Where those open the resource, IAM decides, and the
 *    grants of steps 1 and 2 are dormant.
 * 4. Failing all these, an admin's implicit DESCRIBE.
 */
export function reasonsFor(who: Who, on: Securable, optedIn: boolean, directory: PrincipalDirectory): Reasons {
  const { principal } = who;
  const grantees = principal === IAM_ALLOWED_PRINCIPALS ? [] : directory.profileOf(principal).grantees;
  let via: Reason[] = [];
  const unknown: Unknown[] = [];
  const add = (effects: readonly (Reason | Unknown)[]): void => {
    for (const effect of effects) {
      if (isReason(effect)) via.push(effect);
      else unknown.push(effect);
    }
  };
  for (const grant of grantsOn(on, grantees)) add(throughGrant(who, on, grant, directory));
  add(throughAccount(principal, on, via, directory));
  add(throughUnlistedGroups(principal, on, directory));

  if (!optedIn && isAllowedByIam(principal, on.owner, directory)) {
    if (on.mayBeOpen) unknown.push(on.mayBeOpen);
    if (on.iamAccess === 'open') return { via: throughIam(on), dormant: via, unknown, decidedBy: 'iam', optedIn };
    add(throughIam(on));
  }
  if (via.length === 0) via = asAdmin(principal, on, directory);
  return { via, dormant: [], unknown, decidedBy: 'grants', optedIn };
}

/** Whether the owner's grants to IAMAllowedPrincipals take in a principal. */
export function isAllowedByIam(principal: string, owner: CatalogOwner, directory: PrincipalDirectory): boolean {
  if (principal === IAM_ALLOWED_PRINCIPALS) return true;
  const { isIam, accounts } = directory.profileOf(principal);
  return isIam && (accounts.length === 0 || accounts.some((account) => isOwnAccount(account, owner)));
}

function throughGrant(who: Who, on: Securable, grant: Placed, directory: PrincipalDirectory): (Reason | Unknown)[] {
  const { condition } = grant.statement;
  const applies = directory.meets(who, condition);
  if (applies === false) return [];
  const effect = on.reach(grant);
  if (effect === undefined) return [];
  if (!isReason(effect)) return [effect];
  if (applies === undefined) {
    return [unknownAbout(grant, `Whether ${who.principal} satisfies ${describeCondition(condition!)} is not known.`)];
  }
  if (grant.lake === on.owner.lake) return [effect];
  if (!on.owner.lake) {
    const why = `Account ${on.owner.account} is not among the sources. What it shares caps this grant.`;
    return [effect, unknownAbout(grant, why)];
  }
  return receivedBy(grant.lake, on).flatMap((share) => (isReason(share) ? (cappedBy(share, effect) ?? []) : share));
}

/** A user of SAML, QuickSight or Identity Center may be in any group of the same kind. */
function throughUnlistedGroups(principal: string, on: Securable, directory: PrincipalDirectory): Unknown[] {
  const { kind, isIam } = directory.profileOf(principal);
  if ((isIam && kind !== 'saml') || !principal.includes(':user/')) return [];
  const groups = unlistedGrantees(on.scopes).filter((group) => directory.profileOf(group).kind === kind);
  return grantsOn(on, sortedSet(groups))
    .filter((grant) => on.reach(grant))
    .map((grant) => unknownAbout(grant, `Whether ${principal} is in ${grant.statement.principal} is not known.`));
}

function throughIam(on: Securable): Reason[] {
  const grants = grantsOn(on, [IAM_ALLOWED_PRINCIPALS]);
  if (grants.length === 0 && on.iamAccess !== 'open') return [];
  // An enforcement revokes the grant that the account holds.
  const reasons = grants
    .filter((grant) => !(on.enforced && isLive(grant)))
    .map((grant) => on.reach(grant))
    .filter(isReason)
    .map((reason): Reason => ({ ...reason, kind: 'iam' }));
  const isOpenByDefault = on.iamAccess === 'open' && !reasons.some(({ grant }) => grant?.permissions.includes('ALL'));
  if (isOpenByDefault) reasons.push({ ...IMPLICIT, ...on.everything, kind: 'iam' });
  return reasons;
}

function asAdmin(principal: string, { owner: { lake } }: Securable, directory: PrincipalDirectory): Reason[] {
  const origin = lake && (directory.admins(lake).get(principal) ?? directory.readOnlyAdmins(lake).get(principal));
  return origin ? [{ ...IMPLICIT, kind: 'admin', origin, permissions: ['DESCRIBE'] }] : [];
}
