import type * as cdk from 'aws-cdk-lib';
import * as lf from 'cdk-lake-governance';
import { existingAccount } from './account';

/** IAM-only access ends, for the tables that exist and for new ones. */
export function define(app: cdk.App): void {
  const { stack, bucket, sales, analyst, etl } = existingAccount(app);
  new lf.DataLake(stack, 'Lake');
  new lf.DataLocation(stack, 'Location', { bucket });

  sales.table('orders').grantRead(analyst, { columns: ['id', 'amount'] });
  sales.grantReadWrite(etl);
  sales.enforce();
}
