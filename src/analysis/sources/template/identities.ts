import { attachedPolicies, branchesOf, deployedIf, inlinePolicies, policyIn, writtenProperty } from './policies';
import type { TemplateResource } from './resource';
import { appended, getOrCreate, groupBy, keyOf } from '../../../model/collections';
import { once } from '../../../model/memo';
import { hasPlaceholder } from '../../../model/names';
import type { Identity } from '../../lake-set';
import { describeOrigin } from '../../origin';
import type { Group, IamPolicy } from '../../policies';
import { lazyFields } from '../common/lazy';
import { allConditions } from '../common/policy-document';
import { asList, asText, asTexts, dig } from '../common/values';

type HolderKind = 'role' | 'user' | 'group';

const GROUP_ADDITION = 'AWS::IAM::UserToGroupAddition';

/** Attaches the managed policies in `PolicyArns`. Terraform has such resources, and CloudFormation has none. */
export const POLICY_ATTACHMENT = 'PolicyAttachment';

const KINDS = new Map<string, HolderKind>([
  ['AWS::IAM::Role', 'role'],
  ['AWS::IAM::User', 'user'],
  ['AWS::IAM::Group', 'group'],
]);

/** The properties by which each type of policy names who holds it. */
const HOLDER_PROPERTIES = new Map<string, Partial<Record<HolderKind, string>>>([
  ['AWS::IAM::Policy', { role: 'Roles', user: 'Users', group: 'Groups' }],
  ['AWS::IAM::ManagedPolicy', { role: 'Roles', user: 'Users', group: 'Groups' }],
  ['AWS::IAM::RolePolicy', { role: 'RoleName' }],
  ['AWS::IAM::UserPolicy', { user: 'UserName' }],
  ['AWS::IAM::GroupPolicy', { group: 'GroupName' }],
  [GROUP_ADDITION, { user: 'Users' }],
  [POLICY_ATTACHMENT, { role: 'Roles', user: 'Users', group: 'Groups' }],
]);

/** A role, user or group that the templates define, or attach something to. */
interface Holder {
  readonly kind: HolderKind;
  readonly name: string;
  /** Its definition, or else the first resource that names it. */
  readonly resource: TemplateResource;
  readonly isDefined: boolean;
  attached: Attachment[];
  /** Another resource that defines the same name in another way. */
  readonly rival?: TemplateResource;
}

/** A resource that gives a holder a policy or a group. */
interface Attachment {
  readonly resource: TemplateResource;
  readonly onlyIf?: string;
}

interface ListedName {
  readonly name: string;
  readonly onlyIf?: string;
}

/** The roles, users and groups of the templates, with all that any stack attaches to them. */
export class IamHolders {
  private readonly byName = new Map<string, Holder>();
  private readonly byArn = once(() => {
    const roles = [...this.byName.values()].filter(({ kind, isDefined }) => kind === 'role' && isDefined);
    return new Map(roles.map((role) => [role.resource.attribute('Arn'), role]));
  });

  private readonly namedArns = once(() =>
    groupBy(new Set(this.named()), (arn) => keyOf(/:iam::(.*):(role|user)\/(?:[^$]*\/)?([^/]+)$/.exec(arn)?.slice(1))),
  );

  /** `named` gives the principals that statements name, since a policy names an existing role without its path. */
  constructor(
    resources: readonly TemplateResource[],
    private readonly named: () => Iterable<string>,
  ) {
    for (const resource of resources) {
      const kind = KINDS.get(resource.type);
      if (!kind) continue;
      const name = resource.ref();
      const key = `${resource.account} ${kind}/${name}`;
      const earlier = this.byName.get(key);
      const differs =
        earlier && keyOf(earlier.resource.definition.Properties) !== keyOf(resource.definition.Properties);
      const rival = differs ? earlier.resource : earlier?.rival;
      this.byName.set(key, { kind, name, resource, isDefined: true, attached: [], rival });
    }
    for (const resource of resources) {
      const properties = HOLDER_PROPERTIES.get(resource.type);
      for (const kind in properties) {
        for (const { name, onlyIf } of namesIn(resource, properties[kind as HolderKind]!)) {
          const holder = this.holder(kind as HolderKind, name, resource);
          holder.attached = appended(holder.attached, { resource, onlyIf });
        }
      }
    }
  }

