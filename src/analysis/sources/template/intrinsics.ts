import { isFlaw } from './flaws';
import type { Stack } from './stack';
import { getOrCreate, keyOf } from '../../../model/collections';
import { oncePer } from '../../../model/memo';
import { hasPlaceholder } from '../../../model/names';
import { READ_LIMITS } from '../common/limits';
import { canonicalText, shortened } from '../common/placeholders';
import type { Fields } from '../common/values';
import { asText, field, isFields, LimitFault, optionalText, TemplateFault } from '../common/values';

/**
 * The value with its intrinsic functions resolved. What holds none is returned as it is, not copied. Undefined for
 * AWS::NoValue. A function with a flaw gives an open placeholder.
 */
export function resolve(value: unknown, stack: Stack): any {
  if (typeof value === 'string') return withoutDynamicReferences(value, stack);
  if (typeof value !== 'object' || value === null) return value;
  stack.templateSet.descend();
  try {
    if (Array.isArray(value)) return resolveList(value, stack);
    const name = functionName(value);
    if (name === undefined) return resolveFields(value, stack);
    const result = call(name, (value as Fields)[name], stack);
    stack.countResult(result);
    return result;
  } catch (error) {
    if (!isFlaw(error)) throw error;
    return stack.flaws.placeholderFor(stack.flaws.pathOf(value), error.message);
  } finally {
    stack.templateSet.ascend();
  }
}

/** The intrinsic function that an object stands for, if any. */
export function functionName(fields: Fields): string | undefined {
  if ('Fn::Transform' in fields) return 'Fn::Transform';
  let found: string | undefined;
  for (const name in fields) {
    if (found !== undefined || (name !== 'Ref' && !name.startsWith('Fn::'))) return undefined;
    found = name;
  }
  return found;
}

/** The long lists that hold no function, such as columns. They are asked for several times, and by several tables. */
const plainLists = new WeakSet<readonly unknown[]>();
const LONG_LIST = 16;

function resolveList(items: readonly unknown[], stack: Stack): readonly unknown[] {
  const isLong = items.length >= LONG_LIST;
  if (isLong && plainLists.has(items)) return items;
  let copy: unknown[] | undefined;
  for (let i = 0; i < items.length; i++) {
    const item = resolve(items[i], stack);
    if (item !== items[i]) copy ??= items.slice(0, i);
    if (item !== undefined) copy?.push(item);
  }
  if (isLong && !copy) plainLists.add(items);
  return copy ?? items;
}

function resolveFields(fields: Fields, stack: Stack): Fields {
  let copy: Record<string, unknown> | undefined;
  for (const name in fields) {
    const item = resolve(fields[name], stack);
    if (item === fields[name]) continue;
    copy ??= { ...fields };
    if (item === undefined) delete copy[name];
    else copy[name] = item;
  }
  return copy ?? fields;
}

function withoutDynamicReferences(text: string, stack: Stack): string {
  if (!text.includes('{{resolve:')) return text;
  return text.replace(/\{\{resolve:((?:\$\{[^{}]*\}|[^{}]){1,2048})\}\}/g, (_, reference) =>
    stack.storedValue(reference),
  );
}

function call(name: string, argument: unknown, stack: Stack): unknown {
  const implementation = FUNCTIONS.get(name);
  if (implementation) return implementation(argument, stack);
  const what =
    name === 'Fn::Transform' ? 'a macro, which runs only at deploy' : 'a function that is not evaluated here';
  return stack.placeholders.open(`${name} ${canonicalText(resolve(argument, stack))}`, `${name} is ${what}`);
}

export function argumentsOf(name: string, argument: unknown, count: number): readonly unknown[] {
  if (!Array.isArray(argument) || argument.length < count) {
    throw new TemplateFault(`${name} takes a list of ${count} values.`);
  }
  return argument;
}

function textOf(value: unknown, stack: Stack, what: string): string {
  return asText(resolve(value, stack), what);
}

/** A list, or the placeholder for one that is not known. */
function listOf(value: unknown, stack: Stack, name: string): readonly unknown[] | string {
  const list = resolve(value, stack);
  if (Array.isArray(list) || (typeof list === 'string' && hasPlaceholder(list))) return list;
  throw new TemplateFault(`${name} needs a list, and is given ${JSON.stringify(list)}.`);
}

