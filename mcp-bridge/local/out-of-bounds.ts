/** What no transfer may read or write, wherever the allowed folders are. docs/local-files.md lists it. */
import { join, relative, sep } from 'node:path';
import { dataFolders, settingsFolders } from '../data-folder.ts';
import { resolveOnDisk, isInside, linkAt } from '../../main/local-files/real-path.ts';
import { STAGING_PREFIX } from '../../main/local-files/staging-folder.ts';
import { ANY_WSL_HOME, withAnyWslHome } from './wsl.ts';

const GATEHOUSE = 'part of Gatehouse itself';
const GIT = "Git's own data";
const ASSISTANT = "an assistant's configuration";
const CREDENTIALS = 'a place for credentials';
const START_UP = 'a start-up file';
const APP_DATA = "other programs' data";

type Table = Record<string, string[]>;
const words = (text: string) => text.trim().split(/\s+/);

/** Out of bounds at any depth. */
const anywhere: Table = {
  [GIT]: ['.git'],
  [ASSISTANT]: words(`
    .claude .claude.json .claude.json.backup .mcp.json CLAUDE.md CLAUDE.local.md claude_desktop_config.json
    .cursor .cursorrules .vscode copilot-instructions.md .copilot .codex .agents AGENTS.md AGENTS.override.md
    .gemini GEMINI.md .windsurf .windsurfrules .codeium .clinerules .continue`),
};

const inHome: Table = {
  [CREDENTIALS]: words(`
    .ssh .gnupg .aws .azure .kube .docker .password-store .pki .mozilla .netrc .git-credentials .npmrc
    .pypirc .pgpass .my.cnf .vault-token .terraform.d .cargo/credentials.toml .config/gh .config/gcloud
    .config/op .config/rclone .local/share/keyrings .local/share/kwalletd Library/Keychains`),
  [START_UP]: words(`
    .profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc .zlogin
    .zlogout .cshrc .tcshrc .kshrc .login .xprofile .xinitrc .pam_environment .gitconfig .config/git
    .config/fish .config/autostart .config/systemd .config/environment.d .config/powershell
    Library/LaunchAgents`),
};

/** Not looked for elsewhere: on macOS a glance into Documents raises a permission prompt. */
const inWindowsHome: Table = { [START_UP]: ['Documents/PowerShell', 'Documents/WindowsPowerShell'] };

const inSettings: Table = {
  [GATEHOUSE]: ['Gatehouse'],
  [ASSISTANT]: ['Claude', 'Cursor', 'Code', 'Code - Insiders', 'VSCodium', 'Windsurf'],
  [CREDENTIALS]: ['google-chrome', 'chromium', 'Google/Chrome', 'Firefox', 'Mozilla'],
  [START_UP]: ['Microsoft/Windows/Start Menu/Programs/Startup'],
};

/** On Windows, programs keep their logins here, and many are installed here too. */
function appDataFolders(home: string): string[] {
  if (process.platform !== 'win32') return [];
  const { APPDATA, LOCALAPPDATA } = process.env;
  const usual = ['Local', 'LocalLow', 'Roaming'].map((name) => join(home, 'AppData', name));
  return [...usual, ...[APPDATA, LOCALAPPDATA].flatMap((path) => (path ? [path] : []))];
}

/** Claude Code checks projects out here. Such a checkout is the user's work, not configuration. */
const WORKTREE = /^(.*)[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/;

/** Some disks ignore letter case, invisible characters, trailing dots and spaces, or a `:stream` suffix. */
function fold(name: string): string {
  if (/^[\w.-]*\w$/.test(name)) return name.toLowerCase();
  const plain = name.normalize('NFKC').replace(/\p{Cf}|:.*/gsu, '');
  return plain.toLowerCase().replace(/(?<![. ])[. ]+$/, '');
}

const foldPath = (path: string) => withAnyWslHome(path).split(sep).map(fold).join(sep);

/** A path and each folder above it, folded. */
function withAncestors(path: string): string[] {
  let step = '';
  return withAnyWslHome(path)
    .split(sep)
    .map((name, index) => (step += (index > 0 ? sep : '') + fold(name)));
}

function rows(table: Table, folder = '') {
  return Object.entries(table).flatMap(([why, names]) =>
    names.map((name) => ({ path: join(folder, name), why })),
  );
}

const inLinuxHome = (home: string) => [...rows(inHome, home), ...rows(inSettings, join(home, '.config'))];

// GIT~1 is the short name by which Windows knows .git.
const names = new Map([...rows(anywhere), { path: 'GIT~1', why: GIT }].map((r) => [fold(r.path), r.why]));

export class OutOfBounds {
  readonly #forbidden = new Map<string, string>();
  readonly #ancestors = new Set<string>();
  readonly #worktrees: string[];

  /** `homes` are the account's home folder, and then its home inside WSL. */
  constructor(allowed: string[], ownFile: string, homes: string[]) {
    const [home = '', ...wslHomes] = homes;
    const { CLAUDE_CONFIG_DIR, CODEX_HOME } = process.env;
    const forbidden = [
      ...rows({ [GATEHOUSE]: [...dataFolders(), ownFile, process.execPath] }),
      ...rows({ [ASSISTANT]: [CLAUDE_CONFIG_DIR, CODEX_HOME].flatMap((path) => (path ? [path] : [])) }),
      ...rows({ [APP_DATA]: appDataFolders(home) }),
      ...rows(inHome, home),
      ...wslHomes.flatMap(inLinuxHome),
      ...(process.platform === 'win32' ? rows(inWindowsHome, home) : []),
      ...settingsFolders().flatMap((folder) => rows(inSettings, folder)),
      // Configuration is often a link to a file with an innocent name, in a folder of dotfiles.
      ...[home, ...allowed].flatMap((folder) => rows(anywhere, folder)).filter(({ path }) => linkAt(path)),
    ];
    for (const { path, why } of forbidden) {
      const { end, links } = resolveOnDisk(path);
      for (const spelling of [path, end]) this.#forbidden.set(foldPath(spelling), why);
      for (const step of [path, end, ...links].flatMap(withAncestors)) this.#ancestors.add(step);
    }
    for (const { path, why } of inLinuxHome(ANY_WSL_HOME)) this.#forbidden.set(foldPath(path), why);
    this.#worktrees = allowed.flatMap((folder) => WORKTREE.exec(folder)?.[0] ?? []);
  }

  /** What an absolute path is, if it is out of bounds. Links are not followed. */
  why(path: string): string | undefined {
    const worktree = this.#worktrees.find((folder) => isInside(folder, path));
    for (const name of (worktree ? relative(worktree, path) : path).split(sep)) {
      const why = name.startsWith(STAGING_PREFIX) ? GATEHOUSE : names.get(fold(name));
      if (why) return why;
    }
    const steps = withAncestors(path);
    return steps
      .map((step, index) => {
        const why = this.#forbidden.get(step);
        // The temporary folder lies in %LOCALAPPDATA%, and is for anybody's use.
        return why === APP_DATA && steps[index + 1] === `${step}${sep}temp` ? undefined : why;
      })
      .findLast(Boolean);
  }

  /** Whether a link at this path, such as ~/.config, decides where one of the forbidden paths leads. */
  leadsToForbidden(path: string): boolean {
    return this.#ancestors.has(foldPath(path));
  }
}
