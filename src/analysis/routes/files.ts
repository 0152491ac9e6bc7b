import { allCells } from './cells';
import { allPermits, candidatesAmong, doubtOf, isCaller, isOwnLimit, onlyIf, permitOf } from './permits';
import { keyRequest, objectRequest } from './requests';
import type { Files } from './requests';
import type { Candidates, LastStep, Permit, StepFinder, StepTo } from './types';
import { getOrCreate } from '../../model/collections';
import { once, oncePer } from '../../model/memo';
import { bucketOfPath, S3_ARN_PREFIX, S3_READ_ACTIONS } from '../../model/s3';
import { accountOfCatalog } from '../../model/targets';
import type { GovernedTable, Who } from '../evaluate/types';
import type { Iam } from '../iam';
import { allOf, ANYONE, anyOf } from '../iam';
import type { IamDecision, IamRequest } from '../iam/types';
import type { Identity, LakeSet } from '../lake-set';
import type { StorageResource } from '../policies';

/** Only S3 calls this, as the role with which it copies a bucket's files to another. */
const REPLICATE = 's3:GetObjectVersionForReplication';
const PUT_POLICY = 's3:PutBucketPolicy';
const DELETE_POLICY = 's3:DeleteBucketPolicy';
const PUT_ACL = 's3:PutObjectAcl';
const KEY_EDITS = ['kms:PutKeyPolicy', 'kms:CreateGrant'];

/** For each request that leads to some files, those whom IAM allows it, or may. */
type Allowed = readonly ReadonlyMap<string, IamDecision>[];

export function filesOf({ location, catalog, region, view }: GovernedTable): Files | undefined {
  if (location === undefined || view) return undefined;
  const isInS3 = S3_ARN_PREFIX.test(location) || location.startsWith('${');
  return isInS3 ? { path: location, account: accountOfCatalog(catalog), region } : undefined;
}

/** Reading a table's files in S3, and editing the bucket's or the key's policy so as to. */
export class FileSteps implements StepFinder {
  /** Those whom S3 treats alike may differ in what the key allows them. */
  private readonly oneByOne = oncePer((list: Candidates): Candidates =>
    list.map(({ principal }) => ({ principal, likeness: principal })),
  );

  /** Once everyone has been judged on some files, those who are not among these need not be judged again. */
  private readonly allowed = new WeakMap<Files, Allowed>();
  private readonly byBucket = new Map<string, { readonly whole?: Files }>();
  private readonly places = new WeakMap<GovernedTable, Files>();

  private readonly candidatesAt = oncePer((files: Files): Candidates[] => {
    const requests = [...this.everyRead(files), ...policyRequests(files)];
    if (this.iam.storage(files.path)?.hasAcls) requests.push(objectRequest(PUT_ACL, files));
    const allowed = requests.map((request) => this.iam.whoMay(request));
    this.allowed.set(files, allowed);
    return [...allowed.map((callers) => this.listOf(callers, files)), this.replicators()];
  });

  private readonly readersAt = oncePer((files: Files): Candidates[] => [
    ...this.everyRead(files).map((request) => this.listOf(this.iam.whoMay(request), files)),
    this.replicators(),
  ]);

  private readonly replicators = once((): Candidates =>
    this.iam
      .identities()
      .filter(({ principal }) => this.trustsS3(principal))
      .map(({ principal }) => ({ principal, likeness: principal })),
  );

  /** The whole of each bucket that holds a table, once for each account that has tables in it. */
  private readonly buckets = once((): Files[] => {
    const buckets = new Map<string, Files>();
    for (const { tables, region } of this.lakeSet.lakes) {
      for (const { location, catalog } of tables) {
        if (location === undefined) continue;
        const path = bucketOfPath(location);
        getOrCreate(buckets, `${catalog} ${path}`, () => ({ path, account: accountOfCatalog(catalog), region }));
      }
    }
    return [...buckets.values()];
  });

  constructor(
    private readonly iam: Iam,
    private readonly lakeSet: LakeSet,
  ) {}

  public candidates(table: GovernedTable): Candidates[] {
    const files = filesOf(table);
    if (!files) return [];
    return this.candidatesAt(getOrCreate(this.places, table, () => this.standIn(files)));
  }

  /** Whether the files must have the bucket's key, which a policy may ask of some paths only. */
  public classOf(table: GovernedTable): boolean {
    const files = filesOf(table);
    return files !== undefined && this.iam.keyOfBucket(files.path) !== undefined && this.requiresKey(files);
  }

  /** Those whom S3 lets read, or may. */
  public readers(files: Files): Candidates[] {
    return this.readersAt(this.standIn(files));
  }

