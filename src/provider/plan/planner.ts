import { Refusal } from '../../aws/errors';
import { isStack, stackNameOf, subjectOf } from '../../aws/ledger/format';
import type { LedgerEntry, Owner } from '../../aws/ledger/format';
import { groupBy } from '../../model/collections';
import {
  afterWithdrawal,
  claimInForce,
  combineClaims,
  describeStatement,
  hasExpired,
  withoutColumns,
  withoutTerms,
} from '../../model/statements';
import type { Statement } from '../../model/statements';
import { driverOf, DRIVERS } from '../kinds';
import { PHASES } from '../kinds/kind';
import type { Change, PlanContext, Step } from '../kinds/kind';

/**
 * The steps that make these changes, in order. Pure, so that a later invocation can make the same plan and go on where
 * this one stops.
 */
export function plan(context: PlanContext): Step[] {
  const byKind = groupBy(context.changes, ({ subject }) => driverOf(subject));
  const byPhase = groupBy(
    DRIVERS.flatMap((kind) => kind.plan(byKind.get(kind) ?? [], context)),
    ({ phase }) => phase,
  );
  return PHASES.flatMap((phase) => byPhase.get(phase) ?? []);
}

/** What an entry asks for at a time, in the forms that the account lists. Throws when its claims cannot all hold. */
export function changeOf(entry: LedgerEntry, owners: ReadonlyMap<string, Owner>, now: number): Change {
  // A claim that has expired counts as withdrawn, even while the ledger has it, as it may after a rollback.
  const expired = Object.values(entry.claims).filter((claim) => hasExpired(claim, now));
  const found = foundAfterExpiry(entry, now);
  const { lacks } = entry;
  const claims = decidingClaims(entry, owners, now).flatMap((claim) =>
    lacks ? (withoutColumns(claim, lacks) ?? []) : claim,
  );
  const released = [...(entry.released ?? []), ...expired].map(withoutTerms);
  const subject = withoutTerms(subjectOf(entry)!);
  const from = entry.seen ?? undefined;
  if (entry.override) return { subject, from, claims: [], released, to: entry.override.form ?? undefined };
  if (entry.restoring === null || (entry.restoring && expired.length === 0)) {
    return { subject, from, claims: [], released, to: entry.restoring ?? undefined };
  }
  const to = claims.length === 0 ? found : combineClaims(claims, found);
  if (!to && claims.length > 0) throw conflict(entry, owners);
  return { subject, from, claims, released, to };
}

/** What the account should have without claims, once those that have expired are withdrawn. */
export function foundAfterExpiry(entry: LedgerEntry, now: number): Statement | undefined {
  let found = entry.found ? withoutTerms(entry.found) : undefined;
  for (const claim of Object.values(entry.claims).filter((one) => hasExpired(one, now))) {
    const left = afterWithdrawal({ claim, found, declared: [] });
    if (left !== 'stays') found = left;
  }
  return found;
}

/** The claims that hold at a time, in the forms that the account lists. */
export function claimsInForce(claims: readonly Statement[], now: number): Statement[] {
  const inForce: Statement[] = [];
  for (const claim of claims) {
    const left = claimInForce(claim, now);
    if (left) inForce.push(withoutTerms(left));
  }
  return inForce;
}

function claimsOfStacks({ claims }: LedgerEntry, owners: ReadonlyMap<string, Owner>): [string, Statement][] {
  return Object.entries(claims).filter(([id]) => isStack(owners.get(id)));
}

/** An automation's claim counts only while no stack has one. */
function decidingClaims(entry: LedgerEntry, owners: ReadonlyMap<string, Owner>, now: number): Statement[] {
  const declared = claimsInForce(
    claimsOfStacks(entry, owners).map(([, claim]) => claim),
    now,
  );
  return declared.length > 0 ? declared : claimsInForce(Object.values(entry.claims), now);
}

function conflict(entry: LedgerEntry, owners: ReadonlyMap<string, Owner>): Refusal {
  const { found } = entry;
  const sides = claimsOfStacks(entry, owners).map(
    ([id, claim]) => `stack ${stackNameOf(owners.get(id)?.stackId ?? id)} declares ${describeStatement(claim)}`,
  );
  if (sides.length > 1) {
    return new Refusal(
      `Two stacks disagree: ${sides.join(', and ')}. Declare it in one stack only, or in the same way in both.`,
    );
  }
  return new Refusal(
    `The account has ${describeStatement(found!)}, and ${sides[0]}. Lake Formation cannot hold both, since only one has the grant option. ` +
      'Revoke the one in the account, or declare the same.',
  );
}
