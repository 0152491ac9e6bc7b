import { DescribeChangeSetCommand, GetTemplateCommand, paginateListStackResources } from '@aws-sdk/client-cloudformation';
import { coverageOf } from './native-coverage';
import type { NativeResource } from './native-coverage';
import { describeStatement } from '../../model/describe';
import { shortList } from '../../model/near-miss';
import type { Statement } from '../../model/statements';
import { allOf } from '../service/aws';
import { Refusal, unless } from '../service/errors';
import type { Session } from '../service/session';

/** The AWS::LakeFormation::* resources of a stack that is being updated. */
export interface Natives {
  /** Those that its new template has. */
  readonly staying: readonly NativeResource[];
  /** Those that CloudFormation deletes in its clean-up, unless they are retained. */
  readonly leaving: readonly NativeResource[];
}

export async function readNatives({ aws }: Session, stackId: string): Promise<Natives> {
  const pages = paginateListStackResources({ client: aws.cloudFormation }, { StackName: stackId });
  const summaries = await allOf(pages, (page) => page.StackResourceSummaries);
  const existing = summaries.filter(({ ResourceType, PhysicalResourceId, ResourceStatus }) => ResourceType?.startsWith('AWS::LakeFormation::')
    && PhysicalResourceId && !['DELETE_COMPLETE', 'DELETE_SKIPPED'].includes(ResourceStatus!));
  if (existing.length === 0) return { staying: [], leaving: [] };

  const { TemplateBody } = await aws.cloudFormation.send(new GetTemplateCommand({ StackName: stackId, TemplateStage: 'Processed' }));
  const declared = new Map<string, { Properties?: { Permissions?: unknown } }>(Object.entries(JSON.parse(TemplateBody!).Resources));
  const natives = existing.map(({ LogicalResourceId, ResourceType, PhysicalResourceId }): NativeResource => ({
    logicalId: LogicalResourceId!,
    type: ResourceType!,
    physicalId: PhysicalResourceId!,
    permissions: declared.get(LogicalResourceId!)?.Properties?.Permissions,
  }));
  const staying = natives.filter(({ logicalId }) => declared.has(logicalId));
  return { staying, leaving: natives.filter(({ logicalId }) => !declared.has(logicalId)) };
}

/** Whether a native resource of the stack is known to declare this atom, so that it must not be removed under it. */
export function takenOverBy({ staying }: Natives, account: string): (atom: Statement) => boolean {
  const coverages = staying.map((native) => coverageOf(native, account)).filter(({ certain }) => certain);
  return (atom) => coverages.some(({ covers }) => covers(atom));
}

/**
 * Refuses a deploy whose clean-up would revoke or remove what the statements declare.
 * Without `statements`, every native resource is taken to be declared again.
 */
export async function checkCleanUp(session: Session, { leaving }: Natives, changeSetId?: string, statements?: readonly Statement[]): Promise<void> {
  const overlapping = leaving.flatMap((native) => {
    const statement = statements?.find(coverageOf(native, session.account).breaks);
    return statement || !statements ? { native, statement } : [];
  });
  if (overlapping.length === 0) return;
  const retained = await retainedBy(session, changeSetId);
  const doomed = overlapping.filter(({ native }) => !retained?.has(native.logicalId));
  if (doomed.length === 0) return;
  const { statement } = doomed[0];
  throw new Refusal(`Nothing was changed. This deploy removes ${shortList(doomed.map(({ native }) => native.logicalId))} from the stack, and `
    + `CloudFormation's clean-up would then undo what is still declared${statement ? `, such as ${describeStatement(statement)}` : ''}. `
    + 'First deploy those resources with DeletionPolicy Retain (RemovalPolicy.RETAIN), then make this change. '
    + (retained ? '' : 'Make it through a change set, as cdk deploy does by default: only that shows the provider what is retained. ')
    + 'If they are meant to go, remove them in a deploy that declares nothing in their place.');
}

/** The old template is out of reach during an update, but the change set says what happens to each resource that is removed. */
async function retainedBy({ aws }: Session, changeSetId: string | undefined): Promise<Set<string> | undefined> {
  if (!changeSetId) return undefined;
  const retained = new Set<string>();
  let NextToken: string | undefined;
  do {
    const page = await unless(aws.cloudFormation.send(new DescribeChangeSetCommand({ ChangeSetName: changeSetId, NextToken })), /^ChangeSetNotFound/);
    if (!page || page.ExecutionStatus === 'EXECUTE_COMPLETE') return undefined;
    for (const { ResourceChange: change } of page.Changes ?? []) {
      if (change?.Action === 'Remove' && change.PolicyAction === 'Retain') retained.add(change.LogicalResourceId!);
    }
    NextToken = page.NextToken;
  } while (NextToken);
  return retained;
}
