import type { Ledger } from './ledger';
import { subjectOf } from '../../aws/ledger/format';
import type { Handover, Kept, LedgerEntry, Owner, StoredOverride, UndoRecord } from '../../aws/ledger/format';
import {
  afterWithdrawal,
  combineClaims,
  covers,
  hasExpired,
  partKey,
  stillFound,
  withoutTerms,
} from '../../model/statements';
import type { Statement } from '../../model/statements';
import { same } from '../kinds/kind';

/** What an owner asks for. */
export interface DesiredState {
  /** All of its statements, merged. */
  readonly statements: readonly Statement[];
  /** Whether to apply every statement again. */
  readonly reassert?: boolean;
  /** Whether the owner itself is being deleted. */
  readonly deleting?: boolean;
  /** Whether a native resource declares this part now, so that it stays when its claim goes. */
  readonly isTakenOver?: (part: Statement) => boolean;
  /** The tables that may be restricted although they are open to IAM. */
  readonly openTables?: readonly string[];
  /** What the keeper needs of them. */
  readonly kept?: Kept;
  /** The grants of the app's other stacks that may have come from this one. */
  readonly elsewhere?: readonly Statement[];
  /** Of a guard: what it overrides, and the owner whose deploy ends that. */
  readonly guard?: { readonly overrides: readonly Override[]; readonly until: string };
}

/** The form that a part is to have for now, whatever is claimed. Null is none. */
export interface Override {
  readonly part: Statement;
  readonly form: Statement | null;
}

/** Stands among an entry's pending owners while it is overridden, so that no read takes the override for a change. */
const OVERRIDDEN = 'override';

function isColumnTag(part: Statement | null | undefined): boolean {
  return part?.kind === 'assignment' && part.target.kind === 'column';
}

/**
 * Edits one owner's claims in the ledger, in memory. An entry goes through three stages:
 *
 * 1. `replaceClaims` or `undo` changes the claim, and marks the entry as pending.
 * 2. `recordActual` notes what the account has. The first such read is also kept as `found`.
 * 3. `settle` ends the pending state, once the plan has run.
 *
 * While an entry has claims, the account should have their sum. Without claims it should have `found`. So a withdrawal
 * works by setting `found` to what is to remain, and a rollback by putting the earlier claim and `found` back.
 */
export class ClaimEditor {
  /** @param now the time by which grants have expired */
  constructor(
    private readonly ledger: Ledger,
    private readonly owner: Owner,
    private readonly now = Infinity,
  ) {}

  claims(): Statement[] {
    const own: Statement[] = [];
    for (const { claims } of this.ledger.entries.values()) if (claims[this.owner.id]) own.push(claims[this.owner.id]);
    return own;
  }

  /** The entries that the account may not match yet, with their keys. */
  pending(): [string, LedgerEntry][] {
    const found: [string, LedgerEntry][] = [];
    this.ledger.entries.forEach((entry, key) => {
      if (entry.pending?.includes(this.owner.id)) found.push([key, entry]);
    });
    return found;
  }

  /** Withdraws those of the `old` claims that are not among the `parts`, and claims the `parts`. */
  replaceClaims(
    old: readonly Statement[],
    parts: readonly Statement[],
    desired: DesiredState,
    handovers?: ReadonlyMap<string, Handover>,
  ): void {
    const wanted = new Map(parts.map((part) => [partKey(part), part]));
    for (const claim of old) {
      const key = partKey(claim);
      if (wanted.has(key)) continue;
      const entry = this.ledger.entryFor(key, claim);
      const handover = handovers?.get(key);
      if (handover || entry.handover?.owner === this.owner.id) this.setHandover(entry, handover);
      if (!handover) this.withdraw(entry, claim, desired);
    }
    for (const [key, part] of wanted) this.claim(this.ledger.entryFor(key, part), part, desired);
  }

  /** Puts the owner's claims back as they were before its current deployment. */
  undo(rollingBack: boolean): void {
    const { id, deployment } = this.owner;
    for (const entry of this.ledger.entries.values()) {
      const record = entry.undo?.[id];
      const isUnwritten = entry.unread && this.isOnlyPendingOwner(entry);
      if (record?.deployment !== deployment) {
        // Only a reassert has touched it.
        if (isUnwritten) this.settle(entry);
        continue;
      }
      // A withdrawal that left the part in place wrote nothing either. A column may have been dropped meanwhile.
      const hasStayed =
        !entry.pending &&
        Object.keys(entry.claims).length === 0 &&
        record.actual === undefined &&
        record.claim !== null &&
        same(entry.found, record.claim) &&
        !isColumnTag(record.claim);
      const isSameGrant = record.actual === undefined && !record.handover && this.keepsGrant(entry, record.claim);
      delete entry.undo![id];
      if (record.found !== undefined) entry.found = record.found;
      this.setClaim(entry, record.claim ?? undefined);
      entry.restoring = record.actual;
      entry.appliedAt = record.before?.appliedAt;
      entry.changedTo = record.before?.changedTo;
      if (entry.handover?.owner === id) entry.handover = undefined;
      if (record.handover && this.ledger.owners.has(record.handover.owner)) {
        const { claim, ...handover } = record.handover;
        entry.handover = handover;
        entry.claims[handover.owner] ??= claim;
      }
      // A new table loses its tags here, and is deleted only in the clean-up. So is the guard, which ends this.
      if (record.override && rollingBack) this.setOverride(entry, record.override);
      // What was never read was never written.
      const isUntouched =
        (entry.found === undefined && !record.claim) || ((isUnwritten || hasStayed || isSameGrant) && !record.override);
      if (isUntouched || !subjectOf(entry)) this.settle(entry);
    }
  }