function assemble(parts: readonly string[], delimiter: string, stack: Stack): string {
  if (parts.reduce((length, part) => length + part.length + delimiter.length, 0) > READ_LIMITS.textLength) {
    throw new LimitFault(
      `functions put together a text of more than ${READ_LIMITS.textLength} characters, which is the limit.`,
    );
  }
  return stack.placeholders.canonical(withoutDynamicReferences(parts.join(delimiter), stack));
}

function getAtt(argument: unknown, stack: Stack): unknown {
  const [logicalId, ...attribute] =
    typeof argument === 'string'
      ? argumentsOf('Fn::GetAtt', argument.split('.'), 2)
      : argumentsOf('Fn::GetAtt', argument, 2);
  const resource = textOf(logicalId, stack, 'the resource of Fn::GetAtt');
  return stack.attribute(resource, attribute.map((part) => textOf(part, stack, 'an attribute')).join('.'));
}

function join(argument: unknown, stack: Stack): string {
  const [delimiter, items] = argumentsOf('Fn::Join', argument, 2);
  const list = listOf(items, stack, 'Fn::Join');
  if (typeof list === 'string') return stack.placeholders.derived('Fn::Join', [delimiter, list]);
  return assemble(
    list.map((item) => asText(item, 'an item of Fn::Join')),
    textOf(delimiter, stack, 'the delimiter of Fn::Join'),
    stack,
  );
}

function sub(argument: unknown, stack: Stack): string {
  const [text, variables] = Array.isArray(argument) ? argument : [argument];
  const parts = (isFields(text) ? textOf(text, stack, 'Fn::Sub') : asText(text, 'Fn::Sub'))
    .split(/\$\{([^{}]*)\}/)
    .map((part, i) => {
      if (i % 2 === 0) return part;
      if (part.startsWith('!')) return `\${${part.slice(1)}}`;
      const name = part.trim();
      const own = field(variables, name);
      const value =
        own !== undefined ? resolve(own, stack) : name.includes('.') ? getAtt(name, stack) : stack.ref(name);
      return asText(value ?? '', `\${${name}} in Fn::Sub`);
    });
  return assemble(parts, '', stack);
}

function select(argument: unknown, stack: Stack): unknown {
  const [position, items] = argumentsOf('Fn::Select', argument, 2);
  const index = textOf(position, stack, 'the index of Fn::Select');
  const list = listOf(items, stack, 'Fn::Select');
  const { placeholders } = stack;
  if (typeof list === 'string' || hasPlaceholder(index)) {
    return placeholders.itemOf(list, Number(index)) ?? placeholders.derived('Fn::Select', [index, list]);
  }
  // AWS::NoValue keeps its place in a list that is written out.
  const written = Array.isArray(items) ? items : list;
  if (!(Number(index) in written)) {
    throw new TemplateFault(`Fn::Select asks for item ${index} of a list of ${written.length}. The first is 0.`);
  }
  return written.length === list.length ? list[Number(index)] : resolve(written[Number(index)], stack);
}

function split(argument: unknown, stack: Stack): unknown {
  const [delimiter, text] = argumentsOf('Fn::Split', argument, 2).map((value) =>
    textOf(value, stack, 'a value of Fn::Split'),
  );
  return stack.placeholders.split(text, delimiter);
}

function ifElse(argument: unknown, stack: Stack): unknown {
  const [condition, whenTrue, whenFalse] = argumentsOf('Fn::If', argument, 3);
  const name = asText(condition, 'the condition of Fn::If');
  const holds = stack.conditions.holds(name);
  if (holds !== undefined) return resolve(holds ? whenTrue : whenFalse, stack);
  const branches = [resolve(whenTrue, stack), resolve(whenFalse, stack)];
  if (keyOf(branches[0]) === keyOf(branches[1])) return branches[0];
  const [a, b] = branches.map(canonicalText);
  const { conditions, placeholders } = stack;
  return placeholders.open(`${conditions.describe(name)} ? ${a} : ${b}`, conditions.whyUndecided(name));
}

