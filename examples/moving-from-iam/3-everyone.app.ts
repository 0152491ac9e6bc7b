import type * as cdk from 'aws-cdk-lib';
import * as lf from 'cdk-lake-governance';
import { existingAccount } from './account';

/** Every team is on its grants. IAM-only access is still there, and unused. */
export function define(app: cdk.App): void {
  const { stack, bucket, sales, analyst, etl } = existingAccount(app);
  new lf.DataLake(stack, 'Lake', { hybrid: true });
  new lf.DataLocation(stack, 'Location', { bucket });

  sales.table('orders').grantRead(analyst, { columns: ['id', 'amount'] });
  sales.grantReadWrite(etl);
  new lf.HybridOptIn(stack, 'Moved', { principals: [analyst, etl] });
}
