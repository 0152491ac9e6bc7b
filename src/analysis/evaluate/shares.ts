import { isUnlistedGroup } from './directory';
import type { PrincipalDirectory } from './directory';
import { isReason } from './reach';
import { ALL_ROWS, bothRows } from './rows';
import { grantsOn } from './securables';
import type { Securable } from './securables';
import { isOwnAccount } from './statement-index';
import type { CatalogOwner, GrantScope } from './statement-index';
import type { Reason } from './types';
import { sortedSet } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { isWholeAccount } from '../../model/principals';
import type { Lake, Unknown } from '../lake-set';

/*
 * Sharing takes two grants. The owner grants to an account or an organization, which gives that account's admins the
 * data. An admin there then grants it on, and that grant gives no more than the owner's allows.
 */

type Effects = (Reason | Unknown)[];

const unlistedGranteesOf = oncePer((scope: GrantScope) =>
  sortedSet(scope.grants.map(({ statement }) => statement.principal).filter(isUnlistedGroup)),
);

/** The organizations, OUs and groups of people that hold a grant in these scopes. */
export function unlistedGrantees(scopes: readonly GrantScope[]): string[] {
  return scopes.flatMap(unlistedGranteesOf);
}

export function organizationsIn(scopes: readonly GrantScope[]): string[] {
  return unlistedGrantees(scopes).filter(isWholeAccount);
}

const granteesOf = oncePer(
  ({ lake }: CatalogOwner) =>
    new Set(lake?.statements.flatMap(({ statement }) => (statement.kind === 'grant' ? statement.principal : []))),
);

/**
 * An account that uses the owner's data, though nothing is shared with it by its id, must be in an organization that it
 * is shared with.
 */
export function isAssumedInOrganization(lake: Lake, owner: CatalogOwner): boolean {
  return owner.recipients.has(lake) && !granteesOf(owner).has(lake.account);
}

/** What the owner's grants give another account, directly or as a member of an organization. */
export function receivedBy(lake: Lake, on: Securable): Effects {
  const organizations = organizationsIn(on.scopes);
  if (isAssumedInOrganization(lake, on.owner)) return ownersGrants(on, [lake.account, ...organizations]);
  const direct = ownersGrants(on, [lake.account]);
  if (!on.owner.recipients.has(lake)) return direct;
  const ifMember = beyond(direct, ownersGrants(on, organizations)).map((share) => ({
    reason: `Whether account ${lake.account} is in ${granteeOf(share)} is not known.`,
    origin: share.origin,
    principal: granteeOf(share),
  }));
  return [...direct, ...ifMember];
}

/** The lakes of other accounts that have received something of a table or database. */
export function recipientsOf(on: Securable, lakes: readonly Lake[]): Lake[] {
  return possibleRecipients(lakes)(on.owner).filter((lake) => receivedBy(lake, on).length > 0);
}

/** The other lakes that use an owner's data, or that it grants to. No other receives anything. */
const possibleRecipients = oncePer((lakes: readonly Lake[]) =>
  oncePer((owner: CatalogOwner) =>
    lakes
      .filter((lake) => lake !== owner.lake && lake.region === owner.region)
      .filter((lake) => owner.recipients.has(lake) || granteesOf(owner).has(lake.account)),
  ),
);

/** What a principal gets, beyond what it holds already, because its account has received a share. */
export function throughAccount(
  principal: string,
  on: Securable,
  held: readonly Reason[],
  directory: PrincipalDirectory,
): Effects {
  const { accounts, kind } = directory.profileOf(principal);
  const foreign = accounts.filter((account) => !isOwnAccount(account, on.owner));
  if (foreign.length === 0) return [];
  return foreign.flatMap((account): Effects => {
    const lake = directory.lakeOf(account, on.owner.region);
    if (lake && directory.admins(lake).has(principal)) {
      return receivedBy(lake, on).map((share) => (isReason(share) ? { ...share, kind: 'recipientAdmin' } : share));
    }
    if (lake && kind === 'account' && on.owner.recipients.has(lake)) {
      return receivedBy(lake, on).filter((share) => granteeOf(share) !== principal);
    }
    // The sources show what that account grants on, so its other principals have only those grants.
    if (lake && kind !== 'account') return [];
    const grantees = [account, ...organizationsIn(on.scopes)].filter((grantee) => grantee !== principal);
    return beyond(held, ownersGrants(on, grantees)).map((share) => ({
      reason: `What is shared with ${granteeOf(share)} may reach ${principal}: the sources do not say.`,
      origin: share.origin,
      principal,
    }));
  });
}

/** What a grant in a recipient account gives, within what one of the owner's grants lets that account pass on. */
export function cappedBy(share: Reason, local: Reason): Reason | undefined {
  const passable = (permission: string): boolean => share.grantable.includes(permission);
  const permissions = local.permissions.filter(passable);
  if (permissions.length === 0) return undefined;
  const shared = new Set(permissions.includes('SELECT') ? share.columns : []);
  return {
    ...local,
    permissions,
    grantable: local.grantable.filter(passable),
    columns: local.columns.filter((column) => shared.has(column)),
    rows: bothRows(share.rows, local.rows),
    share: { statement: share.grant!, origin: share.origin! },
  };
}

function ownersGrants(on: Securable, principals: readonly string[]): Effects {
  return grantsOn(on, [...new Set(principals)])
    .filter(({ lake }) => lake === on.owner.lake)
    .flatMap((grant) => on.reach(grant) ?? []);
}

function granteeOf(effect: Reason | Unknown): string | undefined {
  return isReason(effect) ? effect.grant?.principal : effect.principal;
}

/** The shares that give more than any one of the grants that are held. */
function beyond(held: Readonly<Effects>, shares: Effects): Effects {
  return shares.filter((share) => !isReason(share) || !held.filter(isReason).some((one) => includes(one, share)));
}

function includes(wide: Reason, narrow: Reason): boolean {
  const columns = new Set(wide.columns);
  return (
    (wide.rows === ALL_ROWS || wide.rows === narrow.rows) &&
    narrow.columns.every((column) => columns.has(column)) &&
    narrow.permissions.every((permission) => wide.permissions.includes(permission))
  );
}