function findInMap(argument: unknown, stack: Stack): unknown {
  const given = argumentsOf('Fn::FindInMap', argument, 3);
  const keys = given.slice(0, 3).map((key) => textOf(key, stack, 'a key of Fn::FindInMap'));
  const fallback = field(given[3], 'DefaultValue');
  let found: unknown = stack.template.Mappings;
  for (const [i, key] of keys.entries()) {
    if (hasPlaceholder(key) || field(found, 'Fn::Transform')) {
      const choices = [choicesIn(found, keys.slice(i), stack), resolve(fallback, stack) ?? []].flat();
      return stack.placeholders.derived(`${stack.name}/Fn::FindInMap`, [...keys, ...choices]);
    }
    if (field(found, key) === undefined) {
      if (fallback !== undefined) return resolve(fallback, stack);
      const hint = stack.flaws.suggest(key, () => Object.keys(found ?? {}), 'Keys');
      throw new TemplateFault(`Fn::FindInMap [${keys.join(', ')}] finds no '${key}'.${hint}`);
    }
    found = field(found, key);
  }
  return resolve(found, stack);
}

const knownChoices = oncePer((_: Fields) => new Map<string, string>());

/** What a part of the mappings may give for keys of which some are not known. A diff then sees an edit to it. */
function choicesIn(mapping: unknown, keys: readonly string[], stack: Stack): string {
  const narrowed = (part: unknown, [key, ...rest]: readonly string[]): unknown => {
    if (key === undefined || !isFields(part) || 'Fn::Transform' in part) return resolve(part, stack);
    if (!hasPlaceholder(key)) return narrowed(field(part, key), rest);
    return Object.fromEntries(Object.entries(part).map(([name, inner]) => [name, narrowed(inner, rest)]));
  };
  if (!isFields(mapping)) return '';
  const known = keyOf(keys.map((key) => (hasPlaceholder(key) ? null : key)));
  return getOrCreate(knownChoices(mapping), known, () => shortened(canonicalText(narrowed(mapping, keys))));
}

function getStackOutput(argument: unknown, stack: Stack): unknown {
  const given = resolve(argument, stack);
  const [region, role] = ['Region', 'RoleArn'].map((name) =>
    optionalText(field(given, name), `${name} of Fn::GetStackOutput`),
  );
  const [stackName, output] = ['StackName', 'OutputName'].map((name) =>
    asText(field(given, name), `${name} of Fn::GetStackOutput`),
  );
  const { placeholders } = stack;
  const account = role === undefined ? stack.account : placeholders.itemOf(placeholders.split(role, ':'), 4);
  return stack.templateSet.stackOutput({ stackName, account, region: region ?? stack.region }, output);
}

/** A function of one value that can be computed only when all of that value is known. */
function computed(name: string, compute: (value: any) => unknown): [string, Implementation] {
  return [
    name,
    (argument, stack) => {
      const value = resolve(argument, stack);
      return typeof value === 'string' && hasPlaceholder(value)
        ? stack.placeholders.derived(name, value)
        : compute(value);
    },
  ];
}

type Implementation = (argument: unknown, stack: Stack) => unknown;

const FUNCTIONS = new Map<string, Implementation>([
  ['Ref', (name, stack) => stack.ref(textOf(name, stack, 'the name in Ref'))],
  ['Fn::GetAtt', getAtt],
  ['Fn::Join', join],
  ['Fn::Sub', sub],
  ['Fn::Select', select],
  ['Fn::Split', split],
  ['Fn::If', ifElse],
  ['Fn::FindInMap', findInMap],
  [
    'Fn::ImportValue',
    (name, stack) => stack.templateSet.importValue(textOf(name, stack, 'the name in Fn::ImportValue'), stack),
  ],
  ['Fn::GetStackOutput', getStackOutput],
  computed('Fn::Base64', (text) => Buffer.from(asText(text, 'Fn::Base64')).toString('base64')),
  computed('Fn::Length', (list) => argumentsOf('Fn::Length', list, 0).length),
  computed('Fn::ToJsonString', (value) => JSON.stringify(value)),
]);
