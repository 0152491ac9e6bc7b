import type * as cdk from 'aws-cdk-lib';
import * as lf from 'cdk-lake-governance';
import { existingAccount } from './account';

/** The analysts move to their grants. The ETL role goes on with IAM. */
export function define(app: cdk.App): void {
  const { stack, bucket, sales, analyst } = existingAccount(app);
  new lf.DataLake(stack, 'Lake', { hybrid: true });
  new lf.DataLocation(stack, 'Location', { bucket });

  sales.table('orders').grantRead(analyst, { columns: ['id', 'amount'] });
  new lf.HybridOptIn(stack, 'Moved', { principals: [analyst] });
}
