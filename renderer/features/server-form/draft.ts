/** The server form as typed, and how it becomes a request. */
import { parseAddress } from '../../../main/contract/address.ts';
import type { ProposalView } from '../../../main/contract/fleet.ts';
import { BLANK_FORM, nameKey, serverForm, type ServerForm } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';

/** `passwordWithKey` is a field of its own, so that a password typed before choosing a key is not stored. */
export type SecretKind = 'password' | 'passwordWithKey' | 'passphrase' | 'pastedKey' | 'sudoPassword';

/** An empty secret is untouched, and a null one is to be forgotten. */
export interface Draft extends Omit<ServerForm, 'port' | 'tags'>, Record<SecretKind, string | null> {
  port: string;
  tags: string;
  route: 'direct' | 'jump' | 'proxy';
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
  };
}

/** Moves what else was typed as the address, such as a user or a port, to its own field. */
export function spreadAddress(draft: Draft): Draft {
  const {
    address,
    user = draft.user,
    port = draft.port,
    keyFile,
    route = draft.route,
  } = parseAddress(draft.address);
  const spread = { ...draft, address, user, port: String(port), route };
  if (keyFile === undefined) return spread;
  return { ...spread, keyFile, login: draft.login === 'agent' ? 'agent' : 'key' };
}

function portOf(text: string): number {
  if (text.trim() === '') return 22;
  return /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
}

function tagsOf(text: string): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  return words.filter((word, at) => words.findIndex((other) => nameKey(other) === nameKey(word)) === at);
}

/** Whether the draft names another login than the one that the held secrets were entered for. */
export function hasMoved(typed: Draft, server: ServerView): boolean {
  const { address, port, user } = spreadAddress(typed);
  return address !== server.address || portOf(port) !== server.port || user.trim() !== server.user;
}

export type Checked =
  | { request: OwnerParams<'saveServer'>; errors?: undefined }
  | { request?: undefined; errors: Partial<Record<string, string>> };

function secretsOf({ login, password, passwordWithKey, passphrase, pastedKey, sudoPassword }: Draft) {
  const sent = (value: string | null) => (value === '' ? undefined : (value ?? ''));
  const secrets = {
    password: sent(login === 'password' ? password : passwordWithKey),
    passphrase: login === 'password' ? undefined : sent(passphrase),
    pastedKey: login === 'pasted_key' ? sent(pastedKey) : undefined,
    sudoPassword: sent(sudoPassword),
  };
  return Object.fromEntries(Object.entries(secrets).filter(([, value]) => value !== undefined));
}

export function checkDraft(typed: Draft, serverId: string | null): Checked {
  const draft = spreadAddress(typed);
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
