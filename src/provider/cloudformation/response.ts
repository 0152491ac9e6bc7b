import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import type { Answer } from '../ledger/format';
import { retry } from '../service/timing';
import type { Clock } from '../service/timing';

const MAX_BYTES = 4096;

export async function respond(clock: Clock, event: CloudFormationCustomResourceEvent, physicalId: string, { status, reason }: Answer): Promise<void> {
  const { StackId, RequestId, LogicalResourceId } = event;
  const encode = (Reason?: string): Buffer => Buffer.from(JSON.stringify({
    Status: status, Reason, PhysicalResourceId: physicalId, StackId, RequestId, LogicalResourceId,
  }));
  let body = encode(reason);
  for (let length = MAX_BYTES; body.length > MAX_BYTES && length > 0; length -= 64) body = encode(`${reason!.slice(0, length)}...`);

  await retry(clock, () => 30, async () => {
    // The URL is signed for a request without a content type, and fetch adds none for bytes.
    const response = await fetch(event.ResponseURL, { method: 'PUT', body: new Uint8Array(body), signal: AbortSignal.timeout(10_000) });
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`CloudFormation's response URL answered ${response.status}`);
  });
}
