import { getOrCreate, keyOf } from '../../model/collections';
import { isKnownKind, partKey, partsOf } from '../../model/statements';
import type { Statement, StatementKind, StatementOf } from '../../model/statements';
import { holderKey, targetKey } from '../../model/targets';
import { listedUnder } from '../permissions';

/** What one call does to one statement. `repeat` writes what is there already. */
export interface Effect {
  readonly verb: 'add' | 'change' | 'repeat' | 'remove';
  readonly statement: Statement;
}

/** The statements that an account holds, by their parts, filed as the service lists them. */
export class StatementStore {
  private readonly byKind = new Map<StatementKind, Map<string, Map<string, Statement>>>();

  constructor(statements: readonly Statement[]) {
    for (const statement of statements) if (isKnownKind(statement.kind)) this.put(statement);
  }

  all<K extends StatementKind>(kind: K): StatementOf<K>[] {
    const scopes = this.byKind.get(kind)?.values() ?? [];
    return [...scopes].flatMap((parts) => [...parts.values()] as StatementOf<K>[]);
  }

  /** The parts that have this scope: a grant's resource, an assignment's database or table, or a tag's key. */
  within<K extends StatementKind>(kind: K, scope: string): StatementOf<K>[] {
    return [...(this.byKind.get(kind)?.get(scope)?.values() ?? [])] as StatementOf<K>[];
  }

  /** The form in which a part is held. */
  get<S extends Statement>(part: S): S | undefined {
    return this.byKind.get(part.kind)?.get(scopeOf(part))?.get(partKey(part)) as S | undefined;
  }

  put(statement: Statement): Effect {
    const parts = partsOf(statement);
    const scopes = getOrCreate(this.byKind, statement.kind, () => new Map<string, Map<string, Statement>>());
    const held = parts.map((part) => {
      const scope = getOrCreate(scopes, scopeOf(part), () => new Map<string, Statement>());
      const earlier = scope.get(partKey(part));
      scope.set(partKey(part), part);
      return earlier;
    });
    if (held.includes(undefined)) return { verb: 'add', statement };
    return { verb: keyOf(held) === keyOf(parts) ? 'repeat' : 'change', statement };
  }

  remove(statement: Statement): Effect {
    for (const part of partsOf(statement)) this.byKind.get(part.kind)?.get(scopeOf(part))?.delete(partKey(part));
    return { verb: 'remove', statement };
  }
}

function scopeOf(part: Statement): string {
  if (part.kind === 'grant') return targetKey(listedUnder(part.target));
  if (part.kind === 'assignment') return holderKey(part.target);
  return part.kind === 'tag' ? part.key : '';
}
