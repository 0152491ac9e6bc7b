import { withRetry } from './explain';
import { MissingTables } from './missing-tables';
import { checkRestrictionsWork, restrictedTables } from './open-tables';
import { changeOf, claimsInForce, plan } from './planner';
import { OutOfTime } from './time-budget';
import type { TimeBudget } from './time-budget';
import { Refusal } from '../../aws/errors';
import { subjectOf } from '../../aws/ledger/format';
import type { Handover, LedgerEntry, Owner } from '../../aws/ledger/format';
import type { Session } from '../../aws/session';
import { groupBy, keyOf, sortedBy } from '../../model/collections';
import { claimsFor, hasExpired, ofKind, partKey, partsOf } from '../../model/statements';
import type { Statement } from '../../model/statements';
import { driverOf, DRIVERS } from '../kinds';
import { checkEnforceable } from '../kinds/enforcement';
import { listedInOtherForms } from '../kinds/grant';
import { bridgesOverRenames } from '../kinds/grant-plan';
import { PHASES } from '../kinds/kind';
import type { KindDriver, PlanContext, Step } from '../kinds/kind';
import { readRetagging } from '../kinds/retagging';
import { holdPolicyOf, RowOrder } from '../kinds/row-order';
import { ClaimEditor } from '../ledger/claim-editor';
import type { DesiredState } from '../ledger/claim-editor';
import { findHandovers, finishedRenames } from '../ledger/handover';
import type { Ledger } from '../ledger/ledger';

export interface Job {
  readonly session: Session;
  readonly ledger: Ledger;
  readonly owner: Owner;
  /** What the owner wants now, or `undo` to take back its current deployment. */
  readonly goal: DesiredState | 'undo';
  /** Whether the owner's claims are those of a deploy that succeeded, or it has none yet. */
  readonly settled: boolean;
  /** Whether CloudFormation is rolling the stack back. */
  readonly rollingBack?: boolean;
  /** When a deploy must be over. It then also stops early if its rollback would not fit in the hour. */
  readonly deadline?: number;
}

/** How long a listing of grants is taken to lag behind a write. */
const LISTING_LAG = 60_000;

const FIRST_LATE_PHASE = PHASES.indexOf('optIn');

/**
 * Plans one of a deploy's two rounds: call `claim`, `read`, `check` and `steps`, in that order. It only reads the
 * account, changes the ledger only in memory, and knows nothing of CloudFormation.
 *
 * The late round exists because an opt-in by tag covers the tables that match once the first round has tagged them.
 */
export class Round {
  private readonly editor: ClaimEditor;
  private readonly drivers: readonly KindDriver[];
  private readonly missing: MissingTables;

  constructor(
    private readonly job: Job,
    private readonly late: boolean,
    /** The time by which grants have expired. */
    private readonly now = job.session.aws.clock.now(),
    private readonly budget?: TimeBudget,
  ) {
    this.editor = new ClaimEditor(job.ledger, job.owner, now);
    this.drivers = DRIVERS.filter((driver) => (driver.late ?? false) === late);
    const { goal, owner, ledger } = job;
    const own = goal === 'undo' ? [owner.kept, owner.baseKept] : [goal.kept];
    const others = [...ledger.owners.values()].filter(({ id }) => id !== owner.id).map(({ kept }) => kept);
    const allowed = [...own, ...others].flatMap((kept) => kept?.mayBeMissing ?? []);
    this.missing = new MissingTables(job.session, ledger, this.editor, allowed);
  }

  async claim(): Promise<void> {
    await this.editClaims();
    const pending = this.pending().filter((entry) => (driverOfEntry(entry)?.late ?? false) === this.late);
    for (const entry of pending) entry.lacks = undefined;
    const subjects = pending.map((entry) => subjectOf(entry)!);
    await withRetry(this.job.session, 'read', subjects, async () => {
      await this.leaveMissingToKeeper(pending);
      if (!this.late) await this.missing.addLostProtections(this.pending());
    });
  }

  /** Settles those of the entries whose table may be missing and is, and says whether there were any. */
  async leaveMissingToKeeper(entries = this.pending()): Promise<boolean> {
    const left = await this.missing.leaveToKeeper(entries);
    if (this.job.goal !== 'undo') for (const entry of left) this.editor.markApplied(entry, this.now);
    return left.length > 0;
  }

