import * as path from 'node:path';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { Ceiling } from './private/ceiling';
import { declareFileGrant } from './private/file-grants';
import { FileGrantees } from './private/grantees';
import type * as parse from './private/parse';
import type { ILakeResource } from '../core/lake-resource';
import { checkOptions } from '../core/private/options';

/** Properties of an `AccessFile`. */
export interface AccessFileProps {
  /** The YAML or JSON file. A relative path starts at the working directory, which `cdk` sets to that of `cdk.json`. */
  readonly path: string;

  /**
   * The most that the file may grant on: databases, tables and tag expressions. It can name only these tables, or those
   * of these databases, and can grant by tags only within one of these expressions.
   */
  readonly resources: ILakeResource[];

  /**
   * Grantees that the file can use by these names, such as a role whose name is generated.
   *
   * @default - the file names each role by its ARN
   */
  readonly principals?: Record<string, IGrantable>;
}

/**
 * The grants that a data owner keeps in a YAML or JSON file. Errors and `lakegov` name the file and the line.
 *
 * @example
 * declare const sales: lf.ILakeDatabase;
 * new lf.AccessFile(stack, 'SalesAccess', { path: 'access/sales.yaml', resources: [sales] });
 */
export class AccessFile extends Construct {
  public constructor(scope: Construct, id: string, props: AccessFileProps) {
    super(scope, id);
    checkOptions(this, props, { path: true, resources: true, principals: true });
    const ceiling = new Ceiling(this, props.resources ?? []);
    const { content, lineOf } = parseAccessFile(props.path);
    const lineAt = (...keys: (string | number)[]): Construct => this.constructFor(props.path, lineOf(...keys));

    const grantees = new FileGrantees(this, props.principals ?? {});
    for (const [name, members] of Object.entries(content.groups ?? {})) {
      const lines = members.map((member, i) => [member, lineAt('groups', name, i)] as const);
      grantees.addGroup(name, lineAt('groups', name), lines);
    }
    for (const [i, grant] of content.grants.entries()) {
      declareFileGrant(lineAt('grants', i), grant, grantees.all(lineAt('grants', i, 'to'), [grant.to].flat()), ceiling);
    }
  }

  /**
   * A construct whose path ends as `access/sales.yaml:12`. Whatever names the place of a declaration then names the
   * line. No logical id comes from it, so moving a line changes no template.
   */
  private constructFor(file: string, line: number): Construct {
    const relative = path.relative(process.cwd(), file);
    const ids = relative.startsWith('..') ? [path.basename(file)] : relative.split(path.sep);
    let scope: Construct = this;
    for (const id of [...ids.slice(0, -1), `${ids.at(-1)}:${line}`]) {
      scope = scope.node.tryFindChild(id) ?? new Construct(scope, id);
    }
    return scope;
  }
}

/** An app without an access file does not pay for loading the YAML parser. */
function parseAccessFile(file: string): parse.ParsedFile {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return (require('./private/parse') as typeof parse).parseAccessFile(file);
}
