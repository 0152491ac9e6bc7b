import { differs, same } from './kind';
import type { Change, GrantChange, Phase, PlanContext, Step } from './kind';
import { readBackSteps, revocationsOf } from './revocations';
import { RowOrder } from './row-order';
import { shareCheckSteps } from './share-checks';
import { grantBatch, revokeBatch } from '../../aws/batches';
import { chunks, distinctBy, groupBy, keyOf } from '../../model/collections';
import { cannotEdit, conflictsWith, coversForm } from '../../model/kinds/grant';
import { mustRegisterAgain } from '../../model/kinds/location';
import { LIMITS } from '../../model/limits';
import { once } from '../../model/memo';
import { PathIndex } from '../../model/path-index';
import { IAM_ALLOWED_PRINCIPALS, isExternal } from '../../model/principals';
import { mergeAll, normalize, ofKind, partKey, statementKey } from '../../model/statements';
import type { GrantStatement, LocationStatement, Statement } from '../../model/statements';
import { targetKey } from '../../model/targets';

/**
 * Orders a deploy's grants and revokes. As a rule it grants first and revokes after, so that a principal that moves
 * from one grant to another has no gap. The other phases are the exceptions:
 *
 * - `revokeFirst`: the deploy changes what a withdrawn grant reaches. A grant on level=low must be gone before another
 *   table is tagged level=low. So must a grant whose table may lose a row policy.
 * - `grantFirst`: it replaces a grant by tag, and the retagging only adds to what it reaches. When `internal` is renamed
 *   to `staff`, the grant on `staff` comes before the retagging, and the one on `internal` goes after it.
 * - `revokeConflicting`: Lake Formation cannot hold the old grant beside the new one, or edit one into the other. This
 *   is so for a changed column list, and for INSERT on a table that gives way to SELECT on some of its columns.
 * - `regrant`: revoking level=low|mid may also take `low` from the same principal's grant on level=low, so that grant
 *   is made again.
 * - `grantLast`: the grant needs something from the late round, such as its location's registration.
 */
export function planGrants(changes: readonly GrantChange[], context: PlanContext): Step[] {
  const concurrent = new ConcurrentChanges(context);
  const claimed = ofKind(context.claimed, 'grant');
  const granting = changes.filter(needsGrant);
  const revoking = changes.filter(needsRevoke);
  const newGrants = granting.flatMap(({ to }) => to ?? []);

  const conflicts = conflictsWith(newGrants);
  const replaced = once(() => familiesOf([...claimed, ...newGrants]));
  const revokes = groupBy(revoking, ({ subject, from, to }): Phase => {
    const canOutlastRetagging = !to && replaced().has(policyFamily(subject)) && !concurrent.retaggingOpens(subject);
    if (concurrent.changesRowsOf(subject)) return 'revokeFirst';
    if (concurrent.changesReachOf(subject) && !canOutlastRetagging) return 'revokeFirst';
    return to || conflicts(from ?? subject) || conflicts(subject) ? 'revokeConflicting' : 'revoke';
  });
  const revokedIn = (...phases: Phase[]): GrantStatement[] =>
    phases.flatMap((phase) => revokes.get(phase) ?? []).map(({ subject }) => subject);

  const held = asLeftByHand(claimed, changes, context);
  const grants = mergeAll([
    ...newGrants,
    ...held.filter((grant) => concurrent.mayDrop(grant)),
    ...overlapping(held, revokedIn('revokeFirst', 'revokeConflicting')),
  ]);
  // Those that had to be revoked come first, to keep their gap short.
  const interrupted = new Set(revokedIn('revokeConflicting').map(statementKey));
  const byGap = groupBy(grants, (grant) => interrupted.has(statementKey(grant)));
  const regrants = mergeAll(overlapping(held, revokedIn('revoke')));

  const unlisted = new Set(
    granting.filter((change) => differs(change) || needsRevoke(change)).map(({ subject }) => statementKey(subject)),
  );
  const isListed = (grant: GrantStatement): boolean => !unlisted.has(statementKey(grant));
  const withdrawn = familiesOf(revoking.map(({ subject }) => subject));
  const phaseOf = (grant: GrantStatement, usualPhase: Phase): Phase => {
    if (concurrent.comesLast(grant)) return 'grantLast';
    const isReplacement =
      usualPhase === 'grant' && withdrawn.has(policyFamily(grant)) && !concurrent.changesRowsOf(grant);
    return isReplacement && !concurrent.retaggingCloses(grant) ? 'grantFirst' : usualPhase;
  };
  const grantSteps = (usualPhase: Phase, all: readonly GrantStatement[]): Step[] =>
    [...groupBy(all, (grant) => phaseOf(grant, usualPhase))].flatMap(([phase, group]) =>
      chunks(group, LIMITS.batchEntries).map((batch): Step => ({
        phase,
        verb: 'apply',
        statement: batch[0],
        adds: batch,
        run: grantBatch(batch, context.undoing, isListed),
      })),
    );
  const revokeSteps = [...revokes].flatMap(([phase, group]) =>
    chunks(revocationsOf(group), LIMITS.batchEntries).map((batch): Step => ({
      phase,
      verb: 'remove',
      statement: batch[0].grant,
      run: revokeBatch(batch, context.undoing),
    })),
  );
  const shareChecks = [...groupBy(granting, ({ subject }) => concurrent.comesLast(subject))].flatMap(([last, group]) =>
    shareCheckSteps(last ? 'checkShares' : 'revokeConflicting', group, context),
  );

  return [
    ...revokeSteps,
    ...(context.undoing ? [] : shareChecks),
    ...grantSteps('grantFirst', mergeAll(context.bridges ?? [])),
    ...grantSteps('grant', [...(byGap.get(true) ?? []), ...(byGap.get(false) ?? [])]),
    ...grantSteps('regrant', regrants),
    ...readBackSteps(revoking),
  ];
}

