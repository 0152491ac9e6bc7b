import { Stack } from 'aws-cdk-lib';
import type { LakeCatalog } from '../../catalog/lake-catalog';
import { toRead } from '../../lake/private/iam-actions';
import { sortedSet } from '../../model/collections';
import { isWithin } from '../../model/names';
import type { Account } from '../../synthesis/account';
import type { Allowance, Declaration } from '../../synthesis/declaration';
import { atSynthesis } from '../../synthesis/declare';

/** Glue checks an action on every catalog above a table. So once something in this one is tagged, the IAM policy of a grant by tag names it too. */
export function admitTagReaders(catalog: LakeCatalog): void {
  atSynthesis(catalog, { derive: (account) => widenedGrants(account, catalog) });
}

function widenedGrants(account: Account, catalog: LakeCatalog): Declaration[] {
  const { region } = Stack.of(catalog);
  const tagged = sortedSet(account.entriesOf('assignment').map(({ statement }) => statement.target.catalog))
    .filter((id) => isWithin(id, account.spell(catalog.catalogId)));
  // The last allowance of a reader is that on the catalogs alone.
  const onCatalogs = tagged.map((id) => toRead({ region, catalog: account.placeholders.restore(id) }).at(-1)!);
  if (onCatalogs.length === 0) return [];
  const resources = onCatalogs.flatMap((allowance) => allowance.resources);
  const widen = ({ actions }: Allowance): Allowance[] => (actions[0].startsWith('glue:') ? [{ actions, resources }] : []);

  return account.entriesOf('grant').flatMap(({ statement: { target }, declaration }) => {
    const { iam } = declaration;
    return iam && target.kind === 'tagPolicy' && account.owns(target)
      ? [{ ...declaration, iam: { ...iam, allow: [...onCatalogs, ...iam.allow.flatMap(widen)] } }]
      : [];
  });
}
