import type * as cdk from 'aws-cdk-lib';
import * as lf from 'cdk-lake-governance';
import { existingAccount } from './account';

/** Nobody's access changes: the lake and the location are hybrid, and nobody is opted in. */
export function define(app: cdk.App): void {
  const { stack, bucket } = existingAccount(app);
  new lf.DataLake(stack, 'Lake', { hybrid: true });
  new lf.DataLocation(stack, 'Location', { bucket });
}
