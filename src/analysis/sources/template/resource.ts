import { isFlaw } from './flaws';
import type { Path } from './flaws';
import { functionName, resolve } from './intrinsics';
import { attributeOf, refOf } from './physical-names';
import type { ResourceConstruct, Resource } from './source';
import type { Stack } from './stack';
import { oncePer } from '../../../model/memo';
import { RESOURCE_TYPE } from '../../../model/statements/properties';
import type { Origin } from '../../lake-set';
import { asList, asText, dig, field, isFields, optionalText, TemplateFault } from '../common/values';
import type { Fields } from '../common/values';

/** Among the attributes, what `Ref` gives. */
const REF = '.';

export class TemplateResource implements Resource {
  /** Empty where the template gives none. */
  public readonly type: string;
  public readonly definition: Fields;
  private knownOrigin?: Origin;
  private knownProperties?: Fields;

  constructor(
    public readonly stack: Stack,
    public readonly logicalId: string,
    written: Fields,
  ) {
    const type = field(written, 'Type');
    this.definition = isFields(written) ? written : {};
    if (typeof type === 'string' && type !== '') {
      this.type = type;
    } else if (field(written, 'Fn::Transform')) {
      this.type = 'Fn::Transform';
    } else {
      this.type = '';
      const message = 'a resource needs a Type, such as AWS::Glue::Table. Check its indentation';
      stack.flaws.add(['Resources', logicalId], message, true);
    }
  }

  public get account(): string {
    return this.stack.account;
  }

  public get region(): string {
    return this.stack.region;
  }

  public get line(): number | undefined {
    return this.stack.source.lineOf?.(this.logicalId);
  }

  public get declaration(): ResourceConstruct | undefined {
    return this.stack.source.constructOf?.(this.logicalId);
  }

  public get origin(): Origin {
    if (!this.knownOrigin) {
      const path = this.declaration?.path ?? this.definition.Metadata?.['aws:cdk:path'];
      this.knownOrigin = {
        file: this.stack.source.file,
        stack: this.stack.name,
        logicalId: this.logicalId,
        path: typeof path === 'string' ? path : undefined,
        how: this.type === RESOURCE_TYPE ? 'managed' : 'native',
        resourceType: this.type,
        retained: this.deletionPolicy?.startsWith('Retain') || undefined,
      };
    }
    return this.knownOrigin;
  }

  public get certain(): boolean {
    return this.whyUncertain() === undefined;
  }

  public get deletionPolicy(): string | undefined {
    const written = this.definition.DeletionPolicy;
    const policy = written && this.resolve(written);
    return typeof policy === 'string' ? policy : undefined;
  }

  public get dependsOn(): string[] {
    const others = this.stack.declaredResources();
    return namesIn(this.definition).filter((name) => others.has(name) && others.get(name)!.exists() !== false);
  }

  public get properties(): Fields {
    if (!this.knownProperties) {
      const resolved = this.get();
      this.knownProperties = isFields(resolved) ? resolved : {};
    }
    return this.knownProperties;
  }

  /** Undefined when its condition cannot be decided. */
  public exists(): boolean | undefined {
    if (this.definition.Condition === undefined) return true;
    return this.askCondition(
      (name) => this.stack.conditions.holds(name),
      () => undefined,
    );
  }

  /** Why it may not exist. */
  public whyUncertain(): string | undefined {
    if (this.exists() !== undefined) return this.stack.parent?.whyUncertain();
    const { conditions, placeholders } = this.stack;
    return this.askCondition(
      (name) => conditions.whyUndecided(name),
      (placeholder) => placeholders.reasonsIn(placeholder)[0],
    );
  }

  public get(...path: string[]): any {
    let value: unknown = this.definition.Properties;
    let depth = 0;
    while (depth < path.length && isFields(value) && functionName(value) === undefined) value = value[path[depth++]];
    if (value === undefined || (typeof value === 'string' && depth === path.length && !value.includes('{{'))) {
      return value;
    }
    return dig(this.resolve(value), ...path.slice(depth));
  }

  public resolve(expression: unknown): unknown {
    return this.withErrorLocation(() => resolve(expression, this.stack));
  }

  public text(...path: string[]): string {
    return this.converted(path, asText);
  }

  public optionalText(...path: string[]): string | undefined {
    return this.converted(path, optionalText);
  }

  public ref(): string {
    return this.attribute(REF);
  }

  public attribute(name: string): string {
    const values = this.stack.attributeValues(name);
    const known = values.get(this);
    if (known === null) throw new TemplateFault(`it and ${this.logicalId} refer to each other in a circle.`);
    if (known !== undefined) return known;
    values.set(this, null);
    try {
      const read = (): string => (name === REF ? refOf(this) : attributeOf(this, name));
      const value = this.guard([], read, (placeholder) => placeholder);
      values.set(this, value);
      return value;
    } catch (error) {
      values.delete(this);
      throw error;
    }
  }

  /** The path of a property in the template. */
  public path(...property: Path): Path {
    return ['Resources', this.logicalId, 'Properties', ...property];
  }

  /** What `read` gives or, if that meets a flaw in the property, what `otherwise` makes of its placeholder. */
  public guard<T>(property: Path, read: () => T, otherwise: (placeholder: string) => T): T {
    return this.withErrorLocation(() => this.stack.flaws.guard(this.path(...property), read, otherwise));
  }

  public withErrorLocation<T>(action: () => T): T {
    return this.stack.withErrorLocation(this.logicalId, action);
  }

  private converted<T>(path: Path, convert: (value: unknown, what: string) => T): T | string {
    try {
      return convert(this.get(...path), 'it');
    } catch (error) {
      if (!isFlaw(error)) throw error;
      return this.stack.flaws.placeholderFor(this.path(...path), error.message);
    }
  }

  private askCondition<T>(ask: (name: string) => T, otherwise: (placeholder: string) => T): T {
    const read = (): T => ask(asText(this.definition.Condition, 'it'));
    return this.withErrorLocation(() =>
      this.stack.flaws.guard(['Resources', this.logicalId, 'Condition'], read, otherwise),
    );
  }
}

/** All that a resource waits for or refers to, sorted. A template is read again for each case of its conditions. */
const namesIn = oncePer((definition: Fields): string[] => {
  const names = new Set<string>(asList(definition.DependsOn));
  const pending: unknown[] = [definition.Properties];
  for (const value of pending) {
    if (typeof value !== 'object' || value === null) continue;
    for (const name of referencesOf(value)) names.add(name.split('.')[0].trim());
    for (const item of Object.values(value)) pending.push(item);
  }
  return [...names].sort();
});

function referencesOf(value: Fields): string[] {
  const name = functionName(value);
  const [first] = name === undefined ? [] : asList(value[name]);
  if (typeof first !== 'string') return [];
  if (name === 'Fn::Sub') return Array.from(first.matchAll(/\$\{([^{}!]+)\}/g), (match) => match[1]);
  return name === 'Ref' || name === 'Fn::GetAtt' ? [first] : [];
}