/** A listing may lag, so what is claimed is granted even if it is listed. What was only found is left alone. */
function needsGrant(change: GrantChange): boolean {
  if (!change.to) return false;
  return differs(change) || change.claims.some((claim) => same(claim, change.to)) || needsRevoke(change);
}

export function needsRevoke({ from, to, released }: GrantChange): boolean {
  if (!to) return true;
  // A withdrawn form may be in force although the listing does not show it yet.
  const held = from ? [from, ...released.filter((form) => !coversForm(to, form))] : released;
  return held.some((form) => cannotEdit(form, to));
}

/** The claimed grants, less what a person has taken from those that the deploy does not apply anew. */
function asLeftByHand(
  claimed: readonly GrantStatement[],
  changes: readonly GrantChange[],
  { changedByHand }: PlanContext,
): readonly GrantStatement[] {
  if (!changedByHand?.size) return claimed;
  const applied = new Set(changes.map(({ subject }) => partKey(subject)));
  return claimed.flatMap((grant) => {
    const left = changedByHand.get(partKey(grant));
    if (left === undefined || applied.has(partKey(grant))) return grant;
    return left?.kind === 'grant' ? left : [];
  });
}

/** The claimed grants by tag that the service may keep in one record with a revoked one. */
function overlapping(claimed: readonly GrantStatement[], revoked: readonly GrantStatement[]): GrantStatement[] {
  const families = familiesOf(revoked);
  return families.size === 0 ? [] : claimed.filter((grant) => families.has(policyFamily(grant)));
}

function familiesOf(grants: readonly GrantStatement[]): Set<string | undefined> {
  return new Set(grants.flatMap((grant) => policyFamily(grant) ?? []));
}

/**
 * While `internal` is renamed to `staff`, a table can have both names at once. It then matches neither the old nor the
 * new grant if that needs all columns, or names a second renamed value. These grants accept both names meanwhile.
 */