  /** Withdraws a claim that another stack has kept for this one. */
  endHandover(entry: LedgerEntry, desired: DesiredState): void {
    const owner = entry.handover?.owner;
    const claim = owner && entry.claims[owner];
    this.setHandover(entry, undefined);
    if (!claim || owner === this.owner.id) return;
    this.decideWhatRemains(entry, claim, desired, false);
    if (!entry.pending) entry.unread = true;
    delete entry.claims[owner];
    entry.released = [...(entry.released ?? []), claim];
    this.markPending(entry);
  }

  override({ part, form }: Override, until: string): void {
    const entry = this.ledger.entryFor(partKey(part), part);
    this.expectChangesByOthers(entry);
    if (!entry.pending) entry.unread = true;
    entry.released ??= [part];
    this.setOverride(entry, { by: this.owner.id, until, form });
  }

  /** Ends the overrides that the owner has set, or that wait for it. */
  endOverrides(role: 'by' | 'until'): void {
    for (const entry of this.ledger.entries.values()) {
      if (entry.override?.[role] !== this.owner.id) continue;
      if (role === 'until') this.undoRecordOf(entry).override = entry.override;
      this.setOverride(entry, undefined);
    }
  }

  /** Records a part that the plan makes and removes again, so that a later request removes it if this one cannot. */
  addTransient(part: Statement): boolean {
    const entry = this.ledger.entryFor(partKey(part), part);
    if (Object.keys(entry.claims).length > 0 || entry.found) return false;
    if (entry.pending) return entry.pending.includes(this.owner.id);
    this.setClaim(entry, undefined);
    entry.released = [part];
    entry.found = entry.seen = null;
    return true;
  }

  /**
   * Whether the first read of a deploy shows that someone has changed by hand what was claimed before it.
   *
   * A column's tag that is edited does not count. The deploy may have dropped the column, which its rollback brings back.
   */
  wasChangedByHand(entry: LedgerEntry, actual: Statement | undefined): boolean {
    if (!entry.unread || entry.found === undefined) return false;
    const { id, deployment } = this.owner;
    const record = entry.undo?.[id];
    const own = record?.deployment === deployment ? record.claim : entry.claims[id];
    if (isColumnTag(own) && !actual && !same(own, entry.claims[id])) return false;
    const earlier = Object.values({ ...entry.claims, [id]: own }).flatMap((claim) => claim ?? []);
    return earlier.some((claim) =>
      actual?.kind === 'grant' ? !covers<Statement>([actual], claim) : !same(actual, claim),
    );
  }

  /** Makes a rollback put this back, and not what was claimed. */
  recordChangeByHand(entry: LedgerEntry, actual: Statement | undefined): void {
    this.undoRecordOf(entry).actual = actual ?? null;
  }

  /** Records that the deploy has stopped without writing the entry's part. Not if another owner may have. */
  markUnwritten(entry: LedgerEntry): boolean {
    if (!this.isOnlyPendingOwner(entry)) return false;
    entry.unread = true;
    this.ledger.touch(entry);
    return true;
  }

  recordActual(entry: LedgerEntry, actual: Statement | undefined): void {
    entry.seen = actual ?? null;
    if (entry.found === undefined) {
      entry.found = entry.seen;
    } else if (entry.unread) {
      // Whatever differs now was changed by someone else. What they have removed must never be put back.
      const claimed = [...Object.values(entry.claims), ...(entry.released ?? [])];
      const refresh = (found: Statement | null) => (actual && stillFound(found ?? undefined, actual, claimed)) ?? null;
      entry.found = refresh(entry.found);
      const record = entry.undo?.[this.owner.id];
      if (record?.found !== undefined) record.found = refresh(record.found);
    }
    entry.unread = undefined;
    this.ledger.touch(entry);
  }

  /** Records that the account matches the entry, as far as this owner is concerned. */
  settle(entry: LedgerEntry): void {
    entry.seen = entry.restoring = undefined;
    entry.pending = entry.pending?.filter((id) => id !== this.owner.id);
    if (!entry.pending?.length) {
      entry.pending = entry.unread = undefined;
      // A rollback brings the override back, and then nothing else may say which part it is.
      if (!entry.undo?.[this.owner.id]?.override) entry.released = undefined;
    }
    this.ledger.touch(entry);
  }

  /** Dates what a deploy has applied. A person's change to it has been overwritten. */
  markApplied(entry: LedgerEntry, time: number): void {
    entry.appliedAt = time;
    entry.changedTo = undefined;
    this.ledger.touch(entry);
  }

