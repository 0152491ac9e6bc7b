import { shareEqualParts } from './equal-parts';
import type { TemplateResource } from './resource';
import type { AddUnknown } from './unknowns';
import { checkPermissions } from './unknowns';
import { getOrCreate, keyOf } from '../../../model/collections';
import { oncePer } from '../../../model/memo';
import { PERMISSIONS } from '../../../model/permissions';
import { isKnownKind, normalize, STATEMENT } from '../../../model/statements';
import type { Statement } from '../../../model/statements';
import { readStatements } from '../../../model/statements/properties';
import type { StatementsAsset } from '../../../model/statements/properties';
import { faultIn } from '../../../model/validation';
import type { Declared, Origin } from '../../lake-set';
import { asList, isFields, TemplateFault } from '../common/values';

/** The two sides of a comparison share an asset that is the same, and so they share its statements. */
const statementsIn = oncePer((_: unknown[]) => new Map<string, Statement[]>());

/** The statements of one of our provider's resources, each with the construct that declared it. */
export function readManaged(resource: TemplateResource, addUnknown: AddUnknown): Declared[] {
  const Asset: StatementsAsset | undefined = resource.get('Asset');
  const assetFile = Asset && resource.stack.source.asset?.(resource.text('Asset', 'Key'));
  if (Asset && assetFile === undefined) {
    addUnknown(`its statements are in the asset ${Asset.Key}, which is not at hand: give the whole cloud assembly`);
    return [];
  }
  const properties = {
    Version: resource.text('Version'),
    Catalog: resource.text('Catalog'),
    Statements: resource.get('Statements'),
    Asset,
  };
  let statements: Statement[];
  try {
    // Nobody edits an asset, and it may hold tens of thousands.
    const read = (): Statement[] => readStatements(properties, assetFile, Asset ? normalize : checked);
    statements = Array.isArray(assetFile) ? getOrCreate(statementsIn(assetFile), keyOf(properties), read) : read();
  } catch (error) {
    throw new TemplateFault((error as Error).message);
  }

  if (Asset && resource.stack.source.isLarge) shareEqualParts(statements);

  const origins = statementOrigins(resource);
  const declared: Declared[] = [];
  statements.forEach((statement, position) => {
    if (statement.kind === 'grant') {
      if (!Asset && statement.permissions.some((name) => !PERMISSIONS.has(name))) {
        checkPermissions(statement, addUnknown);
      }
    } else if (!isKnownKind(statement.kind)) {
      return addUnknown(`statement ${position} is of kind '${statement.kind}', which this release does not know`);
    }
    declared.push({ statement, origin: origins[position] ?? resource.origin });
  });
  return declared;
}

function checked(statement: Statement): Statement {
  const fault = isKnownKind(statement.kind) && faultIn(statement, STATEMENT);
  if (fault) throw new Error(`in a statement of kind '${statement.kind}', ${fault}. Synthesize the stack again.`);
  return normalize(statement);
}

/** By the statement's position. Of several constructs that declare one statement, the first stands for all. */
export function statementOrigins(resource: TemplateResource): readonly (Origin | undefined)[] {
  const origins: Origin[] = [];
  const paths = resource.declaration?.origins;
  for (const [path, positions] of isFields(paths) ? Object.entries(paths).reverse() : []) {
    const origin = { ...resource.origin, path };
    for (const position of asList(positions)) origins[Number(position)] = origin;
  }
  return origins;
}
