import type { Account } from './account';
import type { Declaration, DeclaredLake } from './declaration';
import { mayShareEnvironment } from './environment';
import { SETTINGS_STEP } from './placement';
import type { Problems } from './problems';
import { Registry } from './registry';
import type { Settings, SettingsRequest } from './registry';
import { groupBy } from '../model/collections';
import { error, warning } from '../model/problem';

/** The version that sharing needs where a location is in hybrid mode. */
const HYBRID_SHARING_VERSION = '4';

/** All that the app asks of a lake's settings, as statements of the lake's own stack: it is their only writer. */
export function declareSettings(lake: DeclaredLake, account: Account): Declaration[] {
  const registry = Registry.of(lake.construct);
  if (!lake.writesSettings) return [];
  const requests: Pick<SettingsRequest, 'origin' | 'settings'>[] = [...groupBy(registry.settings, ({ stack }) => stack)]
    .flatMap(([stack, own]) => (mayShareEnvironment(stack, lake.stack) && registry.findLake(stack) === lake ? own : []));
  const share = account.entriesOf('grant').find(({ declaration }) => declaration.isShare);
  if (share && !lake.native && account.isHybrid) {
    requests.push({ origin: share.declaration.origin, settings: { crossAccountVersion: HYBRID_SHARING_VERSION } });
  }
  // One declaration from the lake, so that the rules see the lists whole.
  const settings: Record<string, unknown> = {};
  for (const [field, value] of requests.flatMap((request) => Object.entries(request.settings))) {
    const before = settings[field] as string | string[] | undefined;
    if (value !== undefined) settings[field] = Array.isArray(value) ? [...before ?? [], ...value] : [before ?? '', value].sort()[1];
  }
  return [{
    origin: lake.construct,
    statement: { kind: 'settings', ...settings as Settings },
    homes: [lake.stack],
    pinned: true,
    step: SETTINGS_STEP,
  }];
}

export function checkSettingsRequests(requests: readonly SettingsRequest[], problems: Problems): void {
  for (const { origin, stack, settings: { crossAccountVersion, ...others } } of requests) {
    const lake = Registry.of(origin).lakeOf(stack, origin);
    const { path } = lake.construct.node;
    const unmet = Number(crossAccountVersion) > (lake.crossAccountVersion ?? 1);
    if (origin === lake.construct) continue;
    if (unmet && lake.native && lake.writesSettings) {
      problems.add([origin], error('crossAccountVersion', `this needs cross-account version ${crossAccountVersion}, `
        + "and the native settings resource cannot tell whether writing it would lower the account's. "
        + `Set crossAccountVersion on ${path} to ${crossAccountVersion}, or to the account's if that is higher.`));
    } else if (unmet && !lake.writesSettings) {
      problems.add([origin], warning('settingsElsewhere', `this needs cross-account version ${crossAccountVersion} or higher, `
        + `and ${path} does not write the settings. Raise it where they are written, then state it here as crossAccountVersion.`));
    }
    if (Object.keys(others).length > 0 && !lake.writesSettings) {
      problems.add([origin], warning('settingsElsewhere', `this needs ${JSON.stringify(stack.resolve(others))} in the data lake settings, `
        + `and ${path} does not write them. Add it where they are written.`));
    }
  }
}
