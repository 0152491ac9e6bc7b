import { SNAPSHOT_VERSION } from './format';
import type { LakeSnapshot, LiveLake } from './format';
import { byKind, flag, ifHas, listOf, objectOf, oneOf, optional, text, texts } from './shape';
import type { Shape } from './shape';
import { normalize } from '../../model/merge';
import type { StatementKind } from '../../model/statements';
import { InputError } from '../input-error';

const DATABASE = { catalog: text, database: text };
const TABLE = { ...DATABASE, table: text };
const SELECTION = ifHas('include', objectOf({ include: texts }), objectOf({ exclude: texts }));
const EXPRESSION = listOf(objectOf({ key: text, values: texts }));
const POLICY = { catalog: text, resourceType: oneOf('DATABASE', 'TABLE') };

const TARGET = byKind({
  catalog: objectOf({ catalog: text }),
  database: objectOf(DATABASE),
  allTables: objectOf(DATABASE),
  table: objectOf(TABLE),
  column: objectOf({ ...TABLE, column: text }),
  columns: objectOf({ ...TABLE, columns: SELECTION }),
  filter: objectOf({ ...TABLE, name: text }),
  location: objectOf({ catalog: text, arn: text }),
  tag: objectOf({ catalog: text, key: text, values: texts }),
  expression: objectOf({ catalog: text, name: text }),
  tagPolicy: ifHas('name', objectOf({ ...POLICY, name: text }), objectOf({ ...POLICY, expression: EXPRESSION })),
});

const KINDS: Record<StatementKind, Shape> = {
  settings: objectOf({ admins: optional(texts), readOnlyAdmins: optional(texts), defaultPermissions: optional(oneOf('none', 'iamAllowedPrincipals')) }),
  location: objectOf({ arn: text, role: optional(text), flags: texts }),
  tag: objectOf({ key: text, values: texts }),
  assignment: objectOf({ target: TARGET, key: text, value: text }),
  presence: objectOf({ target: TARGET }),
  expression: objectOf({ name: text, expression: EXPRESSION }),
  filter: objectOf({ ...TABLE, name: text, rows: optional(text), columns: SELECTION }),
  grant: objectOf({ principal: text, target: TARGET, permissions: texts, grantable: texts, condition: optional(text) }),
  optIn: objectOf({ principal: text, target: TARGET, condition: optional(text) }),
  optOut: objectOf({ principal: text, target: optional(TARGET) }),
  enforcement: objectOf({ target: TARGET }),
  invitation: objectOf({ producer: text, databases: listOf(objectOf(DATABASE)) }),
  s3Tables: objectOf({ buckets: text, role: text, flags: texts }),
  datashare: objectOf({ datashare: text, consumer: text }),
  identityCenter: objectOf({ instance: text, applications: texts }),
  defaultDatabase: objectOf({}),
};

const STATEMENTS = listOf(byKind(KINDS));

const COLUMNS = listOf(objectOf({ name: text, type: optional(text) }));

const SNAPSHOT = objectOf({
  lakes: listOf(objectOf({
    account: text,
    region: text,
    gaps: listOf(objectOf({ part: text, reason: text })),
    statements: STATEMENTS,
    catalogs: listOf(objectOf({ catalog: text })),
    databases: listOf(objectOf({ ...DATABASE, location: optional(text), link: optional(objectOf(DATABASE)), opensNewTables: optional(flag) })),
    tables: listOf(objectOf({
      ...TABLE,
      location: optional(text),
      link: optional(objectOf(TABLE)),
      schema: optional(objectOf({ columns: COLUMNS, partitionKeys: COLUMNS })),
    })),
    identities: listOf(objectOf({ principal: text, tags: optional(listOf(objectOf({ key: text, value: text }))) })),
    resources: listOf(objectOf({ stack: text, logicalId: text, ref: text, arn: optional(text) })),
    claims: listOf(objectOf({ how: oneOf('managed', 'native', 'automation', 'left'), owner: text, statements: STATEMENTS })),
  })),
});

/** The lakes of a parsed file that says it is a snapshot. */
export function parseSnapshot(document: Record<string, unknown>, file: string): LiveLake[] {
  if (document.version !== SNAPSHOT_VERSION) {
    throw new InputError(`${file}: the snapshot has version ${JSON.stringify(document.version)}, and this release reads version ${SNAPSHOT_VERSION}. `
      + 'Upgrade cdk-lake-governance, or take the snapshot again with this release.');
  }
  const fault = SNAPSHOT(document);
  if (fault) throw new InputError(`${file}: ${fault.slice(1)}. Take the snapshot again with 'lakegov snapshot'.`);
  return (document.lakes as LakeSnapshot[]).map((lake) => ({
    ...lake,
    file,
    statements: lake.statements.map(normalize),
    claims: lake.claims.map((claim) => ({ ...claim, statements: claim.statements.map(normalize) })),
  }));
}
