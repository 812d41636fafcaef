/** The server form as typed, and how it becomes a request. */
import { serverForm, type ServerForm } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';

export type SecretKind = 'password' | 'passphrase' | 'sudoPassword';

/** An empty secret is untouched, and a null one is to be forgotten. */
export type Draft = Omit<ServerForm, 'port'> & { port: string } & Record<SecretKind, string | null>;

export function draftOf(server: ServerView | null): Draft {
  return {
    name: server?.name ?? '',
    address: server?.address ?? '',
    port: String(server?.port ?? 22),
    user: server?.user ?? '',
    login: server?.login ?? 'password',
    keyFile: server?.keyFile ?? '',
    encoding: server?.encoding ?? 'utf-8',
    password: '',
    passphrase: '',
    sudoPassword: '',
  };
}

function portOf(text: string): number {
  if (text.trim() === '') return 22;
  return /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
}

/** Whether the draft names another login than the one that the held secrets were entered for. */
export function hasMoved(draft: Draft, server: ServerView): boolean {
  return (
    draft.address.trim() !== server.address ||
    portOf(draft.port) !== server.port ||
    draft.user.trim() !== server.user
  );
}

export type Checked =
  | { request: OwnerParams<'saveServer'>; errors?: undefined }
  | { request?: undefined; errors: Partial<Record<string, string>> };

export function checkDraft(draft: Draft, serverId: string | null): Checked {
  const parsed = serverForm.safeParse({
    ...draft,
    port: portOf(draft.port),
    encoding: draft.encoding.trim() || 'utf-8',
  });
  if (!parsed.success) {
    const issues = parsed.error.issues.toReversed();
    return { errors: Object.fromEntries(issues.map(({ path, message }) => [String(path[0]), message])) };
  }
  const request: OwnerParams<'saveServer'> = { serverId, form: parsed.data };
  for (const kind of [draft.login === 'key' ? 'passphrase' : 'password', 'sudoPassword'] as const) {
    if (draft[kind] !== '') request[kind] = draft[kind] ?? '';
  }
  return { request };
}
