import type { Origin } from './estate';
import { resourceKey } from './origin';
import type { Resource, SourcedEstate } from './read';

/** Finds the template resource that an origin names. */
export function resourceFinder(estate: SourcedEstate): (origin: Origin) => Resource | undefined {
  let resources: Map<string, Resource> | undefined;
  return (origin) => (resources ??= new Map(estate.resources.map((resource) => [resourceKey(resource.origin), resource]))).get(resourceKey(origin));
}

/** The admin roles that the templates make for the provider. */
export function providerRoles({ parts }: SourcedEstate): string[] {
  return parts.templates.lakes.flatMap(({ providerRole }) => providerRole ?? []);
}
