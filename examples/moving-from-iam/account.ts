import * as cdk from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as lf from 'cdk-lake-governance';

/** What the account had before Lake Formation: a bucket, a database and two teams that read through IAM. */
export interface ExistingAccount {
  readonly stack: cdk.Stack;
  readonly bucket: s3.IBucket;
  readonly sales: lf.LakeDatabase;
  readonly analyst: iam.IRole;
  readonly etl: iam.IRole;
}

export function existingAccount(app: cdk.App): ExistingAccount {
  const stack = new cdk.Stack(app, 'SalesLake', { env: { account: '111122223333', region: 'us-east-1' } });
  return {
    stack,
    bucket: s3.Bucket.fromBucketName(stack, 'Data', 'example-sales-data'),
    sales: lf.LakeDatabase.fromName(stack, 'Sales', 'sales'),
    analyst: iam.Role.fromRoleName(stack, 'Analyst', 'analyst'),
    etl: iam.Role.fromRoleName(stack, 'Etl', 'etl'),
  };
}