  private async editClaims(): Promise<void> {
    const { session, goal, rollingBack = false } = this.job;
    // What an earlier request saw may be out of date.
    if (!this.late) for (const [, entry] of this.editor.pending()) entry.seen = undefined;
    if (goal === 'undo') {
      if (this.late) return;
      this.editor.undo(rollingBack);
      this.editor.endOverrides('by');
      if (!rollingBack) this.editor.endOverrides('until');
      return;
    }
    const declared = groupBy(
      goal.statements.filter((statement) => !hasExpired(statement, this.now)),
      driverOf,
    );
    const claims = groupBy(this.editor.claims(), driverOf);
    for (const driver of this.drivers) {
      const parts = claimsFor(declared.get(driver)?.flatMap(partsOf) ?? []);
      const old = claims.get(driver) ?? [];
      const held = this.held(goal, old);
      const expanded = await withRetry(session, 'apply', parts, async () => driver.expand?.(parts, session, held));
      this.editor.replaceClaims(old, expanded ?? parts, goal, this.handovers(old, parts, goal));
    }
    if (this.late) return;
    for (const entry of finishedRenames(this.job.ledger)) this.editor.endHandover(entry, goal);
    for (const override of goal.guard?.overrides ?? []) this.editor.override(override, goal.guard!.until);
    this.editor.endOverrides('until');
  }

  /** Reads what the account has for each pending entry, and what else the plan depends on. */
  async read(): Promise<PlanContext> {
    const { session } = this.job;
    const pending = this.pending();
    const byDriver = groupBy(pending, driverOfEntry);
    if (byDriver.has(undefined)) {
      throw new Refusal('A later release of cdk-lake-governance left work unfinished here. Deploy with that release.');
    }
    if (pending.some(isUnseen)) session.log(`Reading the account for ${pending.length} changes`);
    for (const driver of this.drivers) await this.observe(driver, byDriver.get(driver) ?? []);

    const context = this.context();
    if (this.late) return context;
    const assignments = ofKind(
      context.changes.map(({ subject }) => subject),
      'assignment',
    );
    const retagging = await withRetry(session, 'read', assignments, () => readRetagging(session, context));
    const bridges = bridgesOverRenames({ ...context, retagging }).filter((grant) => this.editor.addTransient(grant));
    const hasHolds = RowOrder.of(context).holds.length > 0 && this.editor.addTransient(holdPolicyOf(this.job.owner.id));
    return { ...(bridges.length > 0 || hasHolds ? this.context() : context), retagging, bridges };
  }

  /** The reasons to refuse the deploy. A rollback is never refused. */
  async check(context: PlanContext): Promise<Refusal[]> {
    const { session, goal } = this.job;
    if (goal === 'undo') return [];
    const refusals: Refusal[] = [];
    const run = async (about: Statement | undefined, check: () => Promise<void> | undefined): Promise<void> => {
      try {
        if (about) await withRetry(session, 'check', [about], async () => check());
      } catch (error) {
        if (!(error instanceof Refusal) || error instanceof OutOfTime) throw error;
        refusals.push(error);
      }
    };
    const byDriver = groupBy(context.changes, ({ subject }) => driverOf(subject));
    for (const driver of this.drivers) {
      const changes = byDriver.get(driver) ?? [];
      await run(changes[0]?.subject, () => driver.check?.(changes, context, session));
    }
    if (this.late) return refusals;

    // Enforcement is applied in the late round, but what depends on it is checked before anything changes.
    const held = new Set(this.held(goal, ofKind(this.editor.claims(), 'enforcement')).map(partKey));
    const enforcing = ofKind(goal.statements, 'enforcement').filter((statement) => !held.has(partKey(statement)));
    const mustExist = enforcing.filter(({ target }) => !this.missing.allows(target));
    await run(mustExist[0], () => checkEnforceable(session, mustExist));
    const { openTables = [] } = goal;
    const isNewList = goal.openTables !== undefined && keyOf(goal.openTables) !== keyOf(this.job.owner.openTables);
    const restricted = restrictedTables(context, openTables, isNewList && !this.job.rollingBack);
    await run(restricted[0]?.statement, () => checkRestrictionsWork(session, context, restricted, enforcing));
    return refusals;
  }

  steps(context: PlanContext): Step[] {
    return plan(context).filter(({ phase }) => PHASES.indexOf(phase) >= FIRST_LATE_PHASE === this.late);
  }

  /** Records that these parts, or all of this round, were not written. The result says whether the ledger changed. */
  markUnwritten(parts: readonly Statement[] | 'all'): boolean {
    const entries =
      parts === 'all'
        ? this.pending().filter((entry) => this.drivers.includes(driverOfEntry(entry)!))
        : parts.flatMap((part) => this.job.ledger.entries.get(partKey(part)) ?? []);
    return entries.filter((entry) => this.editor.markUnwritten(entry)).length > 0;
  }

  /** Of the owner's claims, those that count as applied. */
  private held(goal: DesiredState, claims: readonly Statement[]): readonly Statement[] {
    return this.job.settled && !goal.reassert ? claims : [];
  }

