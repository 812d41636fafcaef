/** The server form as typed, and how it becomes a request. */
import { parseAddress } from '../../../main/contract/address.ts';
import type { ProposalView } from '../../../main/contract/servers.ts';
import { BLANK_FORM, nameKey, serverForm, type ServerForm } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';

/** `passwordWithKey` is a field of its own, so that a password typed before choosing a key is not stored. */
export type SecretKind =
  'password' | 'passwordWithKey' | 'passphrase' | 'pastedKey' | 'sudoPassword' | 'rootPassword';

/** An empty secret is untouched, and a null one is to be forgotten. */
export interface Draft extends Omit<ServerForm, 'port' | 'tags'>, Record<SecretKind, string | null> {
  port: string;
  tags: string;
  route: 'direct' | 'jump' | 'proxy';
  /** The jump host as a pasted line named it. */
  jumpHost?: string;
}

export function draftOf(server: ServerForm | null, proposal?: Pick<ProposalView, 'name' | 'fields'>): Draft {
  const form = { ...(server ?? BLANK_FORM), ...(proposal && { name: proposal.name, ...proposal.fields }) };
  return {
    ...form,
    port: String(form.port),
    tags: form.tags.join(', '),
    route: form.proxyCommand ? 'proxy' : form.jump === null ? 'direct' : 'jump',
    password: '',
    passwordWithKey: '',
    passphrase: '',
    pastedKey: '',
    sudoPassword: '',
    rootPassword: '',
  };
}

type Listed = Pick<ServerView, 'id' | 'name' | 'address' | 'port' | 'user'>;

/** The one server in the list that a line's `-J` names. */
function findJumpHost(typed: string, servers: readonly Listed[]): string | null {
  const { address, user, port } = parseAddress(typed);
  const [found, ...others] = servers.filter(
    (server) =>
      (user ?? server.user) === server.user &&
      (nameKey(server.address) === nameKey(address)
        ? (port ?? 22) === server.port
        : nameKey(server.name) === nameKey(address) && (port ?? server.port) === server.port),
  );
  return found && others.length === 0 ? found.id : null;
}

/** A user such as ann@corp.example exists, so the part after @ moves only if it cannot be part of the name. */
function splitUser(draft: Draft): Draft {
  const { address, user } = parseAddress(draft.user);
  if (user === undefined) return draft;
  const isServer = ['', nameKey(address)].includes(nameKey(draft.address));
  return isServer ? splitSshLine({ ...draft, address: draft.user }, []) : draft;
}

function splitSshLine(draft: Draft, servers: readonly Listed[]): Draft {
  const typed = parseAddress(draft.address);
  const { address, user = draft.user, port = draft.port, keyFile, route = draft.route, jumpHost } = typed;
  return {
    ...draft,
    address,
    user,
    port: String(port),
    route,
    ...(jumpHost !== undefined && { jumpHost, jump: findJumpHost(jumpHost, servers) }),
    ...(keyFile !== undefined && { keyFile, login: draft.login === 'agent' ? 'agent' : 'key' }),
  };
}

/** Moves what else was typed as the address or the user, such as a port, to its own field. */
export const splitAddress = (draft: Draft, servers: readonly Listed[] = []): Draft =>
  splitUser(splitSshLine(draft, servers));

function portOf(text: string): number {
  if (text.trim() === '') return 22;
  return /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
}

function tagsOf(text: string): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  return words.filter((word, at) => words.findIndex((other) => nameKey(other) === nameKey(word)) === at);
}

/** The login that saving the draft would store. */
export function loginOf(typed: Draft): Pick<ServerForm, 'address' | 'port' | 'user' | 'login' | 'rootBy'> {
  const { address, port, user, login, rootBy } = splitAddress(typed);
  return { address, port: portOf(port), user: user.trim(), login, rootBy };
}

export type Checked =
  | { request: OwnerParams<'saveServer'>; errors?: undefined }
  | { request?: undefined; errors: Partial<Record<string, string>> };

function secretsOf(draft: Draft) {
  const { login, password, passwordWithKey, passphrase, pastedKey, rootBy } = draft;
  const sent = (value: string | null) => (value === '' ? undefined : (value ?? ''));
  const secrets = {
    password: sent(login === 'password' ? password : passwordWithKey),
    passphrase: login === 'password' ? undefined : sent(passphrase),
    pastedKey: login === 'pasted_key' ? sent(pastedKey) : undefined,
    sudoPassword: rootBy === 'su' ? undefined : sent(draft.sudoPassword),
    rootPassword: rootBy === 'su' ? sent(draft.rootPassword) : undefined,
  };
  return Object.fromEntries(Object.entries(secrets).filter(([, value]) => value !== undefined));
}

export function checkDraft(typed: Draft, serverId: string | null, servers: readonly Listed[] = []): Checked {
  const draft = splitAddress(typed, servers);
  const parsed = serverForm.safeParse({
    ...draft,
    port: portOf(draft.port),
    encoding: draft.encoding.trim() || 'utf-8',
    tags: tagsOf(draft.tags),
    jump: draft.route === 'jump' ? draft.jump : null,
    proxyCommand: draft.route === 'proxy' ? draft.proxyCommand : '',
  });
  if (!parsed.success) {
    const issues = parsed.error.issues.toReversed();
    return { errors: Object.fromEntries(issues.map(({ path, message }) => [String(path[0]), message])) };
  }
  const form = parsed.data;
  // Left empty, either would quietly mean a direct connection.
  if (draft.route === 'jump' && form.jump === null) return { errors: { jump: 'Choose the jump host.' } };
  if (draft.route === 'proxy' && !form.proxyCommand)
    return { errors: { proxyCommand: 'Enter the proxy command.' } };
  return { request: { serverId, form, ...secretsOf(draft) } };
}

/** How a part of the form reaches its fields. */
export interface Fields {
  draft: Draft;
  bind: <Key extends keyof Draft>(
    key: Key,
  ) => { value: Draft[Key]; error: string | undefined; onChange: (value: Draft[Key]) => void };
  /** The secrets that saving would keep. */
  held: ServerView['held'] | undefined;
}