  /** Each with the resource whose stack it belongs with. */
  public identities(): [TemplateResource, Identity][] {
    const holders = [...this.byName.values()].filter(({ kind }) => kind !== 'group');
    return holders.map((holder) => [holder.resource, readIdentity(holder, this.principalOf(holder))]);
  }

  public groups(): [TemplateResource, Group][] {
    const holders = [...this.byName.values()].filter(({ kind }) => kind === 'group');
    return holders.map((holder) => {
      const { resource, name, isDefined } = holder;
      const origin = isDefined ? resource.origin : undefined;
      return [resource, { arn: arnByName('group', name, resource), origin, policies: policiesOf(holder) }];
    });
  }

  /** A role as grants name it, given its name or its ARN. */
  public role(nameOrArn: string, user: TemplateResource): string {
    const holder = this.byName.get(`${user.account} role/${nameOrArn}`);
    if (holder) return this.principalOf(holder);
    return /^(?:arn:|\$\{)/.test(nameOrArn) ? nameOrArn : this.existingArn('role', nameOrArn, user);
  }

  private holder(kind: HolderKind, name: string, resource: TemplateResource): Holder {
    const key = `${resource.account} ${kind}/${name}`;
    // SAM's connectors name a role by its ARN.
    const known = this.byName.get(key) ?? this.byArn().get(name);
    return known ?? getOrCreate(this.byName, key, () => ({ kind, name, resource, isDefined: false, attached: [] }));
  }

  private principalOf({ kind, name, resource, isDefined }: Holder): string {
    if (isDefined) return resource.attribute('Arn');
    return name.startsWith('arn:') ? name : this.existingArn(kind, name, resource);
  }

  private existingArn(kind: HolderKind, name: string, resource: TemplateResource): string {
    return this.namedArns().get(keyOf([resource.account, kind, name]))?.[0] ?? arnByName(kind, name, resource);
  }
}

function arnByName(kind: HolderKind, name: string, { stack }: TemplateResource): string {
  return `arn:${stack.partition}:iam::${stack.account}:${kind}/${name}`;
}

/** Where an Fn::If cannot be decided, the names in both of its branches. */
function namesIn(resource: TemplateResource, property: string): ListedName[] {
  const read = (): ListedName[] =>
    branchesOf(writtenProperty(resource, property), resource.stack).flatMap(({ value, onlyIf }) =>
      asTexts(resource.resolve(value), property).map((name) => ({ name, onlyIf })),
    );
  return resource.guard([property], read, (name) => [{ name }]);
}

/* Most questions are about a few principals, and about one of these parts of the others. */
const withNames = lazyFields<Pick<Identity, 'names'>>('names');
const withTags = lazyFields<Pick<Identity, 'tags'>>('tags');
const withTrust = lazyFields<Pick<Identity, 'trustPolicy'>>('trustPolicy');
const withPolicies = lazyFields<Pick<Identity, 'identityPolicies' | 'boundary' | 'groups'>>(
  'identityPolicies',
  'boundary',
  'groups',
);

const HOLDER = Symbol('holder');

interface HeldIdentity {
  readonly [HOLDER]: Holder;
}

function readIdentity(holder: Holder, principal: string): Identity {
  const { resource, isDefined } = holder;
  const arn = resource.stack.placeholders.arns.get(principal);
  const known = { principal, arn, origin: isDefined ? resource.origin : undefined };
  // Not enumerable, so that a copy does not have it.
  const held = Object.defineProperty(known, HOLDER, { value: holder }) as typeof known & HeldIdentity;
  return withPolicies(withTrust(withTags(withNames(held, namesPart), tagsPart), trustPart), policiesPart);
}

function namesPart({ [HOLDER]: holder }: HeldIdentity): Pick<Identity, 'names'> {
  return { names: shortNames(holder) };
}

function tagsPart({ [HOLDER]: { isDefined, resource } }: HeldIdentity): Pick<Identity, 'tags'> {
  return { tags: isDefined ? readTags(resource) : new Map() };
}

function trustPart({ [HOLDER]: { isDefined, kind, resource } }: HeldIdentity): Pick<Identity, 'trustPolicy'> {
  const hasTrust = isDefined && kind === 'role';
  return { trustPolicy: hasTrust ? policyIn(resource, 'AssumeRolePolicyDocument', 'trust') : undefined };
}

function policiesPart({ [HOLDER]: holder }: HeldIdentity): Pick<Identity, 'identityPolicies' | 'boundary' | 'groups'> {
  return {
    identityPolicies: policiesOf(holder),
    boundary: holder.isDefined ? boundaryOf(attachedPolicies(holder.resource, 'PermissionsBoundary')) : undefined,
    groups: holder.kind === 'user' ? sureGroupsOf(holder) : undefined,
  };
}

export function readTags(resource: TemplateResource): Map<string, string> {
  const read = (): [string, string][] =>
    asList(resource.get('Tags')).map((tag) => [
      asText(dig(tag, 'Key'), 'the Key of a tag'),
      asText(dig(tag, 'Value') ?? '', 'the Value of a tag'),
    ]);
  return new Map(resource.guard(['Tags'], read, (placeholder) => [[placeholder, placeholder]]));
}

/** A boundary that may be absent, or may be either of two, cannot be relied on to limit anything. */
export function boundaryOf([boundary]: readonly IamPolicy[]): IamPolicy | undefined {
  if (boundary?.onlyIf === undefined) return boundary;
  const unreadable = `it has the boundary ${boundary.arn} only if ${boundary.onlyIf}`;
  return { origin: boundary.origin, statements: [], unreadable };
}

function policiesOf(holder: Holder): IamPolicy[] {
  const { resource, isDefined, attached } = holder;
  const own = isDefined ? [...inlinePolicies(resource), ...attachedPolicies(resource, 'ManagedPolicyArns')] : [];
  const added = attached
    .filter((one) => one.resource.type !== GROUP_ADDITION)
    .flatMap((one) =>
      one.resource.type === POLICY_ATTACHMENT
        ? attachedPolicies(one.resource, 'PolicyArns')
        : attachedPolicy(one, holder),
    );
  const unsure = unsureCauses(holder).map((unreadable) => ({ origin: resource.origin, statements: [], unreadable }));
  return [...own, ...added, ...unsure];
}

function attachedPolicy(attachment: Attachment, holder: Holder): IamPolicy {
  const { resource } = attachment;
  const id =
    resource.type === 'AWS::IAM::ManagedPolicy' ? { arn: resource.ref() } : { name: resource.get('PolicyName') };
  return policyIn(resource, 'PolicyDocument', 'identity', { ...id, onlyIf: attachedIf(attachment, holder) });
}

/** What must hold for the attachment to be there, given that its holder is. */
function attachedIf({ resource, onlyIf }: Attachment, { isDefined, resource: holder }: Holder): string | undefined {
  const comesWithHolder =
    isDefined && resource.stack === holder.stack && resource.definition.Condition === holder.definition.Condition;
  return comesWithHolder ? onlyIf : allConditions(onlyIf, deployedIf(resource));
}

/** Why it may have other policies than those that are listed. */
function unsureCauses(holder: Holder): string[] {
  const causes = groupsOf(holder).flatMap(({ name, onlyIf }) =>
    onlyIf ? `it is in the group ${name} only if ${onlyIf}` : [],
  );
  if (holder.rival) causes.push(`${describeOrigin(holder.rival.origin)} defines the same name in another way`);
  return causes;
}

function groupsOf(holder: Holder): ListedName[] {
  if (holder.kind !== 'user') return [];
  const additions = holder.attached.filter(({ resource }) => resource.type === GROUP_ADDITION);
  return [
    ...(holder.isDefined ? namesIn(holder.resource, 'Groups') : []),
    ...additions.flatMap((addition) =>
      namesIn(addition.resource, 'GroupName').map(({ name, onlyIf }) => ({
        name,
        onlyIf: allConditions(onlyIf, attachedIf(addition, holder)),
      })),
    ),
  ];
}

function sureGroupsOf(holder: Holder): string[] {
  const sure = groupsOf(holder).filter(({ onlyIf }) => onlyIf === undefined);
  return sure.map(({ name }) => arnByName('group', name, holder.resource));
}

function shortNames({ name, resource, isDefined }: Holder): string[] {
  const definition = isDefined ? resource : undefined;
  const path = definition?.origin.path?.replace(/\/(?:Resource|Default)$/, '');
  // A function's or a job's role goes by the name of its owner.
  const constructId = path
    ?.replace(/\/ServiceRole$/, '')
    .split('/')
    .pop();
  const qualified = definition && `${definition.stack.name}/${definition.logicalId}`;
  const names = [hasPlaceholder(name) ? undefined : name, constructId, path, definition?.logicalId, qualified];
  return [...new Set(names.filter((one): one is string => Boolean(one)))];
}
