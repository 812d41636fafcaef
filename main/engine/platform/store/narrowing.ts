import { isDeepStrictEqual } from 'node:util';
import { level, type Server, type Settings } from '../../../contract/settings.ts';

const includesAll = (all: string[], some: string[]) => some.every((one) => all.includes(one));
const isNoLonger = (next: number | null, old: number | null) => (next ?? Infinity) <= (old ?? Infinity);

function narrowsServer(old: Server | undefined, next: Server): boolean {
  if (!old) return false;
  const { timeLimitMinutes, patterns, autoRehearse, sites, allowances, variableNames } = next;
  return (
    isDeepStrictEqual(next, {
      ...old,
      level: next.level,
      timeLimitMinutes,
      patterns,
      autoRehearse,
      sites,
      allowances,
      variableNames,
    }) &&
    includesAll(old.sites, sites) &&
    includesAll(old.variableNames, variableNames) &&
    allowances.every((one) => old.allowances.includes(one)) &&
    (old.autoRehearse || !autoRehearse) &&
    level.options.indexOf(next.level) <= level.options.indexOf(old.level) &&
    isNoLonger(timeLimitMinutes, old.timeLimitMinutes) &&
    (['alwaysAsk', 'never', 'secretPaths'] as const).every((list) =>
      includesAll(patterns[list], old.patterns[list]),
    )
  );
}

/** Whether an edit does nothing but take rights away from assistants. */
export function narrowsAccess(old: Settings, next: Settings): boolean {
  const { confirmationFlag, offWhenLocked, offAfterIdleMinutes } = next.preferences;
  const preferences = { ...old.preferences, confirmationFlag, offWhenLocked, offAfterIdleMinutes };
  return (
    isDeepStrictEqual(next, {
      ...old,
      servers: next.servers,
      localFolders: next.localFolders,
      preferences,
    }) &&
    next.servers.length === old.servers.length &&
    next.servers.every((server, index) => narrowsServer(old.servers[index], server)) &&
    includesAll(old.localFolders, next.localFolders) &&
    confirmationFlag === old.preferences.confirmationFlag &&
    (offWhenLocked || !old.preferences.offWhenLocked) &&
    isNoLonger(offAfterIdleMinutes, old.preferences.offAfterIdleMinutes)
  );
}
