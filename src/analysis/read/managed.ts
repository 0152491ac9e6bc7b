import type { Doubt } from './native';
import type { TemplateResource } from './resource';
import { field, isFields, TemplateFault } from './values';
import { readStatements } from '../../model/properties';
import type { StatementsAsset } from '../../model/properties';
import type { Statement, StatementKind } from '../../model/statements';
import type { Declared, Origin } from '../estate';

const REQUIRED_FIELDS: Readonly<Record<StatementKind, readonly string[]>> = {
  settings: [],
  location: ['arn', 'flags'],
  tag: ['key', 'values'],
  assignment: ['target', 'key', 'value'],
  presence: ['target'],
  expression: ['name', 'expression'],
  filter: ['database', 'table', 'name', 'columns'],
  grant: ['principal', 'target', 'permissions', 'grantable'],
  optIn: ['principal', 'target'],
  optOut: ['principal'],
  enforcement: ['target'],
  invitation: ['producer', 'databases'],
  s3Tables: ['buckets', 'role', 'flags'],
  datashare: ['datashare', 'consumer'],
  identityCenter: ['instance', 'applications'],
  defaultDatabase: [],
};

/** The statements of one of our provider's resources, not yet normalized, each with the construct that declared it. */
export function readManaged(resource: TemplateResource, doubt: Doubt): Declared[] {
  const Asset: StatementsAsset | undefined = resource.get('Asset');
  const assetFile = Asset && resource.stack.source.asset?.(resource.text('Asset', 'Key'));
  if (Asset && assetFile === undefined) {
    doubt(`its statements are in the asset ${Asset.Key}, which is not at hand: give the whole cloud assembly`);
    return [];
  }
  const properties = { Version: resource.text('Version'), Catalog: resource.text('Catalog'), Statements: resource.get('Statements'), Asset };
  let statements: Statement[];
  try {
    statements = readStatements(properties, assetFile);
  } catch (error) {
    throw new TemplateFault((error as Error).message);
  }

  const origins = statementOrigins(resource);
  const declared: Declared[] = [];
  statements.forEach((statement, position) => {
    const required: readonly string[] | undefined = field(REQUIRED_FIELDS, statement.kind);
    if (!required) return doubt(`statement ${position} is of kind '${statement.kind}', which this release does not know`);
    const missing = required.find((name) => !(name in statement));
    if (missing) throw new TemplateFault(`statement ${position} has no '${missing}'. Synthesize the stack again.`);
    declared.push({ statement, origin: origins.get(position) ?? resource.origin });
  });
  return declared;
}

/** By the statement's position. Of several constructs that declare one statement, the first stands for all. */
export function statementOrigins(resource: TemplateResource): Map<number, Origin> {
  const origins = new Map<number, Origin>();
  const paths = resource.declaration?.origins;
  for (const [path, positions] of isFields(paths) ? Object.entries(paths).reverse() : []) {
    const origin = { ...resource.origin, path };
    for (const position of positions) origins.set(Number(position), origin);
  }
  return origins;
}
