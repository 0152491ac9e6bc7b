import type { CloudFormationCustomResourceEvent as Event } from 'aws-lambda';
import { gapsIn } from './gaps';
import { RequestRun } from './request-run';
import type { LakePlan, StackPlan } from './types';
import type { ProgressOutput } from '../../aws/account/progress';
import type { Aws } from '../../aws/aws';
import { AccountCopy } from '../../aws/dry-run/account-copy';
import type { DeployedStack, LakeDeploy, ProviderResource, StackDeploy } from '../../aws/dry-run/account-copy';
import { deleteRemoved } from '../../aws/dry-run/clean-up';
import { deployedNatives } from '../../aws/dry-run/deploy-operations';
import { DryRunAws } from '../../aws/dry-run/dry-run-aws';
import { OwnResources } from '../../aws/dry-run/own-resources';
import { whyStackCannotDeploy } from '../../aws/dry-run/stack-faults';
import { stackNameOf } from '../../aws/ledger/format';
import type { Owner } from '../../aws/ledger/format';
import { keyOf } from '../../model/collections';
import { RESOURCE_TYPE } from '../../model/statements/properties';
import type { ProviderProperties } from '../../model/statements/properties';
import { ownerIdOf, wantedBy } from '../cloudformation/request';
import { Ledger } from '../ledger/ledger';
import { Lock } from '../ledger/lock';

export interface DryRunOptions {
  /** The time by which grants have expired. */
  readonly now: number;
  readonly progress: ProgressOutput;
  /** Reads what a snapshot does not hold, where there are credentials. */
  readonly real?: Aws;
}

/**
 * Plans the deploy of one account and Region. It plays CloudFormation: it makes the stacks' roles and tables in a copy
 * of the account, and gives the provider each request that the deploy will send. A failure does not stop it, so that
 * the plan has every reason.
 */
export async function dryRun(deploy: LakeDeploy, { now, progress, real }: DryRunOptions): Promise<LakePlan> {
  const copy = new AccountCopy(deploy, real);
  const run = new DryRun(copy, new DryRunAws(copy, now), progress);
  const stacks: StackPlan[] = [];
  for (const stack of deploy.deploys) {
    stacks.push(await run.deploy(stack));
    // What a clean-up deletes matters only to the stacks that follow.
    if (stack !== deploy.deploys.at(-1)) for (const one of stack.stacks) await deleteRemoved(copy, one);
  }
  const { account, region, gaps } = deploy.live;
  return {
    account,
    region,
    stacks,
    unread: [
      ...gaps.filter(({ part }) => !NO_BEARING.includes(part)).map(({ reason }) => reason),
      ...copy.refusedCalls,
    ],
    assumptions: [...gaps.filter(({ part }) => part === 'unmodelled').map(({ reason }) => reason), ...copy.assumptions],
    unknown: deploy.unknown,
  };
}

/** The parts of a snapshot that the provider never asks about. */
const NO_BEARING = ['unmodelled', 'policies', 'storage', 'workloads', 'stackPolicies'];

class DryRun {
  private ledger?: Ledger;
  private requestCount = 0;
  private readonly ownResources: OwnResources;

  constructor(
    private readonly copy: AccountCopy,
    private readonly aws: DryRunAws,
    private readonly progress: ProgressOutput,
  ) {
    this.ownResources = new OwnResources(copy);
  }

  async deploy(deploy: StackDeploy): Promise<StackPlan> {
    const { name, stacks, actions, executionRole } = deploy;
    const runs: RequestRun[] = [];
    const ownFailures = whyStackCannotDeploy(this.copy, deploy);
    for (const action of actions) {
      if (action.kind === 'creation') {
        ownFailures.push(...(await this.ownResources.apply(action, executionRole)));
        continue;
      }
      const event = await this.requestFor(action);
      if (event) runs.push(await this.send(event, action.stack));
    }
    for (const stack of stacks) {
      for (const owner of await this.ownersIn(stack)) {
        if (owner.logicalId in stack.definitions) continue;
        const event = this.event('Delete', owner.stackId, {
          logicalId: owner.logicalId,
          type: RESOURCE_TYPE,
          properties: {},
        });
        runs.push(await this.send(event, stack));
      }
    }
    const steps = runs.flatMap((run) => run.steps);
    return {
      stack: name,
      steps,
      adopted: runs.flatMap((run) => run.adopted),
      notes: [...new Set(runs.flatMap((run) => run.notes))],
      gaps: gapsIn(steps),
      failures: [...new Set([...ownFailures, ...runs.flatMap((run) => run.failures)])],
      calls: runs.reduce((sum, run) => sum + run.calls, 0),
      seconds: runs.reduce((sum, run) => sum + run.seconds, 0),
      nativeStatements: stacks.reduce((sum, stack) => sum + stack.natives.length, 0),
    };
  }

  /** Undefined for a resource that has not changed, which CloudFormation skips. */
  private async requestFor(resource: ProviderResource): Promise<Event | undefined> {
    const { stack, logicalId } = resource;
    const { account, region } = this.copy.deploy.live;
    const stackId =
      (await this.ownersIn(stack))[0]?.stackId ?? `arn:aws:cloudformation:${region}:${account}:stack/${stack.name}/new`;
    const owner = (await this.loadLedger()).owners.get(ownerIdOf({ StackId: stackId, LogicalResourceId: logicalId }));
    const event = this.event(owner ? 'Update' : 'Create', stackId, resource);
    const { OpenTables, Natives = [] } = resource.properties as Partial<ProviderProperties>;
    const isSame =
      owner?.state === 'done' &&
      owner.applied === wantedBy(event) &&
      keyOf(owner.openTables) === keyOf(OpenTables) &&
      deployedNatives(this.copy, stack.name).every((native) => Natives.includes(native.logicalId));
    return isSame ? undefined : event;
  }

  private event(
    RequestType: Event['RequestType'],
    StackId: string,
    { logicalId, type, properties }: Pick<ProviderResource, 'logicalId' | 'type' | 'properties'>,
  ): Event {
    const RequestId = `planned-${++this.requestCount}`;
    const resource = { LogicalResourceId: logicalId, ResourceType: type, ResourceProperties: properties };
    return { RequestType, RequestId, StackId, ...resource } as Event;
  }

  private async send(event: Event, stack: DeployedStack): Promise<RequestRun> {
    const showProgress = (text: string): void => this.progress.tick(`planning ${stack.name}: ${text}`);
    showProgress('reading');
    const run = new RequestRun(this.copy, this.aws, await this.loadLedger(), showProgress);
    this.copy.stack = stack;
    await run.serve(event, stack);
    // Each request starts from what the last one saved, as in a deploy.
    if (run.failures.length > 0 || !this.ledger?.isAsStored) this.ledger = undefined;
    return run;
  }

  private async ownersIn({ name }: DeployedStack): Promise<Owner[]> {
    const { owners } = await this.loadLedger();
    return [...owners.values()].filter(({ stackId }) => stackId.startsWith('arn:') && stackNameOf(stackId) === name);
  }

  private async loadLedger(): Promise<Ledger> {
    return (this.ledger ??= await Ledger.load(this.aws, 'ledger', new Lock(this.aws, 'ledger')));
  }
}
