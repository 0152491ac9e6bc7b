import type { TagWrite } from './retag-order';
import type { Session } from '../../aws/session';
import { keyOf } from '../../model/collections';
import type { GrantStatement, Statement } from '../../model/statements';
import type { TagConditions } from '../../model/targets';

/* A driver holds the calls for one kind of statement. What the kind means is in its description, in model/kinds. */

/** The order of a plan. The phases from `optIn` on are planned again once the tags are in place. */
export const PHASES = [
  'settings',
  'accept',
  'revokeFirst',
  'addValues',
  'define',
  'hold',
  'detachFirst',
  'grantFirst',
  'retag',
  'removePlaceholder',
  'redefine',
  'attach',
  'detach',
  'endHold',
  'revokeConflicting',
  'grant',
  'revoke',
  'regrant',
  'optIn',
  'closeDefaults',
  'enforce',
  'register',
  'checkShares',
  'grantLast',
  'optInLast',
  'optOut',
  'deregister',
  'reopen',
  'reopenDefaults',
  'undefine',
  'removeValues',
] as const;

export type Phase = (typeof PHASES)[number];

/** One call or a few. It must be safe to run again, also after it has partly or wholly succeeded. */
export interface Step {
  readonly phase: Phase;
  /** What a failure is reported as: "Could not apply the grant of…". */
  readonly verb: 'apply' | 'remove';
  readonly statement: Statement;
  /** The parts that it adds, if no step changes them that does not list them. While they wait, a rollback skips them. */
  readonly adds?: readonly Statement[];
  /** Whether it may run beside the other steps of its phase. */
  readonly concurrent?: boolean;
  /** Divides a phase: a step runs only beside those of its own wave. */
  readonly wave?: number;
  run(session: Session): Promise<void>;
}

/** A part whose claims changed, or that is asserted again. */
export interface Change<S extends Statement = Statement> {
  /** Any of its forms, to say which part it is. */
  readonly subject: S;
  /** What the account has. */
  readonly from?: S;
  /** What it should have. */
  readonly to?: S;
  readonly claims: readonly S[];
  /** Claims that are being withdrawn or replaced. */
  readonly released: readonly S[];
}

export type GrantChange = Change<GrantStatement>;

export interface PlanContext {
  readonly account: string;
  readonly undoing: boolean;
  /** Whether an earlier try at these changes may have stopped halfway. */
  readonly resuming?: boolean;
  /** Of every kind. */
  readonly changes: readonly Change[];
  /** The owner's statements. */
  readonly declared: readonly Statement[];
  /** The parts that any owner claims. */
  readonly claimed: readonly Statement[];
  /** What the keeper has seen in place of claimed parts, by `partKey`. Null is nothing. */
  readonly changedByHand?: ReadonlyMap<string, Statement | null>;
  /** The parts that stay although nobody claims them, as far as the ledger knows. */
  readonly retained: readonly Statement[];
  /** Absent when no assignment changes, and in the late round. */
  readonly retagging?: Retagging;
  /** Grants that are made before the retagging and revoked after it. */
  readonly bridges?: readonly GrantStatement[];
}

/** How a deploy changes the tags of databases, tables and columns. */
export interface Retagging {
  readonly waves: readonly (readonly TagWrite[])[];
  /** Whether some resource may come to match. */
  opens(conditions: TagConditions): boolean;
  /** Whether some resource may cease to match. */
  closes(conditions: TagConditions): boolean;
  /** If `to` is `from` with values renamed: the conditions that accept both names, and so match the same throughout. */
  spanningRename(from: TagConditions, to: TagConditions): TagConditions | undefined;
}

export interface Probe<S extends Statement> {
  readonly part: S;
  report(actual: S | undefined): void;
}

export interface KindDriver<S extends Statement = Statement> {
  /** Whether it is claimed and read only after the tags and grants are in place. */
  readonly late?: boolean;

  /** The parts to claim, where they are not the declared ones. `held` has those of the owner's last good deploy. */
  expand?(parts: readonly S[], session: Session, held: readonly S[]): S[] | Promise<S[]>;

  /** Reports what the account has for each part, as soon as it is known. */
  observe(probes: readonly Probe<S>[], session: Session): Promise<void>;

  /** Throws a `Refusal` before anything is changed. Not called for a rollback. */
  check?(changes: readonly Change<S>[], context: PlanContext, session: Session): Promise<void>;

  /** Pure: the same changes give the same steps, in the same order. */
  plan(changes: readonly Change<S>[], context: PlanContext): Step[];
}

/** For normalized statements. */
export function same(a: Statement | null | undefined, b: Statement | null | undefined): boolean {
  if (!a || !b) return !a && !b;
  return a === b || keyOf(a) === keyOf(b);
}

export function differs({ from, to }: Change): boolean {
  return !same(from, to);
}
