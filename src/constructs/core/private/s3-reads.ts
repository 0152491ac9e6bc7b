import { CfnResource, Stack, Tokenization } from 'aws-cdk-lib';
import type { Reference } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { getOrCreate, groupBy } from '../../../model/collections';
import { matchesAction, matchesPattern } from '../../../model/iam';
import { oncePer } from '../../../model/memo';
import { lastSegment, withoutTrailingSlash } from '../../../model/names';
import { bucketOfPath, S3_READ_ACTIONS } from '../../../model/s3';
import type { SynthesisRun } from '../../../synthesis/account';
import { known, mayBeEqual, templateOf } from '../../../synthesis/environment';
import { hasToken, ReferenceResolver } from '../../../synthesis/placeholders';

/* What the app's own policies let anyone read straight from S3. */

export interface S3Read {
  /** The name of a role, user, group or service. For one without a fixed name, its construct's path in `${}`. */
  readonly reader: string;
  /** False for a group, an account or a service, which `directReaders` cannot name. */
  readonly isOneIdentity: boolean;
  /** As `bucket/key`, with IAM's wildcards. */
  readonly pattern: string;
  readonly policy: IConstruct;
}

/** The property that names each of these resources. */
const NAMES: Record<string, string | undefined> = {
  'AWS::S3::Bucket': 'bucketName',
  'AWS::IAM::Role': 'roleName',
  'AWS::IAM::User': 'userName',
};
const IDENTITY = /^AWS::IAM::(Role|User|Group)$/;
const MANY_IDENTITIES = /^(\*|\d{12}|.*:root|[\w.-]+\.amazonaws\.com)$/;
const READS_EVERY_BUCKET = /:iam::aws:policy\/AmazonS3(FullAccess|ReadOnlyAccess)$/;

const pseudoParametersOf = oncePer(
  ({ account, region }: Stack) =>
    new Map([
      ['AWS::Partition', 'aws'],
      ['AWS::AccountId', known(account) ?? 'account'],
      ['AWS::Region', known(region) ?? 'region'],
    ]),
);

/** A value with a name in place of each reference, so that one bucket or role reads the same from every stack. */
function withNames(scope: IConstruct, value: unknown): any {
  if (typeof value !== 'object' && !hasToken(String(value))) return value;
  const pseudo = pseudoParametersOf(Stack.of(scope));
  const nameOf = ({ target, displayName }: Reference): string => {
    if (!CfnResource.isCfnResource(target)) return pseudo.get(displayName) ?? `\${${target.node.path}.${displayName}}`;
    const fixed = withNames(target, (target as any)[NAMES[target.cfnResourceType] ?? '']);
    const name = typeof fixed === 'string' ? fixed : `\${${target.node.path.replace(/\/Resource$/, '')}}`;
    return displayName === 'Arn' && target.cfnResourceType === 'AWS::S3::Bucket' ? `arn:aws:s3:::${name}` : name;
  };
  return Tokenization.resolve(value, { scope, resolver: new ReferenceResolver(nameOf, pseudo), preparing: true });
}

function textWithNames(scope: IConstruct, text: string): string {
  if (!hasToken(text)) return text;
  const value = withNames(scope, text);
  return typeof value === 'string' ? value : `\${${JSON.stringify(value).replaceAll('}', ')')}}`;
}

/** An S3 URL or ARN, or a bucket's name, as `bucket/prefix`. */
export function resolveS3Path(scope: IConstruct, urlOrArn: string): string {
  return withoutTrailingSlash(textWithNames(scope, urlOrArn).replace(/^(arn:[^:]*:s3:::|s3[an]?:\/\/)/, ''));
}

/** A role's or user's ARN as the `reader` of an `S3Read`. */
export function readerOf(scope: IConstruct, arn: string): string {
  return lastSegment(textWithNames(scope, arn));
}

/** Finds the reads that reach a path. */
type ReadFinder = (path: string) => S3Read[];

/** The reads that reach a path in a bucket of this account. */
export function s3ReadsOf(run: SynthesisRun, account: string, path: string): S3Read[] {
  const { iamResources, byBucketPolicies, byIamPolicies } = policiesIn(run);
  const inAccount = (): CfnResource[] =>
    [...iamResources].flatMap(([stack, resources]) => (mayBeEqual(stack.account, account) ? resources : []));
  return [...byBucketPolicies(path), ...getOrCreate(byIamPolicies, account, () => readsBy(inAccount()))(path)];
}

const policiesIn = oncePer(({ app }: SynthesisRun) => {
  const resources = app.node.findAll().filter(CfnResource.isCfnResource);
  const iamResources = resources.filter(({ cfnResourceType }) => cfnResourceType.startsWith('AWS::IAM::'));
  return {
    iamResources: groupBy(iamResources, ({ stack }) => stack),
    byBucketPolicies: readsBy(resources.filter(({ cfnResourceType }) => cfnResourceType === 'AWS::S3::BucketPolicy')),
    byIamPolicies: new Map<string, ReadFinder>(),
  };
});

