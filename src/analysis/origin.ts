import type { Origin } from './estate';

/** Where to look: the construct if it is known, else the stack and logical id, else the file. */
export function describeOrigin({ file, stack, logicalId, path }: Origin): string {
  return path ?? (logicalId === undefined ? file : `${stack ?? file}/${logicalId}`);
}

/** The same for all that one template resource declares. */
export function resourceKey({ stack, logicalId }: Pick<Origin, 'stack' | 'logicalId'>): string {
  return `${stack}\n${logicalId}`;
}