  private handovers(old: readonly Statement[], parts: readonly Statement[], goal: DesiredState): Map<string, Handover> {
    const declared = ofKind(parts, 'grant');
    const keys = new Set(declared.map(partKey));
    const withdrawn = ofKind(old, 'grant').filter((grant) => !keys.has(partKey(grant)));
    const elsewhere = withdrawn.length > 0 ? ofKind(claimsInForce(goal.elsewhere ?? [], this.now), 'grant') : [];
    return findHandovers(this.job.ledger, this.job.owner.id, withdrawn, declared, elsewhere.flatMap(partsOf));
  }

  private pending(): LedgerEntry[] {
    const entries = sortedBy(this.editor.pending(), ([key]) => key).map(([, entry]) => entry);
    return entries.filter((entry) => this.late || !driverOfEntry(entry)?.late);
  }

  private context(): PlanContext {
    const { session, ledger, goal, settled } = this.job;
    const claimed: Statement[] = [];
    const changedByHand = new Map<string, Statement | null>();
    const retained: Statement[] = [];
    ledger.entries.forEach((entry, key) => {
      const { claims, restoring, changedTo, found } = entry;
      if (restoring === undefined) claimed.push(...claimsInForce(Object.values(claims), this.now));
      else if (restoring) claimed.push(restoring);
      if (changedTo !== undefined) changedByHand.set(key, changedTo);
      if (found && this.isRetained(entry)) retained.push(found);
    });
    return {
      account: session.account,
      undoing: goal === 'undo',
      resuming: !settled,
      changes: this.pending().map((entry) => changeOf(entry, ledger.owners, this.now)),
      declared: goal === 'undo' ? [] : goal.statements,
      claimed,
      changedByHand,
      retained,
    };
  }

  /** A rollback keeps what was changed by hand, so a listing of grants that suggests such a change is checked twice. */
  private async observe(driver: KindDriver, entries: readonly LedgerEntry[]): Promise<void> {
    const { session, ledger } = this.job;
    const { clock } = session.aws;
    await this.probe(driver, entries);
    const doubtful = entries.filter(isUnseen).map((entry) => subjectOf(entry)!);
    if (doubtful.length === 0) return;
    const answers = [...ledger.owners.values()].flatMap(({ requests }) => requests.map((one) => one.answeredAt ?? 0));
    await clock.sleep(Math.max(0, Math.max(...answers) + LISTING_LAG - clock.now()));
    const grants = ofKind(doubtful, 'grant');
    const inOtherForms = await withRetry(session, 'read', doubtful, () => listedInOtherForms(session, grants));
    await this.probe(driver, entries, new Set(inOtherForms.map(partKey)));
  }

  /** Without `inOtherForms`, which only the second look has, what a listing shows as changed by hand is left unseen. */
  private async probe(
    driver: KindDriver,
    entries: readonly LedgerEntry[],
    inOtherForms?: ReadonlySet<string>,
  ): Promise<void> {
    const { session, goal } = this.job;
    const subjects = entries.filter(isUnseen).map((entry) => subjectOf(entry)!);
    if (subjects.length === 0) return;
    const isListed = subjects[0].kind === 'grant' || subjects[0].kind === 'enforcement';
    const report = (entry: LedgerEntry, actual?: Statement): void => {
      if (goal !== 'undo' && !goal.guard && this.editor.wasChangedByHand(entry, actual)) {
        if (isListed && !inOtherForms) return;
        if (actual || !inOtherForms?.has(partKey(subjectOf(entry)!))) this.editor.recordChangeByHand(entry, actual);
      }
      this.editor.recordActual(entry, actual);
      this.budget?.finishOne('reading');
    };
    this.budget?.expect('reading', subjects.length);
    // A second try reads only what the first did not get to.
    await withRetry(session, 'read', subjects, () => {
      const probes = entries.filter(isUnseen).map((entry) => ({
        part: subjectOf(entry)!,
        report: (actual?: Statement) => report(entry, actual),
      }));
      return driver.observe(probes, session);
    });
  }

  /** Whether nobody claims it, and a deploy that is under way, or its rollback, may still need what was found. */
  private isRetained({ claims, undo = {}, pending }: LedgerEntry): boolean {
    if (Object.keys(claims).length > 0) return false;
    const { owners } = this.job.ledger;
    return pending !== undefined || Object.keys(undo).some((id) => owners.get(id)?.deployment === undo[id].deployment);
  }
}

function driverOfEntry(entry: LedgerEntry): KindDriver | undefined {
  return driverOf(subjectOf(entry)!);
}

function isUnseen(entry: LedgerEntry): boolean {
  return entry.seen === undefined;
}
