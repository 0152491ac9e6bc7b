import { Conditions } from './conditions';
import { Flaws } from './flaws';
import { expandLoops } from './for-each';
import { resolve } from './intrinsics';
import { parameterValue } from './parameters';
import { TemplateResource } from './resource';
import type { TemplateSource } from './source';
import type { TemplateSet } from './template-set';
import { getOrCreate } from '../../../model/collections';
import { partitionOf } from '../../../model/partitions';
import { InputError } from '../../input-error';
import { UNKNOWN_ACCOUNT } from '../../lake-set';
import { stackArn } from '../../policies';
import { READ_LIMITS } from '../common/limits';
import type { Placeholders } from '../common/placeholders';
import { asList, asText, field, isFields, LimitFault, TemplateFault } from '../common/values';
import type { Fields } from '../common/values';

const LANGUAGE_EXTENSIONS = 'AWS::LanguageExtensions';

/** AWS's own transforms, which add nothing that Lake Formation knows of. */
const HARMLESS_TRANSFORM = /^AWS::(?:LanguageExtensions$|Serverless-|SecretsManager-|CodeDeployBlueGreen$)/;

/** Shorter values cannot make a template much larger than it is written. */
const LONG_VALUE = 500;

export interface StackPlace {
  readonly name: string;
  readonly account: string;
  readonly region: string;
  /** The resource that makes it, for a nested stack. */
  readonly parent?: TemplateResource;
}

/** One template in one account and Region: what its names stand for. */
export class Stack {
  public readonly name: string;
  public readonly account: string;
  public readonly region: string;
  public readonly parent?: TemplateResource;
  public readonly partition: string;
  public readonly template: Fields;
  public readonly placeholders: Placeholders;
  public readonly conditions: Conditions;
  public readonly flaws: Flaws = new Flaws(this);
  /** The template's transforms that may change it in any way. */
  public readonly macros: readonly string[];

  private readonly urlSuffix: string;
  private readonly transforms: readonly string[];
  private readonly sections = new Map<string, Fields>();
  private readonly parameters = new Map<string, unknown>();
  private readonly outputs = new Map<string, unknown>();
  private readonly attributes = new Map<string, Map<TemplateResource, string | null>>();
  private transformed?: TemplateResource[];
  private charactersAdded = 0;
  private declared?: Map<string, TemplateResource>;

  constructor(
    public readonly templateSet: TemplateSet,
    public readonly source: TemplateSource,
    { name, account, region, parent }: StackPlace,
  ) {
    if (!isFields(source.template)) {
      throw new InputError(`${source.file}: a template must be an object with Resources.`);
    }
    [this.name, this.account, this.region, this.parent] = [name, account, region, parent];
    ({ partition: this.partition, urlSuffix: this.urlSuffix } = partitionOf(region));
    this.template = source.template;
    this.placeholders = templateSet.placeholders;
    this.conditions = new Conditions(this, () => this.section('Conditions'));
    this.transforms = asList(this.template.Transform).map((transform) => {
      const named = field(transform, 'Name') ?? transform;
      return typeof named === 'string' ? named : JSON.stringify(named);
    });
    this.macros = this.transforms.filter((transform) => !HARMLESS_TRANSFORM.test(transform));
  }

  public get hasMacro(): boolean {
    return this.macros.length > 0 || 'Fn::Transform' in this.template;
  }

  /** Whether CloudFormation gets the resources as the template has them, so that its rules for templates apply. */
  public get isAsWritten(): boolean {
    return !this.hasMacro && 'Resources' in this.template;
  }

  /** The resources that it makes, or may. */
  public resources(): TemplateResource[] {
    return [...this.declaredResources().values()].filter((resource) => resource.exists() !== false);
  }

  public declaredResources(): ReadonlyMap<string, TemplateResource> {
    if (!this.declared) {
      const definitions = this.section('Resources');
      this.declared = new Map();
      for (const logicalId in definitions) {
        if (logicalId !== 'Fn::Transform') {
          this.declared.set(logicalId, new TemplateResource(this, logicalId, definitions[logicalId]));
        }
      }
    }
    return this.declared;
  }

  public section(name: 'Parameters' | 'Conditions' | 'Resources' | 'Outputs'): Fields {
    return getOrCreate(this.sections, name, () =>
      this.withErrorLocation(name, () => {
        const written = this.template[name] ?? {};
        if (!isFields(written)) {
          const message = 'this section must be an object, with a name for each entry.';
          if (name === 'Resources') throw new TemplateFault(message);
          this.flaws.add([name], message);
          return {};
        }
        return name !== 'Parameters' && this.transforms.includes(LANGUAGE_EXTENSIONS)
          ? (expandLoops(name, written, this) as Fields)
          : written;
      }),
    );
  }

  /** The sections by name, with the loops written out in those that were read. */
  public sectionsSoFar(): [string, unknown][] {
    return [...this.sections, ...Object.entries(this.template)];
  }

  /** Refuses a template that repeats long values more often than memory can hold them. */
  public countResult(value: unknown): void {
    const size = sizeOf(value);
    if (size < LONG_VALUE) return;
    this.charactersAdded += size;
    if (this.charactersAdded > READ_LIMITS.expandedText) {
      throw new LimitFault(`functions add more than ${READ_LIMITS.expandedText} characters, which is the limit.`);
    }
  }

