import * as path from 'node:path';

/** Both src/cli and the bundle's assets/cli lie two folders below it. */
export const PACKAGE_ROOT = path.join(__dirname, '..', '..');
