/** What comes before the bucket in an S3 ARN. */
export const S3_ARN_PREFIX = /^arn:[^:]*:s3:::/;

/** The same in a URL, in any of the schemes that Hadoop has had. */
export const S3_URL_PREFIX = /^s3[an]?:\/\//;

/** An S3 URL as an ARN. Any other text stays as it is. */
export function toS3Arn(url: string, partition: string): string {
  return url.replace(S3_URL_PREFIX, `arn:${partition}:s3:::`);
}

/** `bucket/prefix` */
export function s3PathOf(arn: string): string {
  return arn.replace(S3_ARN_PREFIX, '');
}
