import { lazyFields } from './lazy';
import { asList, asText, asTexts, field, isFields, TemplateFault } from './values';
import { isSameList } from '../../../model/collections';
import { PLACEHOLDERS } from '../../../model/names';
import { isPolicyVariable, providerName } from '../../policies';
import type { IamPolicy, PolicyCondition, PolicyStatement } from '../../policies';

export type PolicyText = Pick<IamPolicy, 'statements' | 'unreadable'>;

/** IAM accepts no longer ARN, and the work of comparing two patterns grows with the product of their lengths. */
const LONGEST_PATTERN = 2048;
const STATEMENT_FIELDS = /^(?:Sid|Effect|Condition|(?:Not)?(?:Action|Resource|Principal))$/;

/** `identity` policies name resources, `trust` policies name principals, and `resource` policies name both. */
export type PolicyKind = 'identity' | 'trust' | 'resource';

/** One item of a document's Statement, with what must hold for it to be there. */
export interface WrittenStatement {
  readonly value: unknown;
  readonly onlyIf?: string;
}

/** Reads a policy in IAM's JSON. What cannot be read is named, and the other statements still count. */
export function readPolicyDocument(
  document: unknown,
  kind: PolicyKind,
  written: readonly WrittenStatement[] = asList(field(document, 'Statement')).map((value) => ({ value })),
): PolicyText {
  if (field(document, 'Statement') === undefined) return unreadablePolicy('it has no Statement');
  // Without this version, IAM takes `${aws:username}` as plain text.
  const hasVariables = String(field(document, 'Version')).startsWith('2012');
  const statements: PolicyStatement[] = [];
  const faults: string[] = [];
  for (const [position, { value, onlyIf }] of written.entries()) {
    try {
      statements.push(...readStatement(value, kind, hasVariables, onlyIf));
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error;
      faults.push(`in statement ${position + 1}, ${error.message}`);
    }
  }
  return faults.length === 0 ? { statements } : { ...unreadablePolicy(faults[0]), statements };
}

/** A policy whose text is read when it is first needed. */
export const lazyPolicy = lazyFields<PolicyText>('statements', 'unreadable');

export function unreadablePolicy(cause: string): PolicyText {
  return { statements: [], unreadable: `a policy cannot be read: ${cause.replace(/\.$/, '')}` };
}

export function allConditions(...conditions: (string | undefined)[]): string | undefined {
  return conditions.filter(Boolean).join(' and ') || undefined;
}

function readStatement(value: unknown, kind: PolicyKind, hasVariables: boolean, onlyIf?: string): PolicyStatement[] {
  if (!isFields(value)) throw new TemplateFault(`${JSON.stringify(value)} is not an object`);
  for (const name in value) {
    if (!STATEMENT_FIELDS.test(name)) throw new TemplateFault(`${name} is not a field that IAM knows`);
  }
  const effect = value.Effect;
  if (effect !== 'Allow' && effect !== 'Deny') {
    throw new TemplateFault(`Effect is ${JSON.stringify(effect) ?? 'missing'}, and must be Allow or Deny`);
  }
  const asPattern = (text: string): string => checkedPattern(hasVariables ? text : withoutVariables(text));
  const [actions, notAction] = oneOfPair(value, 'Action');
  const [resources, notResource] = kind === 'trust' ? ['*'] : oneOfPair(value, 'Resource');
  const [principals, notPrincipal] = kind === 'identity' ? [] : oneOfPair(value, 'Principal');
  const isConditionOpen = typeof value.Condition === 'string' && value.Condition.includes('${');
  return splitOpenActions({
    effect,
    actions: patternsIn(actions, 'Action', checkedPattern),
    notAction,
    resources: patternsIn(resources, 'Resource', asPattern),
    notResource,
    principals: principals === undefined ? undefined : readPrincipals(principals),
    notPrincipal,
    conditions: isConditionOpen ? undefined : readConditions(value.Condition, asPattern),
    onlyIf: isConditionOpen ? allConditions(onlyIf, `the condition ${value.Condition} holds`) : onlyIf,
  });
}

/** The written list itself if nothing in it changes, since many policies share theirs. */
function patternsIn(written: unknown, what: string, asPattern: (text: string) => string): readonly string[] {
  const patterns = asTexts(written, what).map(asPattern);
  return Array.isArray(written) && isSameList(patterns, written) ? written : patterns;
}

/** The value of `Action` or of `NotAction`, say, and whether it is the second. */
function oneOfPair(statement: Readonly<Record<string, unknown>>, name: string): [unknown, true?] {
  const listed = statement[name] ?? undefined;
  const others = statement[`Not${name}`] ?? undefined;
  if ((listed === undefined) === (others === undefined)) {
    throw new TemplateFault(`there must be either ${name} or Not${name}`);
  }
  return listed === undefined ? [others, true] : [listed];
}

function checkedPattern(text: string): string {
  if (text.length <= LONGEST_PATTERN) return text;
  throw new TemplateFault(`a value has ${text.length} characters, and the limit is ${LONGEST_PATTERN}`);
}

function withoutVariables(text: string): string {
  return text.replace(PLACEHOLDERS, (found) => (isPolicyVariable(found) ? `\${$}${found.slice(1)}` : found));
}

function readPrincipals(written: unknown): string[] {
  if (!isFields(written)) return [asText(written, 'Principal')];
  return Object.entries(written).flatMap(([type, named]) => {
    const names = asTexts(named, 'Principal').map(checkedPattern);
    if (type === 'Federated') return names.map(providerName);
    // An id that is known only after deploy would otherwise pass for the ARN of any role.
    return type === 'CanonicalUser'
      ? names.map((name) => (name.startsWith('${') ? `canonical user ${name}` : name))
      : names;
  });
}

function readConditions(block: unknown, asPattern: (text: string) => string): PolicyCondition[] | undefined {
  if (block === undefined || block === null) return undefined;
  if (!isFields(block)) throw new TemplateFault('Condition must be an object');
  return Object.entries(block).flatMap(([operator, tests]) => {
    // The CDK's CfnJson gives the tests of an operator at deploy.
    if (typeof tests === 'string' && tests.includes('${')) return [{ operator, key: tests, values: ['its values'] }];
    if (!isFields(tests)) throw new TemplateFault(`${operator} must be an object with condition keys`);
    return Object.entries(tests).map(([key, values]) => ({
      operator,
      key,
      values: asTexts(values, key).map(asPattern),
    }));
  });
}

/** An action that is not known before deploy may be any that fits the rest of its text. */
function splitOpenActions(statement: PolicyStatement): PolicyStatement[] {
  const open = statement.actions.filter((action) => action.includes('${'));
  if (open.length === 0) return [statement];
  const known = statement.actions.filter((action) => !open.includes(action));
  const verb = statement.notAction ? 'does not name' : 'names';
  const onlyIf = allConditions(statement.onlyIf, `${open.join(' or ')} ${verb} the action`);
  if (statement.notAction) return [{ ...statement, actions: known, onlyIf }];
  return [
    { ...statement, actions: known },
    { ...statement, actions: open.map((action) => action.replace(PLACEHOLDERS, '*')), onlyIf },
  ];
}