export function bridgesOverRenames({ changes, retagging, account }: PlanContext): GrantStatement[] {
  const edits = (changes as GrantChange[]).filter(
    (change) => retagging && change.subject.kind === 'grant' && differs(change),
  );
  const byFamily = groupBy(edits, ({ subject }) => keyOf(policyFamily(subject), subject.permissions));
  const bridges: GrantStatement[] = [];
  for (const { subject, to } of edits) {
    if (!to || !('expression' in to.target) || isExternal(to.principal, account)) continue;
    for (const { from, to: kept } of byFamily.get(keyOf(policyFamily(subject), subject.permissions)) ?? []) {
      if (!from || kept || !('expression' in from.target)) continue;
      const old = from.target.expression;
      const renamedKeys = to.target.expression.filter((condition, i) => keyOf(condition) !== keyOf(old[i])).length;
      const writes = to.target.resourceType === 'TABLE' && !['SELECT', 'DESCRIBE'].includes(to.permissions[0]);
      const expression = writes || renamedKeys > 1 ? retagging?.spanningRename(old, to.target.expression) : undefined;
      if (expression) bridges.push(normalize({ ...to, grantable: [], target: { ...to.target, expression } }));
    }
  }
  return distinctBy(bridges, partKey);
}

/** The same for one principal's grants by tag on the same keys. */
export function policyFamily({ principal, target }: GrantStatement): string | undefined {
  if (!('expression' in target)) return undefined;
  const keys = target.expression.map(({ key }) => key);
  return keyOf(principal, target.catalog, target.resourceType, keys);
}

/** What the same deploy changes besides grants, as far as it moves a grant or a revoke to another phase. */
class ConcurrentChanges {
  private readonly retagging: boolean;
  private readonly editedFilters: Set<string>;
  private readonly registrations: Change<LocationStatement>[];
  private readonly registeredAgain: PathIndex<Change<LocationStatement>>;
  private readonly enforcing: boolean;

  constructor(private readonly context: PlanContext) {
    const changed = groupBy(context.changes.filter(differs), ({ subject }) => subject.kind);
    const edited = (kind: Statement['kind']): Statement[] =>
      changed.get(kind)?.flatMap(({ from, to }) => (from && to) ?? []) ?? [];
    this.retagging = changed.has('assignment') || edited('expression').length > 0;
    this.editedFilters = new Set(ofKind(edited('filter'), 'filter').map(targetKey));
    this.registrations = (changed.get('location') ?? []).filter(({ to }) => to) as Change<LocationStatement>[];
    const again = this.registrations.filter(({ from, to }) => mustRegisterAgain(from, to));
    this.registeredAgain = new PathIndex(again, ({ subject }) => subject.arn);
    this.enforcing = ofKind(context.declared, 'enforcement').length > 0;
  }

  changesReachOf({ target }: GrantStatement): boolean {
    return target.kind === 'tagPolicy' ? this.retagging : this.isEditedFilter(target);
  }

  changesRowsOf({ principal, target }: GrantStatement): boolean {
    return principal !== IAM_ALLOWED_PRINCIPALS && RowOrder.of(this.context).touches(target);
  }

  retaggingOpens({ target }: GrantStatement): boolean {
    return !('expression' in target) || (this.context.retagging?.opens(target.expression) ?? true);
  }

  retaggingCloses({ target }: GrantStatement): boolean {
    return !('expression' in target) || (this.context.retagging?.closes(target.expression) ?? true);
  }

  /** The service may drop a grant when its filter is edited, or its location is registered anew. */
  mayDrop({ target }: GrantStatement): boolean {
    if (target.kind !== 'location') return this.isEditedFilter(target);
    return this.registeredAgain.containing(target.arn).length > 0;
  }

  /**
   * A location is registered before it is granted, and a table is enforced or made hybrid before it is shared.
   * It is opened to IAM only when its opt-ins and its hybrid location are in place.
   */
  comesLast({ principal, target }: GrantStatement): boolean {
    if (principal === IAM_ALLOWED_PRINCIPALS) return true;
    if (target.kind === 'location') return this.registrations.length > 0;
    return (this.enforcing || this.registrations.length > 0) && isExternal(principal, this.context.account);
  }

  private isEditedFilter(target: GrantStatement['target']): boolean {
    return target.kind === 'filter' && this.editedFilters.has(targetKey(target));
  }
}
