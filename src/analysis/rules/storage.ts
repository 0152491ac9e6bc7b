import { declaredOfKind, resourcesOfType } from './context';
import type { RuleContext, Violation } from './rule';
import { oncePer } from '../../model/memo';
import { withoutTrailingSlash } from '../../model/names';
import { bucketOfPath } from '../../model/s3';
import type { LocationStatement } from '../../model/statements';
import type { Evaluator } from '../evaluate/types';
import { ANYONE } from '../iam';
import type { Placed } from '../lake-set';
import type { Files } from '../routes/requests';
import type { Permit } from '../routes/types';
import type { Resource } from '../sources';

/** A registered S3 path, and what the templates say of its bucket. */
export interface RegisteredPath extends Placed<LocationStatement>, Files {
  /** The ARN, without a trailing slash. */
  readonly path: string;
  readonly bucketArn: string;
  readonly bucket?: Resource;
}

export const registeredStorage = oncePer((context: RuleContext): readonly RegisteredPath[] => {
  const buckets = new Map(
    resourcesOfType(context, 'AWS::S3::Bucket').map((bucket) => [bucket.attribute('Arn'), bucket]),
  );
  return declaredOfKind(context, 'location')
    .filter(({ statement }) => statement.arn.includes(':s3:::'))
    .map(({ statement, origin, lake }) => {
      const path = withoutTrailingSlash(statement.arn);
      const bucketArn = bucketOfPath(path);
      const { account, region } = lake;
      return { statement, origin, lake, account, region, path, bucketArn, bucket: buckets.get(bucketArn) };
    });
});

/**
 * The paths that only Lake Formation should open. In hybrid mode, whoever is not opted in is meant to read directly.
 */
export function enforcedStorage(context: RuleContext): RegisteredPath[] {
  return registeredStorage(context).filter(({ statement }) => !statement.flags.includes('hybrid'));
}

export function violationBy(
  evaluator: Evaluator,
  principal: string,
  { conditions, origins }: Permit,
  what: string,
): Violation {
  const name = principal === ANYONE ? 'everyone' : evaluator.nameOf(principal);
  const onlyIf = conditions.length > 0 ? `. That works if ${conditions.join(', and ')}` : '';
  return { subject: name, message: `${name} is allowed ${what}${onlyIf}.`, origin: origins[0] };
}
