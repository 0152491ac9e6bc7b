import type { ResourceConstruct } from './source';
import { OUTER_ACKNOWLEDGEMENTS_METADATA } from '../../../model/acknowledgements';
import { addToGroup, getOrCreate } from '../../../model/collections';
import { oncePer } from '../../../model/memo';
import { ORIGINS_METADATA } from '../../../model/statements/properties';
import { asList } from '../common/values';
import type { Fields } from '../common/values';

const LOGICAL_ID_METADATA = 'aws:cdk:logicalId';
const ACKNOWLEDGED_METADATA = ['aws:cdk:acknowledged-rules', OUTER_ACKNOWLEDGEMENTS_METADATA];
/** The resource of the nested stack `Parent/Inner` is `Parent/Inner.NestedStack/Inner.NestedStackResource`. */
const NESTED_STACK_RESOURCE = /\.NestedStack\/[^/]+\.NestedStackResource$/;

/** The little that the analysis needs of a stack's metadata, which is long. */
interface Constructs {
  /** Each resource's path by its logical id, for each nested stack and, under undefined, for the outermost. */
  readonly paths: Map<string | undefined, Map<string, string>>;
  readonly origins: Map<string, ResourceConstruct['origins']>;
  readonly acknowledged: Map<string, string[]>;
}

const readConstructs = oncePer((metadata: Fields): Constructs => {
  const constructs: Constructs = { paths: new Map(), origins: new Map(), acknowledged: new Map() };
  const rootedPaths = Object.keys(metadata);
  const nested = new Set(
    rootedPaths
      .filter((path) => NESTED_STACK_RESOURCE.test(path))
      .map((path) => path.slice(1).replace(NESTED_STACK_RESOURCE, '')),
  );
  for (const rooted of rootedPaths) {
    const path = rooted.slice(1);
    for (const entry of asList(metadata[rooted])) {
      if (entry?.type === LOGICAL_ID_METADATA) {
        getOrCreate(constructs.paths, innermost(path, nested), () => new Map()).set(entry.data, path);
      } else if (entry?.type === ORIGINS_METADATA) {
        constructs.origins.set(path, constructs.origins.get(path) ?? entry.data);
      } else if (ACKNOWLEDGED_METADATA.includes(entry?.type)) {
        for (const id of Object.keys(entry.data ?? {})) addToGroup(constructs.acknowledged, path, id);
      }
    }
  }
  return constructs;
});

/** Which construct declared each resource of a stack. */
export class ConstructIndex {
  /**
   * `metadata` maps construct paths to their entries, for a stack and all stacks nested in it, which may reuse its
   * logical ids.
   */
  public static fromMetadata(stackPath: string, metadata: Fields): ConstructIndex {
    const constructs = readConstructs(metadata);
    return new ConstructIndex(stackPath, constructs, constructs.paths.get(undefined));
  }

  private constructor(
    public readonly path: string,
    private readonly constructs: Constructs,
    private readonly paths?: ReadonlyMap<string, string>,
  ) {}

  public of(logicalId: string): ResourceConstruct | undefined {
    const path = this.paths?.get(logicalId);
    const { origins, acknowledged } = this.constructs;
    return path === undefined ? undefined : { path, origins: origins.get(path), acknowledged };
  }

  /** Those of the stack that a resource makes. */
  public nested(logicalId: string): ConstructIndex | undefined {
    const path = this.of(logicalId)?.path ?? '';
    if (!NESTED_STACK_RESOURCE.test(path)) return undefined;
    const stackPath = path.replace(NESTED_STACK_RESOURCE, '');
    return new ConstructIndex(stackPath, this.constructs, this.constructs.paths.get(stackPath));
  }
}

function innermost(path: string, stacks: ReadonlySet<string>): string | undefined {
  for (let end = path.lastIndexOf('/'); stacks.size > 0 && end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (stacks.has(path.slice(0, end))) return path.slice(0, end);
  }
  return undefined;
}