  public ref(name: string): unknown {
    if (name.startsWith('AWS::')) return this.pseudoParameter(name);
    const parameter = field(this.template.Parameters, name);
    if (parameter !== undefined) return getOrCreate(this.parameters, name, () => parameterValue(this, name, parameter));
    return this.declaredResources().get(name)?.ref() ?? this.undeclared(name, name);
  }

  public attribute(logicalId: string, name: string): string {
    return (
      this.declaredResources().get(logicalId)?.attribute(name) ?? this.undeclared(logicalId, `${logicalId}.${name}`)
    );
  }

  /** The values of one attribute that its resources have worked out. Null while one is being worked out. */
  public attributeValues(name: string): Map<TemplateResource, string | null> {
    return getOrCreate(this.attributes, name, () => new Map());
  }

  /** Undefined when the stack has no such output. */
  public output(name: string): unknown {
    return getOrCreate(this.outputs, name, () =>
      this.inOutput(
        name,
        () => (this.hasOutput(name) ? resolve(this.section('Outputs')[name].Value, this) : undefined),
        (placeholder) => placeholder,
      ),
    );
  }

  /** The names that it exports, each with that of its output. */
  public exports(): [string, string][] {
    return Object.entries(this.section('Outputs')).flatMap(([name, output]) =>
      this.inOutput(
        name,
        (): [string, string][] =>
          field(output, 'Export') && this.hasOutput(name)
            ? [[asText(resolve(output.Export, this)?.Name, 'Export.Name'), name]]
            : [],
        () => [],
      ),
    );
  }

  /** What a dynamic reference or an SSM parameter gives, such as `ssm:/lake/bucket`. */
  public storedValue(reference: string): string {
    return this.placeholders.open(this.inThisAccount(reference), `${reference} is looked up at deploy`);
  }

  /** One name may mean another value in each account. */
  public inThisAccount(name: string): string {
    return this.account === UNKNOWN_ACCOUNT ? name : `${name} in ${this.account}`;
  }

  /** Gives the faults that stop an action the file, the line and the name of the entry. */
  public withErrorLocation<T>(entry: string, action: () => T): T {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error;
      const line = this.source.lineOf?.(entry);
      throw new InputError(`${this.source.file}${line === undefined ? '' : `:${line}`}: ${entry}: ${error.message}`);
    }
  }

  /** Whether a transform or a loop may add a resource of this name. */
  public mayGetLater(name: string): boolean {
    return this.isFromTransform(name) || 'Fn::Transform' in this.section('Resources');
  }

  /** A transform makes resources, such as a function's role, whose names start with that of the one written. */
  private isFromTransform(name: string): boolean {
    this.transformed ??= [...this.declaredResources().values()].filter(({ type }) =>
      /^AWS::Serverless::|::MODULE$/.test(type),
    );
    return this.transformed.some(({ logicalId }) => name.startsWith(logicalId) || name.startsWith('Serverless'));
  }

  private inOutput<T>(name: string, read: () => T, otherwise: (placeholder: string) => T): T {
    return this.withErrorLocation(`output ${name}`, () => this.flaws.guard(['Outputs', name], read, otherwise));
  }

  private hasOutput(name: string): boolean {
    const output = field(this.section('Outputs'), name);
    return (
      isFields(output) &&
      (output.Condition === undefined || this.conditions.holds(asText(output.Condition, 'Condition')) !== false)
    );
  }

  private pseudoParameter(name: string): unknown {
    switch (name) {
      case 'AWS::NoValue':
        return undefined;
      case 'AWS::AccountId':
        return this.account;
      case 'AWS::Region':
        return this.region;
      case 'AWS::Partition':
        return this.partition;
      case 'AWS::URLSuffix':
        return this.urlSuffix;
      case 'AWS::StackName':
        return this.templateSet.stackNameOf(this) ?? this.placeholders.generatedName(`${this.name}/${name}`);
      case 'AWS::StackId': {
        const ofAnyId = stackArn(String(this.ref('AWS::StackName')), this);
        const arn = ofAnyId.replace(/\*$/, () => this.placeholders.generatedName(`${this.name}/id`));
        return this.placeholders.standingFor(`${this.name}/${name}`, arn);
      }
      case 'AWS::NotificationARNs':
        return this.placeholders.generated(`${this.name}/${name}`);
      default:
        return this.undeclared(name, name);
    }
  }

  private undeclared(name: string, reference: string): string {
    if (
      this.hasMacro ||
      ['Resources', 'Parameters'].some((section) => field(this.template[section], 'Fn::Transform'))
    ) {
      return this.placeholders.open(`${this.name}/${reference}`, `${name} may come from a macro`);
    }
    if (this.isFromTransform(name)) return this.placeholders.generated(`${this.name}/${reference}`);
    if ('Fn::Transform' in this.section('Resources')) {
      return this.placeholders.open(`${this.name}/${reference}`, `${name} may come from a loop`);
    }
    const hint = this.flaws.suggest(
      name,
      () => [...Object.keys(this.section('Parameters')), ...this.declaredResources().keys()],
      'Names',
    );
    throw new TemplateFault(`'${name}' is neither a parameter nor a resource.${hint}`);
  }
}

/** In characters. An item or a field takes the memory of several. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((sum: number, item) => sum + 8 + sizeOf(item), 0);
}
