import { isDeepStrictEqual } from 'node:util';
import type { Source } from './source';
import type { Identity, LakeSet } from '../lake-set';
import type { TemplateResource } from './template/resource';
import type { ReadOptions } from './template/source';
import type { Stack } from './template/stack';
import type { TemplateSet } from './template/template-set';
import { keyOf } from '../../model/collections';
import { RESOURCE_TYPE } from '../../model/statements/properties';

/*
 * Most edits change only statements. Reading every policy of both sides to find that out would be most of a diff's
 * work, so this compares what the policies are read from. It may say no for IAM that is the same, but never the reverse.
 */

interface IamInputs {
  readonly deployment: TemplateSet;
  readonly options: ReadOptions;
  readonly others: readonly Source[];
}

/** By a lake's list of identities, so that a lake with an edited list has none. */
const inputs = new WeakMap<readonly Identity[], IamInputs>();

export function rememberIamInputs(
  { lakes }: LakeSet,
  deployment: TemplateSet,
  sources: readonly Source[],
  options: ReadOptions,
): void {
  const read = { deployment, options, others: sources.filter(({ kind }) => kind !== 'template') };
  for (const { identities } of lakes) inputs.set(identities, read);
}

export function haveSameIam(a: LakeSet, b: LakeSet): boolean {
  const [first, second] = [a, b].map(({ lakes }) => {
    const read = new Set(lakes.map(({ identities }) => inputs.get(identities)));
    const [only] = read;
    if (!only || read.size > 1) return undefined;
    // A role that the templates only attach a policy to goes by the ARN that a statement gives it.
    const principals = lakes.map(({ identities }) => identities.map(({ principal }) => principal));
    return {
      principals,
      others: only.others,
      options: only.options,
      stacks: only.deployment.stacks.map(apartFromStatements),
    };
  });
  return first !== undefined && isDeepStrictEqual(first, second);
}

function apartFromStatements(stack: Stack): unknown {
  const { name, account, region, source, template } = stack;
  const resources = stack
    .resources()
    .filter(({ type }) => type !== RESOURCE_TYPE && !type.startsWith('AWS::LakeFormation::'));
  return [
    [name, account, region, source.stackName, source.parameters, source.lakeStage?.name],
    { ...template, Resources: undefined },
    resources.map((resource) => [resource.logicalId, withoutColumns(resource), resource.declaration?.path]),
  ];
}

/** Columns are most of a template, and no policy can refer to them. */
function withoutColumns({ type, definition }: TemplateResource): unknown {
  const input = definition.Properties?.TableInput;
  if (type !== 'AWS::Glue::Table' || !input?.StorageDescriptor) return definition;
  const TableInput = { ...input, StorageDescriptor: undefined };
  return keyOf({ ...definition, Properties: { ...definition.Properties, TableInput } });
}
