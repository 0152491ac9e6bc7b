import { opensToIam } from './native';
import type { TemplateResource } from './resource';
import { fold } from '../../../model/names';
import { toS3Arn } from '../../../model/s3';
import type { TableSchema } from '../../../model/schema';
import type { DatabaseRef } from '../../../model/targets';
import { S3_TABLES_CATALOG } from '../../../model/targets';
import { GlueTableReader, readSchema } from '../../../model/targets/glue-table';
import { isTrue } from '../../../model/text';
import type { Catalog, Database, LinkTarget, Table, Workgroup } from '../../lake-set';
import { lazyFields } from '../common/lazy';
import { asText } from '../common/values';

export const DATABASE_READERS: ReadonlyMap<string, (resource: TemplateResource) => Database> = new Map([
  ['AWS::Glue::Database', readGlueDatabase],
  ['AWS::S3Tables::Namespace', (resource) => ({ ...namespaceOf(resource), origin: resource.origin })],
]);

export const TABLE_READERS: ReadonlyMap<string, (resource: TemplateResource) => Table> = new Map([
  ['AWS::Glue::Table', readGlueTable],
  ['AWS::S3Tables::Table', readS3Table],
]);

export function readCatalog(resource: TemplateResource): Catalog {
  const opensNewTables = opensToIam(resource.get('CreateTableDefaultPermissions'));
  return { catalog: resource.attribute('CatalogId'), origin: resource.origin, opensNewTables };
}

/** Undefined for a workgroup that leaves it to each query where its results go. */
export function readWorkgroup(resource: TemplateResource): Workgroup | undefined {
  const output = resource.optionalText('WorkGroupConfiguration', 'ResultConfiguration', 'OutputLocation');
  const isManaged = isTrue(resource.get('WorkGroupConfiguration', 'ManagedQueryResultsConfiguration', 'Enabled'));
  if (output === undefined && !isManaged) return undefined;
  const { partition, region, account } = resource.stack;
  const name = resource.ref();
  const arn = `arn:${partition}:athena:${region}:${account}:workgroup/${name}`;
  return { name, arn, results: s3Arn(resource, output), origin: resource.origin };
}

function catalogOf(resource: TemplateResource): string {
  return resource.optionalText('CatalogId') ?? resource.account;
}

function s3Arn(resource: TemplateResource, uri: string | undefined): string | undefined {
  return uri && toS3Arn(uri, resource.stack.partition);
}

function linkTarget(resource: TemplateResource, ...path: string[]): LinkTarget<DatabaseRef> | undefined {
  if (resource.get(...path) === undefined) return undefined;
  const region = resource.optionalText(...path, 'Region');
  const catalog = resource.optionalText(...path, 'CatalogId') ?? catalogOf(resource);
  return { catalog, database: fold(resource.text(...path, 'DatabaseName')), ...(region && { region }) };
}

function readGlueDatabase(resource: TemplateResource): Database {
  return {
    catalog: catalogOf(resource),
    database: fold(resource.ref()),
    origin: resource.origin,
    location: s3Arn(resource, resource.optionalText('DatabaseInput', 'LocationUri')),
    link: linkTarget(resource, 'DatabaseInput', 'TargetDatabase'),
    opensNewTables: opensToIam(resource.get('DatabaseInput', 'CreateTableDefaultPermissions')),
  };
}

/** Most questions are about a few tables, and columns are most of a template. */
const withSchema = lazyFields<Pick<Table, 'schema'>>('schema');

function readGlueTable(resource: TemplateResource): Table {
  const target = linkTarget(resource, 'TableInput', 'TargetTable');
  const reader = readerOf(resource);
  const table: DeclaredTable = {
    catalog: catalogOf(resource),
    database: fold(resource.text('DatabaseName')),
    table: fold(resource.ref()),
    origin: resource.origin,
    location: s3Arn(resource, reader.location),
    link: target && { ...target, table: fold(resource.text('TableInput', 'TargetTable', 'Name')) },
    view: reader.view,
  };
  if (table.view === 'catalog') Object.assign(table, { viewOf: reader.viewOf });
  // Not enumerable: a copy of the table may get other columns.
  Object.defineProperty(table, RESOURCE, { value: resource });
  return withSchema(table, schemaOf);
}

const RESOURCE = Symbol('resource');

interface DeclaredTable extends Table {
  readonly [RESOURCE]?: TemplateResource;
}

function readerOf(resource: TemplateResource): GlueTableReader {
  return new GlueTableReader((...path) => resource.get(...path), asText);
}

function schemaOf(table: DeclaredTable): Pick<Table, 'schema'> {
  const resource = table[RESOURCE]!;
  const read = (): TableSchema | undefined => readerOf(resource).schema;
  return { schema: resource.guard(['TableInput'], read, () => undefined) };
}

/** Whether two tables take their columns from the very same JSON. That costs far less than reading the columns. */
export function shareSchema(a: DeclaredTable, b: DeclaredTable): boolean {
  const resources = [a[RESOURCE], b[RESOURCE]];
  const [first, second] = resources.map((resource) => resource && readerOf(resource).schemaInput);
  return first !== undefined && second !== undefined && first.every((input, i) => input === second[i]);
}

/** A table bucket is a catalog below `s3tablescatalog`, and its namespaces are databases. */
function namespaceOf(resource: TemplateResource): DatabaseRef {
  const arn = resource.text('TableBucketARN');
  const [, account, bucket] = /:(\d{12}|\$\{[^}]*\}):bucket\/(.+)$/.exec(arn) ?? [];
  return {
    catalog: `${account ?? resource.account}:${S3_TABLES_CATALOG}/${bucket ?? arn}`,
    database: fold(resource.text('Namespace')),
  };
}

function readS3Table(resource: TemplateResource): Table {
  const schema = readSchema(resource.get('IcebergMetadata', 'IcebergSchema', 'SchemaFieldList'), [], asText);
  return { ...namespaceOf(resource), table: fold(resource.text('TableName')), origin: resource.origin, schema };
}
