import type { TableRef } from '.';
import { fold, hasPlaceholder } from '../names';
import type { Column, TableSchema } from '../schema';
import {
  digestOfQueries,
  readViewColumns,
  readViewRecord,
  VIEW_COLUMNS_PARAMETER,
  VIEW_RECORD_PARAMETER,
} from './view-record';
import type { ViewRecord } from './view-record';
import { isTrue } from '../text';

const ICEBERG = ['OpenTableFormatInput', 'IcebergInput', 'IcebergTableInput'];

/** Undefined for a value that is not known. It may throw for one that cannot be text. */
type AsText = (value: unknown, what: string) => string | undefined;

export interface ViewDialect {
  readonly dialect: string;
  readonly sql: string;
}

/** What a Data Catalog view selects from. */
export interface ViewSource {
  readonly tables: readonly TableRef[];
  /** Whether it also selects from a table whose ARN is known only at deploy. */
  readonly hasUnknownTables?: true;
  /** The SQL that each engine runs. Absent where `sql` is. */
  readonly queries?: readonly ViewDialect[];
  /** Of all its dialects. Absent if the source leaves it out, as Glue may for a view that it has validated. */
  readonly sql?: string;
  /** Of the SQL that a `LakeView` deploys, or last deployed. */
  readonly deployedDigest?: string;
  /** The role that it reads as. */
  readonly definer?: string;
  /** What it shows, where that is known. Without `sql`, what it showed when it was deployed. */
  readonly record?: ViewRecord;
}

/** Reads a Glue table in one way, whether it comes from a construct, a template or the API. */
export class GlueTableReader {
  /** For a table as `GetTable` returns it. */
  static ofApi(table: object): GlueTableReader {
    return new GlueTableReader((...path) => path.reduce((value, name) => Object(value)[name], { TableInput: table }));
  }

  /**
   * @param get gives the value at a path in the properties of an AWS::Glue::Table
   */
  constructor(
    private readonly get: (...path: string[]) => unknown,
    private readonly asText: AsText = stringOrUndefined,
  ) {}

  /** As a URL. */
  get location(): string | undefined {
    const location = this.get('TableInput', 'StorageDescriptor', 'Location') || this.get(...ICEBERG, 'Location');
    return location ? this.asText(location, 'Location') : undefined;
  }

  get isLink(): boolean {
    return this.get('TableInput', 'TargetTable') !== undefined;
  }

  /** `catalog`: a Data Catalog view, which runs as its definer. `athena`: an ordinary view. */
  get view(): 'catalog' | 'athena' | undefined {
    if (this.get('TableInput', 'ViewDefinition') || this.get('TableInput', 'IsMultiDialectView')) return 'catalog';
    const isView = this.get('TableInput', 'TableType') === 'VIRTUAL_VIEW';
    return isView || isTrue(this.get('TableInput', 'Parameters', 'presto_view')) ? 'athena' : undefined;
  }

  /** The columns and the partition keys, as they are written. */
  get schemaInput(): [columns: unknown, partitionKeys: unknown] {
    const columns = this.get('TableInput', 'StorageDescriptor', 'Columns') ?? this.get(...ICEBERG, 'Schema', 'Fields');
    const stated = columns ?? readViewColumns(this.get('TableInput', 'Parameters', VIEW_COLUMNS_PARAMETER));
    return [stated, this.get('TableInput', 'PartitionKeys')];
  }

  get viewOf(): ViewSource | undefined {
    const definition = Object(this.get('TableInput', 'ViewDefinition'));
    if (!Array.isArray(definition.SubObjects)) return undefined;
    const { record, deployedDigest } = readViewRecord(this.get('TableInput', 'Parameters', VIEW_RECORD_PARAMETER));
    const tables: TableRef[] = definition.SubObjects.flatMap((arn: unknown) => tableOfArn(String(arn)) ?? []);
    const source = {
      tables,
      hasUnknownTables: tables.length < definition.SubObjects.length || undefined,
      definer: stringOrUndefined(definition.Definer),
      deployedDigest,
    };
    const queries = [definition.Representations ?? []].flat().map(dialectOf);
    const texts = queries.map(({ sql }) => sql);
    if (texts.length === 0 || texts.includes('')) return { ...source, record };
    const isAsDeployed = deployedDigest === digestOfQueries(texts);
    return { ...source, queries, sql: texts.sort().join('\n'), record: isAsDeployed ? record : undefined };
  }

  /** Athena stores a view's SQL in JSON, as Base64, in a comment. */
  get athenaViewSql(): string | undefined {
    const text = stringOrUndefined(this.get('TableInput', 'ViewOriginalText'));
    const encoded = /^\/\* Presto View: ([\w+/=]+) \*\/$/.exec(text ?? '')?.[1];
    const quoted = /"originalSql"\s*:\s*"((?:[^"\\]|\\.)*)"/.exec(Buffer.from(encoded ?? '', 'base64').toString())?.[1];
    return quoted?.replace(/\\[nrt]/g, '\n').replaceAll('\\"', '"');
  }

  get schema(): TableSchema | undefined {
    return readSchema(...this.schemaInput, this.asText);
  }
}

/** An engine runs the expanded text. Athena and Redshift derive it from the original, but Spark's is taken as given. */
function dialectOf(representation: unknown): ViewDialect {
  const { Dialect, ViewOriginalText, ViewExpandedText } = Object(representation);
  const text = (Dialect === 'SPARK' && ViewExpandedText) || ViewOriginalText;
  return { dialect: stringOrUndefined(Dialect) ?? '', sql: stringOrUndefined(text) ?? '' };
}

/** The names of nested catalogs stand before that of the database. */
function tableOfArn(arn: string): TableRef | undefined {
  const [, account, path] = /:(\d{12}|\$\{[^}]*\}):table\/(.+)$/.exec(arn) ?? [];
  const names = path?.match(/(?:\$\{[^}]*\}|[^/])+/g) ?? [];
  if (names.length < 2) return undefined;
  const [database, table] = names.splice(-2).map((name) => fold(name));
  return { catalog: names.length > 0 ? `${account}:${names.join('/')}` : account, database, table };
}

function stringOrUndefined(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** Undefined unless every name is known. A table without columns gets them from a crawler, a registry or its writer. */
export function readSchema(columnList: unknown, keyList: unknown, asText: AsText): TableSchema | undefined {
  const readColumn = (column: any): Column => {
    // A placeholder may stand for a whole column or list.
    const written = typeof column === 'string' && hasPlaceholder(column) ? column : (column?.Name ?? column?.name);
    const name = fold(asText(written, 'the Name of a column') ?? '${}');
    const type = stringOrUndefined(column?.Type ?? column?.type);
    return type === undefined || hasPlaceholder(type) ? { name } : { name, type };
  };
  const readList = (list: unknown): Column[] => (Array.isArray(list) ? list : [list ?? []].flat()).map(readColumn);
  const columns = readList(columnList);
  const partitionKeys = readList(keyList);
  const isOpen = ({ name }: Column): boolean => hasPlaceholder(name);
  const isKnown = columns.length > 0 && !columns.some(isOpen) && !partitionKeys.some(isOpen);
  return isKnown ? { columns, partitionKeys } : undefined;
}
