import { Stack } from 'aws-cdk-lib';
import type { CfnResource } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import type { Declaration, Lake } from './declaration';
import { canReference, environmentOf } from './environment';
import { GlueIndex, isGlueResource } from './glue-index';
import { hasToken, Placeholders } from './placeholders';
import { fail } from './problems';
import { getOrCreate, mapStrings } from '../model/collections';
import { normalize } from '../model/merge';
import type { GrantStatement, Statement, StatementKind, StatementOf } from '../model/statements';
import { accountOfCatalog } from '../model/targets';
import type { Target } from '../model/targets';

/** A declaration with its tokens spelled out. */
export interface Entry<S extends Statement = Statement> {
  readonly declaration: Declaration;
  /** Normalized, with placeholders. */
  readonly statement: S;
  /** What the emitted statement refers to. */
  readonly references: readonly IConstruct[];
  /** What it names without a reference, and so has to be told to wait for. */
  readonly after: readonly IConstruct[];
  /** Literal ARNs that are emitted as the reference they came from, since an aspect may yet change a name or path. */
  readonly aliases: readonly (readonly [literal: string, token: string])[];
  /** The resources that wait for it, once it is placed. */
  readonly followers: IConstruct[];
}

/** Everything that the app declares in one account and Region. */
export class Account {
  /** The account id, or a placeholder. */
  public readonly id: string;
  public readonly environment: string;
  public readonly placeholders: Placeholders;
  public readonly glue: GlueIndex;
  public readonly entries: Entry[] = [];

  private readonly grants = new Map<string, Entry<GrantStatement>[]>();
  private hasHybridLocation = false;

  public constructor(public readonly lake: Lake, stack: Stack, glueResources: readonly CfnResource[]) {
    this.environment = environmentOf(stack);
    this.placeholders = new Placeholders(stack);
    this.id = this.spell(stack.account);
    this.glue = new GlueIndex(this.placeholders, lake);
    this.glue.add(glueResources);
  }

  /** A construct's own value, as the entries spell it. */
  public spell<T>(value: T): T {
    return mapStrings(value, (text) => this.placeholders.spell(text).text);
  }

  /** A construct's own target, as the entries spell it. */
  public spellTarget<T extends Target>(target: T): T {
    return normalize({ kind: 'presence', target: this.spell(target) } as Statement & { target: T }).target;
  }

  public owns({ catalog }: { readonly catalog: string }): boolean {
    return accountOfCatalog(catalog) === this.id;
  }

  public entriesOf<K extends StatementKind>(kind: K): Entry<StatementOf<K>>[] {
    return this.entries.filter((entry): entry is Entry<StatementOf<K>> => entry.statement.kind === kind);
  }

  /** Whether some of the account's data is read in hybrid mode. */
  public get isHybrid(): boolean {
    return this.lake.hybrid || this.hasHybridLocation;
  }

  public grantsTo(principal: string): readonly Entry<GrantStatement>[] {
    return this.grants.get(principal) ?? [];
  }

  public add(declaration: Declaration): void {
    const [home] = declaration.homes;
    const references: IConstruct[] = [];
    const after: IConstruct[] = [];
    const aliases: [string, string][] = [];
    const given = typeof declaration.statement === 'function' ? declaration.statement(this.lake) : declaration.statement;
    const spell = (text: string): string => {
      if (!hasToken(text)) return text;
      const spelling = this.placeholders.spell(text);
      const keepsToken = spelling.named.some((resource) => !isGlueResource(resource))
        && spelling.named.every((resource) => canReference(home, Stack.of(resource)));
      references.push(...spelling.references);
      (keepsToken ? references : after).push(...spelling.named);
      if (keepsToken) aliases.push([spelling.text, text]);
      return spelling.text;
    };
    let statement: Statement;
    try {
      statement = normalize(mapStrings(given, spell));
    } catch (error) {
      fail(declaration.origin, (error as Error).message);
    }
    for (const target of references.filter((construct) => !canReference(home, Stack.of(construct)))) {
      const owner = Stack.of(target);
      fail(declaration.origin, `stack ${home.node.path} (${environmentOf(home)}) needs a value of ${target.node.path} (${environmentOf(owner)}) that is not `
        + 'known before deploy, and no reference can cross an account, Region or Stage. Give that resource a fixed name, or pass its ARN as text.');
    }
    const entry = { declaration, statement, references, after: [...after, ...this.glueResourcesOf(statement)], aliases, followers: [] };
    this.entries.push(entry);
    if (statement.kind === 'grant') getOrCreate(this.grants, statement.principal, () => []).push(entry as Entry<GrantStatement>);
    if (statement.kind === 'location' && statement.flags.includes('hybrid')) this.hasHybridLocation = true;
  }

  private glueResourcesOf(statement: Statement): CfnResource[] {
    const target = statement.kind === 'filter' ? statement : 'target' in statement ? statement.target : undefined;
    if (statement.kind === 'presence' || !target || !('database' in target)) return [];
    const declared = 'table' in target ? this.glue.table(target)?.resource : undefined;
    const resource = declared ?? this.glue.database(target)?.resource;
    return resource ? [resource] : [];
  }
}