  public steps(who: Who, table: GovernedTable): StepTo[] {
    const files = filesOf(table);
    if (!files || !isCaller(who)) return [];
    const { principal } = who;
    const place = this.places.get(table);
    const isLeftOut = place && this.allowed.get(place)?.every((callers) => !callers.has(principal));
    if (isLeftOut && this.iam.identity(principal)?.principal === principal && !this.trustsS3(principal)) return [];
    return this.stepsTo(files, principal).map((step) => ({ step, cells: allCells(table) }));
  }

  /** A decision on a whole bucket is no only if it is no for each path there. */
  public holdersBehind(principal: string): string[] | undefined {
    const { iam } = this;
    const actions = this.readActions(principal);
    if (actions.some((action) => iam.hasAwsPolicyFor(principal, action))) return undefined;
    for (const bucket of this.buckets()) {
      if (iam.storage(bucket.path)?.hasAcls || iam.accessPointsOf(bucket.path).length > 0) return undefined;
      const requests = [...actions.map((action) => objectRequest(action, bucket)), ...policyRequests(bucket)];
      if (this.best(principal, requests).answer !== 'no') return undefined;
    }
    return [];
  }

  /** What lets a principal read files: S3, and the bucket's key. */
  public read(principal: string | Identity, files: Files): Permit | undefined {
    return this.withKey(this.fetch(principal, files), principal, files);
  }

  /** The same, or else what lets it edit the bucket's or the key's policy so as to. */
  public reach(principal: string | Identity, files: Files): Permit | undefined {
    return this.stepsTo(files, principal).sort((a, b) => doubtOf(a) - doubtOf(b))[0];
  }

  /** The actions by which a principal would read a file. */
  public readActions(principal: string | Identity): string[] {
    return typeof principal === 'string' && this.trustsS3(principal)
      ? [...S3_READ_ACTIONS, REPLICATE]
      : S3_READ_ACTIONS;
  }

  /** The whole bucket where no policy tells two of its paths apart, so that all of them share what is worked out. */
  private standIn(files: Files): Files {
    const { iam } = this;
    const path = bucketOfPath(files.path);
    if (/[$*?]/.test(files.path.slice(path.length))) return files;
    const { whole } = getOrCreate(this.byBucket, `${files.account} ${path}`, () => {
      const bucket = { ...files, path };
      const isPlain = S3_ARN_PREFIX.test(path) && !iam.storage(path)?.hasAcls && iam.accessPointsOf(path).length === 0;
      const isAlike = isPlain && this.everyRead(bucket).every((request) => iam.treatsPathsAlike(request));
      return { whole: isAlike ? bucket : undefined };
    });
    return whole ?? files;
  }

  private stepsTo(files: Files, principal: string | Identity): LastStep[] {
    const fetch = this.fetch(principal, files);
    const read = this.withKey(fetch, principal, files);
    const steps: LastStep[] = read ? [{ ...read, kind: 'files' }] : [];
    if (!read || doubtOf(read) > 0) steps.push(...this.policyEdits(principal, files, fetch));
    if (steps.length === 0) steps.push(...this.aclEdits(principal, files));
    return steps;
  }

  private fetch(principal: string | Identity, files: Files): IamDecision {
    const requests = this.readActions(principal).map((action) => objectRequest(action, files));
    const direct = this.best(principal, requests);
    const points = this.iam.accessPointsOf(files.path);
    if (points.length === 0) return direct;
    const through = points.flatMap((point) => requests.map((request) => this.through(point, principal, request)));
    return surest(direct.answer === 'yes' ? [direct] : [...through, direct]) ?? direct;
  }

  /** Both the access point and the bucket must allow it. */
  private through(point: StorageResource, principal: string | Identity, request: IamRequest): IamDecision {
    const context = { 's3:DataAccessPointArn': point.arn, 's3:DataAccessPointAccount': point.account };
    return allOf(
      [onAccessPoint(point, request), request].map((one) => this.iam.decide(principal, { ...one, context })),
    );
  }

  private everyRead(files: Files): IamRequest[] {
    const requests = readRequests(files);
    if (this.replicators().length > 0) requests.push(objectRequest(REPLICATE, files));
    const points = this.iam.accessPointsOf(files.path);
    return [...requests, ...points.flatMap((point) => requests.map((request) => onAccessPoint(point, request)))];
  }

  /** An ACL names accounts, so it opens a file to another account of the editor's, unless the bucket denies that. */
  private aclEdits(principal: string | Identity, files: Files): LastStep[] {
    if (!this.iam.storage(files.path)?.hasAcls) return [];
    const edit = this.iam.decide(principal, objectRequest(PUT_ACL, files));
    const outside = this.iam.decide(ANYONE, objectRequest('s3:GetObject', files));
    if (outside.answer === 'no' && outside.deniedBy.length > 0) return [];
    const permit = this.withKey(edit, ANYONE, files);
    return permit ? [{ ...permit, kind: 'selfGrant', how: 'objectAcl' }] : [];
  }

