import { GrantPermissionsCommand, RevokePermissionsCommand } from '@aws-sdk/client-lakeformation';
import type { Aws } from './aws';
import { unless } from './errors';
import { callerArn } from './identities';
import { toApiGrant } from './permissions';
import { getOrCreate, keyOf } from '../../model/collections';
import type { GrantStatement } from '../../model/statements';
import type { Target } from '../../model/targets';

/** An admin at work in one account. */
export class Session {
  private readonly loans = new Map<string, Promise<GrantStatement>>();

  constructor(readonly aws: Aws, readonly account: string, readonly log: (message: string) => void) {}

  /** An admin may grant itself anything, but holds little: it cannot even assign a tag that someone else created. */
  async borrow(permission: string, target: Target): Promise<void> {
    const key = keyOf(permission, target);
    try {
      await getOrCreate(this.loans, key, async () => {
        const grant: GrantStatement = { kind: 'grant', principal: await callerArn(this.aws), target, permissions: [permission], grantable: [] };
        await this.aws.lakeFormation.send(new GrantPermissionsCommand(toApiGrant(grant)));
        return grant;
      });
    } catch (error) {
      this.loans.delete(key);
      throw error;
    }
  }

  /** Revokes what was borrowed. */
  async close(aws: Aws = this.aws): Promise<void> {
    for (const [key, loan] of this.loans) {
      await unless(aws.lakeFormation.send(new RevokePermissionsCommand(toApiGrant(await loan))), /^(InvalidInput|EntityNotFound|AccessDenied)/);
      this.loans.delete(key);
    }
  }
}
