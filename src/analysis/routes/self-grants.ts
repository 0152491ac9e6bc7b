import { addsTo, allCells, isEmpty } from './cells';
import { filesOf } from './files';
import type { FileSteps } from './files';
import { allPermits, declaredAt, doubtOf, isCaller, permitOf } from './permits';
import { hasChosenTags, policyEditsOf } from './policy-edits';
import type { EditedIdentity } from './policy-edits';
import type { RoleChains } from './role-chains';
import { DEPLOY_ACTIONS, stackUpdateBy } from './stack-updates';
import type { Candidates, LastStep, Permit, RoleLink, SelfGrantKind, StepFinder, StepTo } from './types';
import { distinctBy, getOrCreate, sortedSet } from '../../model/collections';
import { oncePer } from '../../model/memo';
import { allInAccount } from '../../model/principals';
import { accountsOf, isOwnAccount } from '../evaluate/statement-index';
import type { CatalogOwner } from '../evaluate/statement-index';
import type { Evaluator, GovernedTable, Who } from '../evaluate/types';

const MAKE_ADMINS = { action: 'lakeformation:PutDataLakeSettings', resource: '*' };
const DIRECT_ACTIONS = [MAKE_ADMINS.action, ...DEPLOY_ACTIONS];

interface UsableEdit extends EditedIdentity {
  /** How the editor becomes that identity, where it is another role's. */
  readonly chain?: readonly RoleLink[];
}

/** Giving oneself access: by a right in Lake Formation, by making oneself an admin, or by editing IAM or a stack. */
export class SelfGrantSteps implements StepFinder {
  private readonly edited = new Map<string, UsableEdit[]>();
  private readonly stackSteps = new Map<string, LastStep[]>();
  private readonly adminSteps = new Map<string, LastStep[]>();

  private readonly byIam = oncePer((owner: CatalogOwner): Candidates => {
    const { iam } = this.evaluator;
    const identities = accountsOf(owner).flatMap((account) => this.evaluator.identitiesIn(account));
    return sortedSet(identities.map(({ principal }) => principal))
      .filter((principal) => iam.mayEverAny(principal, DIRECT_ACTIONS) || policyEditsOf(iam).mayEdit(principal))
      .filter((principal) => this.hasWayInIam(principal))
      .map((principal) => {
        const [step] = this.toAdmin(principal);
        return { principal, likeness: step ? String(doubtOf(step)) : principal };
      });
  });

  /** What users become by joining a group without members. The policies of any other group are some identity's. */
  private readonly afterJoining = oncePer((owner: CatalogOwner): UsableEdit[] => {
    const { iam } = this.evaluator;
    if (iam.groupArns().length === 0) return [];
    const withMembers = new Set(iam.identities().flatMap(({ groups = [] }) => groups));
    return this.byIam(owner)
      .filter(({ principal }) => !this.toAdmin(principal).some((step) => doubtOf(step) === 0))
      .flatMap(({ principal }) => this.editedBy(principal))
      .filter(({ identity }) => identity.groups?.some((group) => !withMembers.has(group)));
  });

  constructor(
    private readonly evaluator: Evaluator,
    private readonly files: FileSteps,
    private readonly chains: RoleChains,
  ) {}

  public candidates(table: GovernedTable): Candidates[] {
    return [this.byRight(table), this.byIam(this.evaluator.table(table).entry.database.owner)];
  }

  /** On which conditions a user gets at the files by joining each group without members. */
  public classOf(table: GovernedTable): unknown {
    const files = filesOf(table);
    if (!files) return [];
    const joined = this.afterJoining(this.evaluator.table(table).entry.database.owner);
    return joined.map(({ identity }) => this.files.reach(identity, files)?.conditions);
  }

  /** Those with a right in Lake Formation. */
  public byRight(table: GovernedTable): Candidates {
    return this.evaluator.selfGrants(table).map(({ principal, how }) => ({ principal, likeness: how }));
  }

  public steps(who: Who, table: GovernedTable): StepTo[] {
    const { principal } = who;
    const byRight = this.evaluator.selfGrants(table, principal);
    const steps = byRight.map(({ how, origin }) => selfGrant(how, declaredAt(origin)));
    if (isCaller(who) && !byRight.some(({ how }) => how === 'admin')) steps.push(...this.throughIam(principal, table));
    if (steps.length === 0) return isCaller(who) ? this.byRetagging(principal, table) : [];
    return steps.map((step) => ({ step, cells: allCells(table) }));
  }

  public holdersBehind(principal: string): string[] | undefined {
    const { evaluator } = this;
    const isAdmin = evaluator.lakeSet.lakes.some((lake) => evaluator.adminsOf(lake).has(principal));
    const hasRightOnTags = evaluator
      .grantsTo(principal)
      .some(({ statement: { target } }) => target.kind === 'tag' || target.kind === 'expression');
    return isAdmin || hasRightOnTags || this.hasWayInIam(principal) ? undefined : [];
  }

