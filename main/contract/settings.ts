import { z } from 'zod';

export const SETTINGS_VERSION = 2;

export const level = z.enum(['look_only', 'ask_here', 'client_confirms']);
export type Level = z.infer<typeof level>;

export const levelNames: Record<Level, string> = {
  look_only: 'Look only',
  ask_here: 'Ask me here',
  client_confirms: 'Claude Code confirms',
};

const patternList = z.array(z.string().max(1000)).max(500);
export const ownerPatterns = z.object({
  alwaysAsk: patternList,
  never: patternList,
  secretPaths: patternList,
});
export type OwnerPatterns = z.infer<typeof ownerPatterns>;

const PORT = 'The port is a number from 1 to 65535.';

export const description = z.string().trim().max(500, 'A description has at most 500 characters.');

export const tags = z
  .array(
    z
      .string()
      .trim()
      .regex(/^[\p{L}\p{N}._-]{1,40}$/u, 'A tag is one word of letters, digits, ".", "_" or "-".'),
  )
  .max(20, 'A server has at most 20 tags.');

/** Tags and names are told apart without regard to case. */
export const nameKey = (text: string) => text.trim().normalize().toLowerCase();

export const isTag = (name: string) => nameKey(name).startsWith('tag:');

/** Windows' "Copy as path" and terminals put a path in quotes. */
const path = z
  .string()
  .trim()
  .overwrite((text) => text.replace(/^["“”](.*)["“”]$|^['‘’](.*)['‘’]$/, '$1$2'))
  .max(4096);

/** How an account that is not root works as root. `auto` is sudo, or doas on a server that has only that. */
export const rootBy = z.enum(['auto', 'sudo', 'doas', 'su']);
export type RootBy = z.infer<typeof rootBy>;
export type RootProgram = Exclude<RootBy, 'auto'>;

/** What the owner types in the server form, apart from secrets. */
export const serverForm = z.object({
  name: z
    .string()
    .trim()
    .min(1, 'Give the server a name.')
    .max(64, 'A name has at most 64 characters.')
    .regex(/^(?!tag:)[^\p{Cc}\p{Cf}]*$/iu, 'A name cannot start with "tag:" or hold invisible characters.'),
  address: z
    .string()
    .trim()
    .max(253)
    .regex(/^[\p{L}\p{N}._:%-]*$/u, 'The address is a host name or an IP address, with no user or spaces.'),
  port: z.int(PORT).min(1, PORT).max(65535, PORT),
  user: z.string().trim().max(256),
  /**
   * `key` is a file, taken from the SSH agent instead while its passphrase is not known. `pasted_key` is kept
   * in the keychain. `agent` offers `keyFile` first if one is named, and the usual keys in `~/.ssh` last.
   */
  login: z.enum(['password', 'key', 'pasted_key', 'agent']),
  keyFile: path,
  /** Of command output, by its iconv name. */
  encoding: z.string().trim().min(1).max(40),
  description: description.default(''),
  tags: tags.default([]),
  /** Empty finds the agent by itself. */
  agentSocket: path.default(''),
  /** The id of the server through which this one is reached, which may have a jump host of its own. */
  jump: z.string().nullable().default(null),
  /** Run on this computer, with %h, %p, %r and %n filled in, in place of a direct connection or a jump host. */
  proxyCommand: z.string().trim().max(4096).default(''),
  oldAlgorithms: z.boolean().default(false),
  /** `automatic` takes the system's ssh only where the built-in client cannot log in. */
  sshClient: z.enum(['automatic', 'system']).default('automatic'),
  rootBy: rootBy.default('auto'),
});
export type ServerForm = z.infer<typeof serverForm>;

export const BLANK_FORM: ServerForm = {
  ...serverForm.parse({
    name: '-',
    address: '',
    port: 22,
    user: '',
    login: 'password',
    keyFile: '',
    encoding: 'utf-8',
  }),
  name: '',
};

export const secretName = z
  .string()
  .regex(
    /^[A-Za-z_][A-Za-z0-9_]{0,63}$/,
    'A secret is named with letters, digits and _, such as DB_PASSWORD.',
  );

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,63}$/, 'Give only the name: up to 64 letters, digits and _, such as DEPLOY_TOKEN.');

export const timeLimitMinutes = z.number().positive().max(10_080).nullable();

export const databaseKind = z.enum(['mysql', 'postgres']);
export type DatabaseKind = z.infer<typeof databaseKind>;

export const databaseKindNames: Record<DatabaseKind, string> = {
  mysql: 'MySQL or MariaDB',
  postgres: 'PostgreSQL',
};
export const DATABASE_PORTS: Record<DatabaseKind, number> = { mysql: 3306, postgres: 5432 };

const visible = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Cf}]*$/u, 'A field holds an invisible character.');