  /** Changes one claim, which is pending until it is settled. */
  setClaim(entry: LedgerEntry, part: Statement | undefined): void {
    const { id } = this.owner;
    const old = entry.claims[id];
    if (old && !same(old, part)) entry.released = [...(entry.released ?? []), old];
    if (part) entry.claims[id] = part;
    else delete entry.claims[id];
    this.markPending(entry);
  }

  private isOnlyPendingOwner({ pending }: LedgerEntry): boolean {
    return pending?.length === 1 && pending[0] === this.owner.id;
  }

  markPending(entry: LedgerEntry): void {
    entry.pending = [...new Set(entry.pending).add(this.owner.id)];
    entry.seen = entry.restoring = undefined;
    // Another owner's rollback must not take back what this one is about to apply.
    for (const [id, record] of Object.entries(entry.undo ?? {})) if (id !== this.owner.id) record.actual = undefined;
    this.ledger.touch(entry);
  }

  private setOverride(entry: LedgerEntry, override: StoredOverride | undefined): void {
    entry.override = override;
    entry.pending = [...(entry.pending ?? []).filter((id) => id !== OVERRIDDEN), ...(override ? [OVERRIDDEN] : [])];
    this.markPending(entry);
  }

  private setHandover(entry: LedgerEntry, handover: Handover | undefined): void {
    const record = this.undoRecordOf(entry);
    const old = entry.handover;
    if (old && entry.claims[old.owner]) record.handover ??= { ...old, claim: entry.claims[old.owner] };
    entry.handover = handover;
    this.ledger.touch(entry);
  }

  /** While nobody claimed it, anyone may have changed it. */
  private expectChangesByOthers(entry: LedgerEntry): void {
    if (Object.keys(entry.claims).length === 0 && !entry.pending) entry.found = undefined;
  }

  private claim(entry: LedgerEntry, part: Statement, desired: DesiredState): void {
    if (entry.handover) this.endHandover(entry, desired);
    entry.restoring = undefined;
    const old = entry.claims[this.owner.id];
    if (!same(old, part)) {
      this.expectChangesByOthers(entry);
      this.undoRecordOf(entry);
      if (old) this.decideWhatRemains(entry, old, desired, false);
    } else if (!desired.reassert) {
      return;
    }
    if (old && !desired.reassert && this.keepsGrant(entry, part)) {
      entry.claims[this.owner.id] = part;
      this.ledger.touch(entry);
      return;
    }
    if (!entry.pending) entry.unread = true;
    this.setClaim(entry, part);
  }

  private withdraw(entry: LedgerEntry, claim: Statement, desired: DesiredState): void {
    this.undoRecordOf(entry);
    const stays = this.decideWhatRemains(entry, claim, desired, desired.isTakenOver?.(claim) ?? false);
    if (stays || this.keepsGrant(entry, null)) {
      delete entry.claims[this.owner.id];
      this.settle(entry);
      return;
    }
    if (!entry.pending) entry.unread = true;
    this.setClaim(entry, undefined);
  }

  /**
   * Whether a settled grant is the same with this claim as the owner's: only its expiry or reason differs, or another
   * owner claims as much. Nothing is written then, which would undo a person's revoke or grant to a role made again.
   */
  private keepsGrant(entry: LedgerEntry, claim: Statement | null): boolean {
    if (entry.pending || subjectOf(entry)?.kind !== 'grant') return false;
    const before = Object.values(entry.claims);
    const after = Object.values({ ...entry.claims, [this.owner.id]: claim }).flatMap((one) => one ?? []);
    if (before.length === 0 || after.length === 0) return false;
    if ([...before, ...after].some((one) => hasExpired(one, this.now))) return false;
    const sumOf = (claims: Statement[]): Statement | undefined => combineClaims(claims.map(withoutTerms), undefined);
    return same(sumOf(before), sumOf(after));
  }

  /** Sets `found` to what should remain without this claim. The result says that the account needs no change. */
  private decideWhatRemains(
    entry: LedgerEntry,
    claim: Statement,
    desired: DesiredState,
    isTakenOver: boolean,
  ): boolean {
    if (entry.found === undefined) return true;
    const record = this.undoRecordOf(entry);
    if (record.found === undefined) record.found = entry.found;
    const { statements: declared, deleting } = desired;
    const remains = afterWithdrawal({ claim, found: entry.found ?? undefined, declared, deleting });
    if (remains === 'stays') entry.stayed = true;
    const stays = remains === 'stays' || isTakenOver;
    entry.found = stays ? claim : (remains ?? null);
    return stays;
  }

  /** The first call in a deployment records the claim that a rollback returns to. */
  private undoRecordOf(entry: LedgerEntry): UndoRecord {
    const { id, deployment } = this.owner;
    const records = (entry.undo ??= {});
    const { appliedAt, changedTo } = entry;
    const before = appliedAt === undefined && changedTo === undefined ? undefined : { appliedAt, changedTo };
    if (records[id]?.deployment !== deployment) records[id] = { deployment, claim: entry.claims[id] ?? null, before };
    return records[id];
  }
}
