import type { Access, GovernedTable, SelfGrant, Who } from '../evaluate/types';
import type { Origin, Unknown } from '../lake-set';

/** Something that policies or grants allow, or may. */
export interface Permit {
  /** Where it is declared. */
  readonly origins: readonly Origin[];
  /** What must hold too and the sources cannot settle, each to follow "if". Empty when it is certain. */
  readonly conditions: readonly string[];
  /** What could not be read and may decide it. With any, there is a condition too. */
  readonly unknown: readonly Unknown[];
}

/** How one principal comes to act as another. */
export interface RoleLink extends Permit {
  readonly from: string;
  readonly to: string;
  /** What it does, to stand before the role's name: `assume`, `run a Glue job as`. */
  readonly how: string;
}

export type SelfGrantKind =
  | SelfGrant['how']
  | 'settings'
  | 'identityPolicy'
  | 'ownTags'
  | 'bucketPolicy'
  | 'keyPolicy'
  | 'objectAcl'
  | 'accessGrant'
  | 'stack'
  | 'newTable';

/** What a principal, or the role that it has become, does to get at the cells. */
export type LastStep = Permit &
  (
    | {
        /** `grant` and `openTable` are on the table itself, the others on the table of `access`. */
        readonly kind: 'grant' | 'openTable' | 'otherTable' | 'view';
        readonly access: Access;
      }
    | { readonly kind: 'files' }
    | { readonly kind: 'accessGrant' }
    | {
        readonly kind: 'queryResults';
        readonly workgroup: string;
        /** Of the user whose results it reads. */
        readonly access: Access;
      }
    | { readonly kind: 'selfGrant'; readonly how: SelfGrantKind }
  );

/** Cells of a table, as `Access` gives them. Without `permissions`, they can only be read. */
export type Cells = Pick<Access, 'table' | 'columns' | 'newColumns'> & Partial<Pick<Access, 'permissions'>>;

/** A step, and what it reaches. */
export interface StepTo {
  readonly step: LastStep;
  readonly cells: Cells;
}

/** One way in which a principal gets at cells of a table, other than its own grants on that table. */
export interface Route extends Who, Cells, Permit {
  /** A route through a role that only writes the table has permissions, and no columns. */
  readonly permissions: readonly string[];
  /** The roles that it becomes on the way, in order. Empty when it acts as itself. */
  readonly chain: readonly RoleLink[];
  readonly step: LastStep;
}

/** Someone who may have a last step to a table. */
export interface Candidate extends Who {
  /** Candidates of one list with the same text reach the same cells, so becoming one is as good as another. */
  readonly likeness: string;
  /** It is listed only for those who can become it: an answer about the table has it, or its group, already. */
  readonly asRoleOnly?: boolean;
}

/** Tables that are judged alike get the very same list, so what is worked out about a list is worked out once. */
export type Candidates = readonly Candidate[];

/**
 * Finds the last steps of one kind. Tables of one class share their routes. So where `steps` turns on a table's name or
 * path, either the lists of `candidates` must differ too, or `Routes.classOf` must ask the finder.
 */
export interface StepFinder {
  /** Everyone for whom `steps` finds something, and perhaps others. */
  candidates(table: GovernedTable): readonly Candidates[];
  steps(who: Who, table: GovernedTable): StepTo[];
  /**
   * Those whose grants a principal's steps go through, on the tables that the sources define outside nested catalogs.
   * Undefined if it may have a step there that needs no grant on a table.
   */
  holdersBehind(principal: string): readonly string[] | undefined;
}
