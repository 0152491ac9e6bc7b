import type { Origin } from '../lake-set';
import type { Resource } from '../sources';
import { asList } from '../sources/common/values';

/**
 * The ids that a source acknowledges for something that a resource declares: in the resource's `cdk_nag` metadata or,
 * in a cloud assembly, on the declaring construct, the resource, or a construct above either.
 */
export function acknowledgedIn(resource: Resource, origin: Origin): string[] {
  const inTemplate = asList(resource.definition.Metadata?.cdk_nag?.rules_to_suppress).map((rule) => String(rule?.id));
  const paths = [origin.path, resource.origin.path].flatMap(
    (path) => path?.split('/').map((_, i, ids) => ids.slice(0, i + 1).join('/')) ?? [],
  );
  const acknowledged = resource.declaration?.acknowledged;
  return [...inTemplate, ...paths.flatMap((path) => acknowledged?.get(path) ?? [])];
}