  private trustsS3(role: string): boolean {
    const statements = this.iam.identity(role)?.trustPolicy?.statements;
    return statements?.some(({ principals }) => principals?.includes('s3.amazonaws.com')) === true;
  }

  /**
   * A bucket's key is only its default: files from before it was set, and those of a writer that asks for S3's own
   * encryption, as Athena can, are read without it. So the key stops a reader only where the bucket refuses such files.
   */
  private withKey(inS3: IamDecision, principal: string | Identity, files: Files): Permit | undefined {
    if (inS3.answer === 'no') return undefined;
    const permit = permitOf(inS3);
    const key = this.iam.keyOfBucket(files.path);
    if (key === undefined) return permit;
    const decrypt = this.iam.decide(principal, keyRequest('kms:Decrypt', key, files));
    if (decrypt.answer !== 'no') return allPermits(permit, permitOf(decrypt));
    if (!this.requiresKey(files)) {
      return allPermits(permit, onlyIf("a file was written without the bucket's key, which it may not use"));
    }
    // No template makes a grant on a key, and a snapshot does not list those that exist.
    const mayHaveGrant = this.iam.storage(key)?.origin.how === 'live' && decrypt.deniedBy.length === 0;
    return mayHaveGrant ? allPermits(permit, onlyIf("a grant on the bucket's key lets it decrypt")) : undefined;
  }

  private requiresKey(files: Files): boolean {
    const context = {
      's3:x-amz-server-side-encryption': 'AES256',
      's3:x-amz-server-side-encryption-aws-kms-key-id': null,
    };
    const { answer, deniedBy } = this.iam.decide(ANYONE, { ...objectRequest('s3:PutObject', files), context });
    const isAboutEncryption = ({ key }: { key: string }): boolean => key.toLowerCase() in context;
    return answer === 'no' && deniedBy.some(({ statement }) => statement.conditions?.every(isAboutEncryption));
  }

  private policyEdits(principal: string | Identity, files: Files, fetch: IamDecision): LastStep[] {
    const opens = this.opensBucket(principal, files, fetch);
    const inS3 = fetch.answer === 'no' ? opens : fetch;
    const key = this.iam.keyOfBucket(files.path);
    if (key !== undefined && inS3 && inS3.answer !== 'no') {
      const edit = this.best(
        principal,
        KEY_EDITS.map((action) => ({ action, resource: key })),
      );
      const permit = allPermits(permitOf(edit), permitOf(inS3));
      const how = inS3 === fetch ? 'keyPolicy' : 'bucketPolicy';
      if (edit.answer !== 'no') return [{ ...permit, kind: 'selfGrant', how }];
    }
    const permit = opens && this.withKey(opens, principal, files);
    return permit ? [{ ...permit, kind: 'selfGrant', how: 'bucketPolicy' }] : [];
  }

  /** Writing a bucket policy that lets it in, or deleting the one that keeps it out. Undefined where neither helps. */
  private opensBucket(principal: string | Identity, files: Files, fetch: IamDecision): IamDecision | undefined {
    if (fetch.answer === 'yes' || isOwnLimit(fetch)) return undefined;
    const writes = this.iam.decide(principal, onBucket(PUT_POLICY, files));
    if (!fetch.deniedBy.some(({ statement }) => statement.principals)) return writes;
    const deletes = this.iam.decide(principal, onBucket(DELETE_POLICY, files));
    const requests = readRequests(files).map((request) => ({ ...request, ignoresResourcePolicy: true }));
    return anyOf([writes, allOf([deletes, this.best(principal, requests)])]);
  }

  private best(principal: string | Identity, requests: readonly IamRequest[]): IamDecision {
    const decisions = requests.map((request) => this.iam.decide(principal, request));
    return surest(decisions) ?? decisions[0];
  }

  private listOf(callers: ReadonlyMap<string, IamDecision>, { path }: Files): Candidates {
    const list = candidatesAmong(callers);
    return this.iam.keyOfBucket(path) === undefined ? list : this.oneByOne(list);
  }
}

function surest(decisions: readonly IamDecision[]): IamDecision | undefined {
  return decisions.filter(({ answer }) => answer !== 'no').sort((a, b) => doubtOf(a) - doubtOf(b))[0];
}

function onAccessPoint({ arn }: StorageResource, { action, resource }: IamRequest): IamRequest {
  return { action, resource: `${arn}/object${resource.slice(bucketOfPath(resource).length)}` };
}

function readRequests(files: Files): IamRequest[] {
  return S3_READ_ACTIONS.map((action) => objectRequest(action, files));
}

function policyRequests(files: Files): IamRequest[] {
  return [onBucket(PUT_POLICY, files), onBucket(DELETE_POLICY, files)];
}

function onBucket(action: string, { path, account }: Files): IamRequest {
  return { action, resource: bucketOfPath(path), account };
}
