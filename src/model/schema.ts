export interface Column {
  /** Folded. */
  readonly name: string;
  /** A Glue type, such as `string` or `struct<id:int>`. Absent when it is not known. */
  readonly type?: string;
}

export interface TableSchema {
  /** Without the partition keys. */
  readonly columns: readonly Column[];
  readonly partitionKeys: readonly Column[];
}

export function columnNames(schema: TableSchema): string[] {
  return [...schema.columns, ...schema.partitionKeys].map((column) => column.name);
}