/** What the owner types in the database form, apart from the password. */
export const databaseForm = z.object({
  name: visible.min(1, 'Give the database a name.').max(64, 'A name has at most 64 characters.'),
  kind: databaseKind,
  /** As the server sees it: a host, or the path of a socket. For PostgreSQL, the socket's folder will do. */
  address: visible
    .max(253)
    .regex(
      /^(\/.+|[\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i,
      'The address is a host name, an IP address or the path of a socket, with no port.',
    ),
  port: z.int(PORT).min(1, PORT).max(65535, PORT),
  user: visible.min(1, 'Name the database user.').max(256),
  database: visible.min(1, 'Name the database to open.').max(256),
  /** A Docker or Podman container on the server. The address is then as the container sees it. */
  container: visible.regex(/^(\w[\w.-]{0,127})?$/, 'That is not the name of a container.').default(''),
  /** The server's account that opens the socket or the container, through sudo. Empty for the one that logs in. */
  account: visible.regex(/^(\w[\w.@$-]{0,63})?$/, 'That is not the name of an account.').default(''),
});
export type DatabaseForm = z.infer<typeof databaseForm>;

/** A password is only ever used for the account that it was given for. */
export const isSameDatabaseAccount = (one: DatabaseForm, other: DatabaseForm) =>
  (['kind', 'address', 'port', 'container', 'user'] as const).every((field) => one[field] === other[field]);

export const database = databaseForm.extend({
  id: z.string(),
  /** "Let the assistant read it". */
  readable: z.boolean().default(false),
  /** Whether emails, phone numbers, names and addresses are masked too. */
  masksPersonal: z.boolean().default(false),
  /** The read-only account that Gatehouse has made, or empty. */
  reader: z.string().default(''),
});
export type Database = z.infer<typeof database>;

export const siteName = z
  .string()
  .max(253, 'A host name has at most 253 characters.')
  .regex(
    /^([a-z\d_]([\w-]*[a-z\d])?(\.[a-z\d_]([\w-]*[a-z\d])?)*|[\da-f]*:[\da-f]*:[\da-f:]*)$/,
    'A site is one host name, such as shop.example.com, or an IP address. It cannot hold a * or a space.',
  );
export const sites = z.array(siteName).max(200, 'A server has at most 200 sites.');

/** "Always allow": one exact command, undoable changes in a folder, or reloads and restarts of a service. */
export const standingAllowance = z.object({
  id: z.string(),
  kind: z.enum(['command', 'folder', 'service']),
  subject: z.string().trim().min(1, 'Say what to allow.').max(4096),
  /** For a command: it is sent to run as root. */
  sudo: z.boolean(),
});
export type StandingAllowance = z.infer<typeof standingAllowance>;

const WEB_ADDRESS = 'A site has a web address, such as https://shop.example.com/.';

export const watchedSite = z.object({
  url: z
    .string()
    .max(2000, WEB_ADDRESS)
    .regex(/^https?:\/\/[!-~]+$/, WEB_ADDRESS),
  /** What the page must hold, or empty. */
  text: visible.max(200, 'The text has at most 200 characters.'),
});
export type WatchedSite = z.infer<typeof watchedSite>;

export const savedTunnel = z.object({
  remote: visible.max(300),
  localPort: z.int(PORT).min(1, PORT).max(65535, PORT),
});

export const KEPT_MEGABYTES = 5000;
export const keptMegabytes = z.int().min(0).max(10_000_000);

export const server = serverForm.extend({
  id: z.string(),
  level,
  timeLimitMinutes,
  rules: z.string(),
  patterns: ownerPatterns,
  secretNames: z.array(secretName),
  /** The variables of a bridge's environment that `${env:NAME}` may type in a terminal. */
  variableNames: z.array(variableName).default([]),
  /** As first seen at this address, or last accepted. */
  machineId: z.string().default(''),
  /** How much the files that are kept for undoing commands may take on the server. */
  keptMegabytes: keptMegabytes.default(KEPT_MEGABYTES),
  /** Whether a command that Gatehouse cannot follow is tried on a copy without the owner's click. */
  autoRehearse: z.boolean().default(false),
  watchedSites: z.array(watchedSite).default([]),
  /** Whether an assistant's change that breaks a watched site is undone without the owner's click. */
  autoUndo: z.boolean().default(false),
  tunnels: z.array(savedTunnel).default([]),
  databases: z.array(database).default([]),
  /** The hosts that an inspection may probe, besides the server itself. */
  sites: sites.default([]),
  allowances: z.array(standingAllowance).default([]),
});
export type Server = z.infer<typeof server>;

/** The id of the built-in entry. It is always the last server, cannot be removed, and has no login. */
export const THIS_COMPUTER = 'this-computer';
export const isThisComputer = ({ id }: { id: string }) => id === THIS_COMPUTER;

export const preferences = z.object({
  historyDays: z.int().min(1).max(3650).default(180),
  historyMegabytes: z.int().min(10).max(100_000).default(2000),
  /** Whether tools that change something carry the flag that makes Claude Code ask its user. */
  confirmationFlag: z.boolean().default(true),
  /** The owner has chosen to be asked both in Claude Code and here, so cards no longer offer one place. */
  confirmsTwice: z.boolean().optional(),
  /** Whether every switch goes off when the screen locks or the computer goes to sleep. */
  offWhenLocked: z.boolean().default(false),
  /** Every switch goes off after this long without a key or the mouse. */
  offAfterIdleMinutes: z.int().min(1).max(1440).nullable().default(null),
});
export type Preferences = z.infer<typeof preferences>;

export const settings = z.object({
  version: z.literal(SETTINGS_VERSION),
  servers: z.array(server),
  defaultServerId: z.string().nullable().default(null),
  /** Folders on this computer that a bridge may touch besides its client's own. */
  localFolders: z.array(z.string()),
  preferences: preferences.prefault({}),
});
export type Settings = z.infer<typeof settings>;

/** The owner's name in the history. */
export const OWNER = 'You';
