import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

interface Environment {
  env: NodeJS.ProcessEnv;
  platform: NodeJS.Platform;
  home: string;
}

const currentEnvironment = (): Environment => ({
  env: process.env,
  platform: process.platform,
  home: homedir(),
});

/** Where desktop programs keep their settings: Electron's `appData`. */
export function settingsFolders({ env, platform, home } = currentEnvironment()): string[] {
  if (platform === 'darwin') return [join(home, 'Library', 'Application Support')];
  // An assistant and the desktop session often disagree about these variables, so the default counts too.
  const [named, usual] =
    platform === 'win32'
      ? [env.APPDATA, join(home, 'AppData', 'Roaming')]
      : [env.XDG_CONFIG_HOME, join(home, '.config')];
  return named && resolve(named) !== usual ? [resolve(named), usual] : [usual];
}

/** The folders in which to look for the app, the likeliest first. */
export function dataFolders(environment = currentEnvironment()): string[] {
  const named = environment.env.GATEHOUSE_HOME;
  return named ? [resolve(named)] : settingsFolders(environment).map((folder) => join(folder, 'Gatehouse'));
}
