// Where an SSH agent may listen. Every path follows from the arguments.
import { execFile } from 'node:child_process';
import { posix, win32 } from 'node:path';

export interface AgentSearch {
  /** Empty, or what IdentityAgent takes: a path, `none`, `SSH_AUTH_SOCK` or `$VARIABLE`. */
  configured: string;
  env: Record<string, string | undefined>;
  home: string;
  platform: NodeJS.Platform;
}

/** 1Password answers here too when its agent is on. */
const WINDOWS_PIPE = String.raw`\\.\pipe\openssh-ssh-agent`;
const UNDER_HOME = ['.1password/agent.sock', '.bitwarden-ssh-agent.sock'];
const UNDER_MAC_HOME = [
  'Library/Group Containers/2BUA8C4S2C.com.1password/t/agent.sock',
  'Library/Containers/com.maxgoedjen.Secretive.SecretAgent/Data/socket.ssh',
];
const UNDER_RUNTIME_FOLDER = [
  'gcr/ssh',
  'keyring/ssh',
  'ssh-agent.socket',
  'openssh_agent',
  'gnupg/S.gpg-agent.ssh',
];

function askLaunchd(env: AgentSearch['env']): Promise<string> {
  return new Promise((resolve) => {
    const options = { env: { PATH: env.PATH }, timeout: 2000 };
    execFile('launchctl', ['getenv', 'SSH_AUTH_SOCK'], options, (error, stdout) => {
      resolve(error ? '' : stdout.trim());
    });
  });
}

function configuredSocket({ configured, env, home, platform }: AgentSearch): string | undefined {
  const typed = configured.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (typed === 'none') return '';
  if (/^(\$?SSH_AUTH_SOCK|\$\{SSH_AUTH_SOCK\})?$/.test(typed)) return undefined;
  if (/^\$\w+$/.test(typed)) return env[typed.slice(1)] ?? '';
  const variable = /\$\{(\w+)\}/g;
  if ([...typed.matchAll(variable)].some(([, name = '']) => !env[name])) return '';
  const path = typed.replace(variable, (_, name: string) => env[name] ?? '');
  return /^~[\\/]/.test(path) ? (platform === 'win32' ? win32 : posix).join(home, path.slice(2)) : path;
}

/** The likeliest first. An agent that the owner chose is never replaced by another. */
export async function agentSockets(search: AgentSearch): Promise<string[]> {
  const { env, home, platform } = search;
  const chosen = configuredSocket(search);
  if (chosen !== undefined) return chosen ? [chosen] : [];

  const under = (folder: string | undefined, names: string[]) =>
    folder ? names.map((name) => posix.join(folder, name)) : [];
  const usual =
    platform === 'win32'
      ? [WINDOWS_PIPE]
      : [
          ...(platform === 'darwin' ? [await askLaunchd(env), ...under(home, UNDER_MAC_HOME)] : []),
          ...under(home, UNDER_HOME),
          ...under(env.XDG_RUNTIME_DIR, UNDER_RUNTIME_FOLDER),
          ...under(home, ['.gnupg/S.gpg-agent.ssh']),
        ];
  return [...new Set([env.SSH_AUTH_SOCK ?? '', ...usual])].filter(Boolean);
}