function readsBy(holders: readonly CfnResource[]): ReadFinder {
  const resources = holders.map(resolved);
  const attachments = resources.flatMap((holder) =>
    textsIn(holder.properties.ManagedPolicyArns).map((policy) => ({ policy, holder })),
  );
  const byPolicy = groupBy(attachments, ({ policy }) => policy);
  const reads = resources.flatMap((one) =>
    readsOf(
      one,
      (byPolicy.get(one.name) ?? []).map(({ holder }) => holder),
    ),
  );
  const byBucket = groupBy(reads, ({ pattern }) => (/[*?]/.test(bucketOfPath(pattern)) ? '*' : bucketOfPath(pattern)));
  return (path) => [
    ...(byBucket.get(bucketOfPath(path)) ?? []).filter(({ pattern }) => reachesPath(pattern, path)),
    ...(byBucket.get('*') ?? []).filter(({ pattern }) => matchesPattern(pattern, `${path}/x`)),
  ];
}

function reachesPath(pattern: string, path: string): boolean {
  const [fixed, ...rest] = pattern.split(/[*?]/);
  return fixed.startsWith(`${path}/`) || (rest.length > 0 && `${path}/`.startsWith(fixed));
}

/** What the reads need of an IAM resource or a bucket's policy. */
interface ResolvedResource {
  readonly resource: CfnResource;
  /** As other resources refer to it. */
  readonly name: string;
  readonly properties: any;
}

function resolved(resource: CfnResource): ResolvedResource {
  // A policy that is attached to nothing has no resource.
  const [template] = Object.values<any>(withNames(resource, templateOf(resource)).Resources ?? {});
  return { resource, name: withNames(resource, resource.ref), properties: template?.Properties ?? {} };
}

function readsOf({ resource, name, properties }: ResolvedResource, attachedTo: readonly ResolvedResource[]): S3Read[] {
  const identities = [{ resource, name }, ...attachedTo].filter((one) => IDENTITY.test(one.resource.cfnResourceType));
  const isGroup = (one: { resource: CfnResource }): boolean => one.resource.cfnResourceType === 'AWS::IAM::Group';
  const holders = [
    ...identities.map((one) => ({ reader: one.name, isOneIdentity: !isGroup(one) })),
    ...[properties.Roles, properties.Users].flatMap(textsIn).map((reader) => ({ reader, isOneIdentity: true })),
    // A user's Groups are those that it belongs to.
    ...textsIn(IDENTITY.test(resource.cfnResourceType) ? [] : properties.Groups).map((reader) => ({
      reader,
      isOneIdentity: false,
    })),
  ];

  const documents = [properties, ...listOf(properties.Policies)];
  const statements = documents.flatMap((one) => listOf(one.PolicyDocument?.Statement));
  if (textsIn(properties.ManagedPolicyArns).some((arn) => READS_EVERY_BUCKET.test(arn))) {
    statements.push({ Effect: 'Allow', Action: 's3:GetObject', Resource: '*' });
  }

  return statements.flatMap((statement) => {
    const patterns = patternsReadBy(statement);
    return [...holders, ...principalsOf(statement)].flatMap(({ reader, isOneIdentity }) =>
      patterns.map((pattern) => ({ reader: lastSegment(reader), isOneIdentity, pattern, policy: resource })),
    );
  });
}

function patternsReadBy({ Effect, Action, NotAction, Resource }: any): string[] {
  if (Effect !== 'Allow') return [];
  const patterns = textsIn(Resource).map((arn) => arn.replace(/^arn:[^:]*:s3:::/, ''));
  const covers = (actions: string[], read: string): boolean => actions.some((action) => matchesAction(action, read));
  const named = textsIn(Action).filter((action) => action !== '*');
  if (S3_READ_ACTIONS.some((read) => covers(named, read))) return patterns;

  const allowsTheRest = NotAction
    ? S3_READ_ACTIONS.some((read) => !covers(textsIn(NotAction), read))
    : textsIn(Action).includes('*');
  // An administrator's every action on every resource says nothing of a need for these files.
  return allowsTheRest ? patterns.filter((pattern) => pattern !== '*') : [];
}

function principalsOf({ Principal, Condition }: any): Pick<S3Read, 'reader' | 'isOneIdentity'>[] {
  const named = textsIn(Condition?.ArnEquals?.['aws:PrincipalArn']);
  const readers = named.length > 0 ? named : [Principal, Principal?.AWS, Principal?.Service].flatMap(textsIn);
  return readers.map((reader) => ({ reader, isOneIdentity: !MANY_IDENTITIES.test(reader) }));
}

function listOf(value: unknown): any[] {
  return [value ?? []].flat();
}

/** The texts of a property that takes one or several, with each `Fn::Sub` filled in as far as it is known. */
function textsIn(value: unknown): string[] {
  return listOf(value).flatMap((item) => {
    if (typeof item === 'string') return item;
    const [text, variables = {}] = listOf(item?.['Fn::Sub']);
    if (typeof text !== 'string') return [];
    const values: Record<string, unknown> = { 'AWS::Partition': 'aws', ...variables };
    return text.replace(/\$\{([^}]*)\}/g, (whole, name) => (typeof values[name] === 'string' ? values[name] : whole));
  });
}
