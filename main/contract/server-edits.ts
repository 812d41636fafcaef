/** What an edit of a server makes Gatehouse forget. The form lists it, and the engine carries it out. */
import type { ServerForm } from './settings.ts';

type Login = Pick<ServerForm, 'address' | 'port' | 'user' | 'login' | 'rootBy'>;

export type LoginSecret = 'password' | 'passphrase' | 'key' | 'sudo' | 'root';

/** `account` is another address or user, with or without another port. */
export function moveOf(old: Login, next: Login): 'none' | 'port' | 'account' {
  if (old.user !== next.user || old.address.toLowerCase() !== next.address.toLowerCase()) return 'account';
  return old.port === next.port ? 'none' : 'port';
}

/** Another port may lead to another machine, which must not be offered these. */
export function secretsEndedBy(old: Login, next: Login): LoginSecret[] {
  const all: LoginSecret[] = ['password', 'passphrase', 'key', 'sudo', 'root'];
  if (moveOf(old, next) !== 'none') return all;
  const ended: Record<LoginSecret, boolean> = {
    password: old.login === 'password' && next.login !== 'password',
    passphrase: next.login === 'password',
    key: next.login !== 'pasted_key',
    sudo: next.rootBy === 'su',
    root: next.rootBy !== 'su',
  };
  return all.filter((secret) => ended[secret]);
}