  /** How a principal can make itself an admin of its account's lakes: the surest way, or none. */
  public toAdmin(principal: string): LastStep[] {
    return getOrCreate(this.adminSteps, principal, () => {
      const { iam } = this.evaluator;
      if (!iam.identity(principal)) return [];
      const direct = iam.decide(principal, MAKE_ADMINS);
      const steps = direct.answer === 'no' ? [] : [selfGrant('settings', permitOf(direct))];
      if (direct.answer === 'yes') return steps;
      const afterEdit = this.afterEdit(principal, ({ identity }) => {
        const decision = iam.decide(identity, MAKE_ADMINS);
        return decision.answer === 'no' ? undefined : permitOf(decision);
      });
      return surest([...steps, ...afterEdit]);
    });
  }

  private hasWayInIam(principal: string): boolean {
    return [this.toAdmin(principal), this.editedBy(principal), this.byStack(principal)].some(
      ({ length }) => length > 0,
    );
  }

  private throughIam(principal: string, table: GovernedTable): LastStep[] {
    const { owner } = this.evaluator.table(table).entry.database;
    if (!this.evaluator.accountsOf(principal).some((account) => isOwnAccount(account, owner))) return [];
    const toAdmin = this.toAdmin(principal);
    const files = filesOf(table);
    if (toAdmin.some((step) => doubtOf(step) === 0)) return toAdmin;
    const toAnyTable = [...toAdmin, ...this.byStack(principal)];
    if (!files) return surest(toAnyTable);
    const afterEdit = this.afterEdit(principal, ({ identity }) => this.files.reach(identity, files));
    const asItIs = afterEdit.length > 0 ? this.files.reach(principal, files) : undefined;
    return surest([...toAnyTable, ...afterEdit.filter((step) => !asItIs || doubtOf(step) < doubtOf(asItIs))]);
  }

  private byStack(principal: string): LastStep[] {
    return getOrCreate(this.stackSteps, principal, () => {
      const { iam } = this.evaluator;
      const direct = stackUpdateBy(iam, principal);
      if (direct) return [selfGrant('stack', direct)];
      return surest(this.afterEdit(principal, ({ identity }) => stackUpdateBy(iam, identity)));
    });
  }

  /**
   * Whoever sets its own IAM tags, or those of a role that it can become, can meet the condition of a grant to its
   * account's principals, and choose the rows that a row policy gives.
   */
  private byRetagging(principal: string, table: GovernedTable): StepTo[] {
    const edits = this.editedBy(principal).filter(({ identity }) => hasChosenTags(identity));
    if (edits.length === 0) return [];
    const { evaluator } = this;
    const stepOf = ({ decision, chain = [] }: UsableEdit): LastStep =>
      selfGrant('ownTags', allPermits(permitOf(decision), ...chain));
    const everyone = allInAccount(evaluator.accountOf(principal) ?? '');
    const byCondition = evaluator
      .accessTo(table)
      .filter((access) => access.principal === everyone && access.condition !== undefined && !isEmpty(access))
      .map((access) => ({ step: stepOf(edits[0]), cells: evaluator.accessWithAnyTags(access, table) ?? access }));
    const byRowPolicy = distinctBy(edits, ({ identity }) => identity.principal).flatMap((edit) => {
      const role = { principal: edit.identity.principal };
      const cells = evaluator.accessWithAnyTags(role, table);
      return cells && addsTo([evaluator.access(role, table)], cells) ? { step: stepOf(edit), cells } : [];
    });
    return [...byCondition, ...byRowPolicy];
  }

  private afterEdit(principal: string, permitFor: (edited: EditedIdentity) => Permit | undefined): LastStep[] {
    return this.editedBy(principal).flatMap((edited) => {
      const then = permitFor(edited);
      if (!then) return [];
      // The policy that would allow the rest is not written yet, so it has no place.
      const permit = allPermits(permitOf(edited.decision), ...(edited.chain ?? []), { ...then, origins: [] });
      return selfGrant('identityPolicy', permit);
    });
  }

  private editedBy(principal: string): UsableEdit[] {
    return getOrCreate(this.edited, principal, () => {
      const edits = policyEditsOf(this.evaluator.iam);
      if (!edits.mayEdit(principal)) return [];
      const created = edits.created(principal);
      const found: UsableEdit[] = [...edits.ofItself(principal), ...created];
      // Who can have an identity without limits gains nothing by another.
      if (created.some(({ decision }) => decision.answer === 'yes')) return found;
      for (const [role, chain] of this.chains.rolesOf(principal)) {
        for (const edited of edits.of(role, principal)) found.push({ ...edited, chain });
      }
      return found;
    });
  }
}

function selfGrant(how: SelfGrantKind, permit: Permit): LastStep {
  return { ...permit, kind: 'selfGrant', how };
}

function surest(steps: LastStep[]): LastStep[] {
  return steps.sort((a, b) => doubtOf(a) - doubtOf(b)).slice(0, 1);
}
