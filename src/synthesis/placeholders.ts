import { Aws, CfnResource, DefaultTokenResolver, Reference, Stack, StringConcat, Token, Tokenization } from 'aws-cdk-lib';
import type { IResolvable, IResolveContext, IPostProcessor } from 'aws-cdk-lib';
import type { CfnDatabase, CfnTable } from 'aws-cdk-lib/aws-glue';
import type { CfnRole, CfnUser } from 'aws-cdk-lib/aws-iam';
import type { CfnBucket } from 'aws-cdk-lib/aws-s3';
import type { IConstruct } from 'constructs';
import { digest, environmentOf, known } from './environment';
import { getOrCreate } from '../model/collections';
import { partitionOf } from '../model/partitions';

/** A string without tokens. */
export interface Spelling {
  readonly text: string;
  /** What the placeholders in the text refer to. */
  readonly references: readonly IConstruct[];
  /** The resources whose literal names replaced references to them. */
  readonly named: readonly IConstruct[];
}

interface Uses {
  readonly references: IConstruct[];
  readonly named: IConstruct[];
}

const NOTHING: readonly IConstruct[] = [];

export function hasToken(text: string): boolean {
  return text.includes('{Token[');
}

/**
 * A token's own text depends on when it was made, and two tokens can be one value. This spells each as a literal name
 * where there is one, else as a `${placeholder}` from its construct's path, so that statements can be compared and sorted.
 */
export class Placeholders {
  private readonly tokens = new Map<string, string>();
  private readonly spellings = new Map<string, Spelling>();
  private readonly pseudo: ReadonlyMap<string, string>;

  public constructor(private readonly stack: Stack) {
    const region = known(stack.region);
    this.pseudo = new Map([
      ['AWS::AccountId', known(stack.account) ?? this.define('AWS::AccountId', Aws.ACCOUNT_ID)],
      ['AWS::Region', region ?? this.define('AWS::Region', Aws.REGION)],
      ['AWS::Partition', region ? partitionOf(region).partition : this.define('AWS::Partition', Aws.PARTITION)],
    ]);
  }

  public spell(text: string): Spelling {
    if (!hasToken(text)) return { text, references: NOTHING, named: NOTHING };
    return getOrCreate(this.spellings, text, () => {
      const uses: Uses = { references: [], named: [] };
      return { text: this.spellText(text, uses), ...uses };
    });
  }

  /** Turns placeholders back into tokens. */
  public restore(text: string): string {
    return text.includes('${') ? text.replace(/\$\{[^}]*\}/g, (placeholder) => this.tokens.get(placeholder) ?? placeholder) : text;
  }

  private define(name: string, token: string): string {
    const placeholder = `\${${name.replaceAll('}', ')')}}`;
    this.tokens.set(placeholder, token);
    return placeholder;
  }

  private spellText(text: string, uses: Uses): string {
    if (text.startsWith('#{Token[')) {
      throw new Error('a list is a token as a whole, so its items cannot be checked or merged. Give an ordinary list; each item may be a token.');
    }
    return Tokenization.reverseString(text).mapTokens({ mapToken: (token) => this.spellToken(token, uses) }).join(new StringConcat());
  }

  private spellToken(token: IResolvable, uses: Uses): string {
    if (Reference.isReference(token)) return this.spellReference(token, uses);
    const inner: Uses = { references: [], named: [] };
    const resolver = new SpellingResolver((reference) => this.spellReference(reference, inner), this.pseudo);
    const value = Tokenization.resolve(token, { scope: this.stack, resolver, preparing: true });
    if (typeof value === 'string' && !value.includes('{{resolve:')) {
      uses.references.push(...inner.references);
      uses.named.push(...inner.named);
      return value;
    }
    uses.references.push(...inner.references, ...inner.named);
    return this.define(`value ${digest(JSON.stringify(value ?? null))}`, Token.asString(token));
  }

  private spellReference(reference: Reference, uses: Uses): string {
    const { target, displayName } = reference;
    const pseudo = Stack.isStack(target) ? this.pseudo.get(displayName) : undefined;
    if (pseudo !== undefined) return pseudo;
    const literal = CfnResource.isCfnResource(target) ? this.literalOf(target, displayName, uses) : undefined;
    if (literal !== undefined) {
      uses.named.push(target);
      return literal;
    }
    uses.references.push(target);
    return this.define(`${identityOf(target)}.${displayName}`, Token.asString(reference));
  }

  private literalOf(resource: CfnResource, attribute: string, uses: Uses): string | undefined {
    const owner = Stack.of(resource);
    const form = formOf(resource, attribute, owner);
    if (form?.name === undefined || (hasToken(form.name) && owner.resolve(form.name) === undefined)) return undefined;
    const text = form.prefix + form.name;
    if (environmentOf(owner) === environmentOf(this.stack)) return this.spellText(text, uses);
    // A placeholder would mean something else in this account.
    const foreign = new Placeholders(owner).spell(text).text;
    return foreign.includes('${') ? undefined : foreign;
  }
}

/** Its path, or its logical id where the user fixed that so as to be free to move it. */
function identityOf(construct: IConstruct): string {
  const stack = Stack.of(construct);
  const logicalId = CfnResource.isCfnResource(construct) ? stack.resolve(construct.logicalId) as string : undefined;
  const isFixed = logicalId !== undefined && logicalId !== stack.getLogicalId(construct as CfnResource);
  return isFixed ? `${stack.node.path}/${logicalId}` : construct.node.path.replace(/\/Resource$/, '');
}

/** How an attribute follows from the name that the user gave the resource. */
function formOf(resource: CfnResource, attribute: string, owner: Stack): { prefix: string; name?: string } | undefined {
  const iam = (kind: string, path = '/'): string => `arn:${Aws.PARTITION}:iam::${owner.account}:${kind}${path}`;
  const nameIn = (input: unknown): string | undefined => (input as { name?: string } | undefined)?.name;
  switch (`${resource.cfnResourceType}.${attribute}`) {
    case 'AWS::IAM::Role.Arn': return { prefix: iam('role', (resource as CfnRole).path), name: (resource as CfnRole).roleName };
    case 'AWS::IAM::User.Arn': return { prefix: iam('user', (resource as CfnUser).path), name: (resource as CfnUser).userName };
    case 'AWS::S3::Bucket.Arn': return { prefix: `arn:${Aws.PARTITION}:s3:::`, name: (resource as CfnBucket).bucketName };
    case 'AWS::Glue::Database.Ref': return { prefix: '', name: nameIn((resource as CfnDatabase).databaseInput) ?? (resource as CfnDatabase).databaseName };
    case 'AWS::Glue::Table.Ref': return { prefix: '', name: nameIn((resource as CfnTable).tableInput) };
    default: return undefined;
  }
}

/** Resolves a value, with the given text in place of each reference. */
export class SpellingResolver extends DefaultTokenResolver {
  public constructor(private readonly spell: (reference: Reference) => string, private readonly pseudo?: ReadonlyMap<string, string>) {
    super({ join: (left, right) => (typeof left === 'object' || typeof right === 'object' ? [left, right] : `${left ?? ''}${right ?? ''}`) });
  }

  public resolveToken(token: IResolvable, context: IResolveContext, postProcessor: IPostProcessor): unknown {
    if (Reference.isReference(token)) return this.spell(token);
    const value = super.resolveToken(token, context, postProcessor);
    return this.pseudo?.get(value?.Ref) ?? value;
  }
}
