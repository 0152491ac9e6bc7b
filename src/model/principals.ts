import { oncePerText } from './memo';

/** Everyone whom IAM lets in. While it holds ALL on a table, narrower grants restrict nobody. */
export const IAM_ALLOWED_PRINCIPALS = 'IAM_ALLOWED_PRINCIPALS';

/** `permission-set:<name>` stands for that SSO permission set's role, which the provider looks up. */
export const PERMISSION_SET_PREFIX = 'permission-set:';

export type PrincipalKind =
  | 'role'
  | 'user'
  | 'saml'
  | 'quickSight'
  | 'identityCenter'
  | 'permissionSet'
  | 'account'
  | 'organization'
  | 'organizationalUnit'
  | 'allInAccount'
  | 'iamAllowedPrincipals';

const UNKNOWN = String.raw`\$\{[^}]*\}`;
const PART = `(?:${UNKNOWN}|[^:$])+`;
const ACCOUNT = String.raw`(\d{12}|${UNKNOWN})`;
const arn = (service: string, rest: string): RegExp => new RegExp(`^arn:${PART}:${service}:${rest}$`, 's');

const FORMS: ReadonlyArray<readonly [PrincipalKind, RegExp]> = [
  ['role', arn('iam', `:(${PART}):role/.+`)],
  ['user', arn('iam', `:(${PART}):user/.+`)],
  ['saml', arn('iam', `:(${PART}):saml-provider/.+:(?:user|group)/.+`)],
  ['quickSight', arn('quicksight', `${PART}:(${PART}):(?:user|group)/default/.+`)],
  ['identityCenter', arn('identitystore', '::(?:user|group)/.+')],
  ['organization', arn('organizations', `:${PART}:organization/.+`)],
  ['organizationalUnit', arn('organizations', `:${PART}:ou/.+/.+`)],
  ['account', /^(\d{12})$/],
  ['allInAccount', new RegExp(`^${ACCOUNT}:IAMPrincipals$`)],
  ['permissionSet', new RegExp(`^${PERMISSION_SET_PREFIX}.+$`)],
  ['iamAllowedPrincipals', new RegExp(`^${IAM_ALLOWED_PRINCIPALS}$`)],
];

export interface ParsedPrincipal {
  readonly kind: PrincipalKind;
  /** The account that it belongs to, where the identifier says so. */
  readonly account?: string;
}

/** Undefined for what Lake Formation does not accept, and for an identifier that is not known yet. */
export const parsePrincipal = oncePerText((principal): ParsedPrincipal | undefined => {
  for (const [kind, form] of FORMS) {
    const match = form.exec(principal);
    if (match) return { kind, account: match[1] };
  }
  return undefined;
});

/** `permission-set:<name>` for the role of that permission set. Any other text stays as it is. */
export function asPermissionSet(text: string): string {
  const name = /:role\/aws-reserved\/sso\.amazonaws\.com\/(?:[^/]+\/)?AWSReservedSSO_(.+)_[0-9a-f]{16}$/.exec(
    text,
  )?.[1];
  return name ? PERMISSION_SET_PREFIX + name : text;
}

export function allInAccount(account: string): string {
  return `${account}:IAMPrincipals`;
}

/** Whether a grant to this principal leaves `account`. False when either account is not known yet. */
export function isExternal(principal: string, account: string): boolean {
  const parsed = parsePrincipal(principal);
  if (parsed?.kind === 'organization' || parsed?.kind === 'organizationalUnit') return true;
  return isAccountId(parsed?.account) && isAccountId(account) && parsed?.account !== account;
}

/** Whether a grant to this principal is one for another account's admins to pass on. */
export function isWholeAccount(principal: string): boolean {
  const kind = parsePrincipal(principal)?.kind;
  return kind === 'account' || kind === 'organization' || kind === 'organizationalUnit';
}

export function isAccountId(text: string | undefined): boolean {
  return /^\d{12}$/.test(text ?? '');
}

/** Whether a grant to it goes to one holder. The other kinds stand for all the principals of some accounts. */
export function isSingleGrantee(kind: PrincipalKind | undefined): boolean {
  return kind !== undefined && ['role', 'user', 'saml', 'identityCenter', 'quickSight'].includes(kind);
}
