import { Stack } from 'aws-cdk-lib';
import type { CfnConnection } from 'aws-cdk-lib/aws-glue';
import type { Construct, IConstruct } from 'constructs';
import { fail } from '../../synthesis/problems';

const SECRET_NAME = /PASSWORD|PRIVATE_KEY|CLIENT_?SECRET|(ACCESS|REFRESH|JWT)_?TOKEN/i;

/** A reference, dynamic or not, leaves the value out of the template. */
export function refusePlainText(origin: Construct, holder: IConstruct, value: unknown): void {
  const resolved: unknown = Stack.of(holder).resolve(value);
  if (typeof resolved === 'string' && !resolved.includes('{{resolve:')) {
    fail(origin, `${holder.node.path} would put a credential in the template. Store it in Secrets Manager outside the app, `
      + 'and refer to that secret.');
  }
}

export function refuseCredentialsIn(origin: Construct, connection: CfnConnection): void {
  const visit = (value: unknown): void => {
    for (const [name, item] of typeof value === 'object' && value !== null ? Object.entries(value) : []) {
      if (SECRET_NAME.test(name) && !/^ENCRYPTED_/.test(name)) refusePlainText(origin, connection, item);
      visit(item);
    }
  };
  visit(Stack.of(connection).resolve(connection.connectionInput));
}
