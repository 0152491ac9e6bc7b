import { addToGroup } from './collections';
import { withoutTrailingSlash } from './names';

/** Finds things by how their S3 paths nest, without trying each against each. */
export class PathIndex<T> {
  private readonly atPath = new Map<string, T[]>();
  private readonly belowPath = new Map<string, T[]>();

  /** An item with an empty path is left out. */
  constructor(items: Iterable<T>, pathOf: (item: T) => string) {
    for (const item of items) {
      const [own, ...parents] = pathAndParents(pathOf(item));
      if (own === undefined) continue;
      addToGroup(this.atPath, own, item);
      for (const parent of parents) addToGroup(this.belowPath, parent, item);
    }
  }

  /** Those at this path or above it, the nearest first. */
  containing(path: string): T[] {
    return pathAndParents(path).flatMap((one) => this.atPath.get(one) ?? []);
  }

  /** Those at this path, above it or below it. */
  overlapping(path: string): T[] {
    return this.overlappingLists(path).flat();
  }

  /** The same in lists, each of which is one object for all the paths that it overlaps. */
  overlappingLists(path: string): (readonly T[])[] {
    if (this.atPath.size === 0) return [];
    const lists = pathAndParents(path).map((one) => this.atPath.get(one));
    return [...lists, this.belowPath.get(withoutTrailingSlash(path))].filter((list) => list !== undefined);
  }
}

function pathAndParents(path: string): string[] {
  const own = withoutTrailingSlash(path);
  const paths: string[] = [];
  for (let end = own.length; end > 0; end = own.lastIndexOf('/', end - 1)) paths.push(own.slice(0, end));
  return paths;
}
