import { randomUUID } from 'node:crypto';
import { moveOf, secretsEndedBy } from '../../../contract/server-edits.ts';
import { isThisComputer, type Server } from '../../../contract/settings.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import { FAN_OUT } from '../../core/jobs/job.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { checkPrivateKey } from '../../platform/transport/index.ts';
import { isKnownEncoding } from '../../platform/output/index.ts';
import { NEW_SERVER } from '../../platform/store/servers.ts';
import { testConnection } from './connection-test.ts';
import type { ServerDeps } from './deps.ts';

/** Changes a server's settings. Whatever was planned under the old ones does not run. */
export async function editServer(
  deps: ServerDeps,
  serverId: string,
  change: (server: Server) => Partial<Server>,
): Promise<Server> {
  deps.grants.voidPlans(deps.servers.get(serverId));
  await deps.servers.editServer(serverId, change);
  const server = deps.servers.get(serverId);
  deps.grants.voidPlans(server);
  return server;
}

async function saveServer(
  deps: ServerDeps,
  params: OwnerParams<'saveServer'>,
): Promise<{ serverId: string }> {
  const { servers, secrets, grants, prompts } = deps;
  const { password, passphrase, pastedKey, sudoPassword, rootPassword } = params;
  const id = params.serverId ?? randomUUID();
  const old = params.serverId === null ? undefined : servers.get(id);
  const form = old && isThisComputer(old) ? { ...old, encoding: params.form.encoding } : params.form;
  const requireFreeName = () => {
    if ((servers.named(form.name)?.id ?? id) !== id)
      throw new Error(`There is a server named "${form.name}" already.`);
  };
  if (!isKnownEncoding(form.encoding))
    throw new Error(`"${form.encoding}" is no encoding. Try utf-8, latin1, cp1251 or gb18030.`);
  requireFreeName();
  if (/^[^:]*:[^:]*$/.test(form.address))
    throw new Error('The address holds a port that is not a number from 1 to 65535.');
  if (form.jump && form.proxyCommand) throw new Error('Choose either a jump host or a proxy command.');
  servers.jumpsOf({ ...form, id });
  const move = old ? moveOf(old, form) : 'none';
  if (pastedKey)
    await checkPrivateKey(
      Buffer.from(pastedKey),
      passphrase ?? (old && move === 'none' ? secrets.get(old, 'passphrase') : undefined),
    );

  // Access and secrets were given for one account on one machine.
  const moved = move === 'none' ? undefined : old;
  if (moved) grants.close(moved);
  if (old) await editServer(deps, id, () => ({ ...form, ...(moved && { machineId: '', allowances: [] }) }));
  else
    await servers.edit(
      (now) => (requireFreeName(), { servers: [...now.servers, { ...NEW_SERVER, ...form, id }] }),
    );
  const server = servers.get(id);
  if (moved) {
    grants.close(moved);
    prompts.declineFor(id);
    // A named secret or a database's password is used only after a login, so it may follow to another port.
    if (move === 'port') await secrets.copyUsedAfterLogin(moved, server);
    await secrets.remove(moved);
  } else if (old) {
    await secrets.remove(old, secretsEndedBy(old, form));
  }
  if (password !== undefined) await secrets.set(server, 'password', password);
  if (passphrase !== undefined) await secrets.set(server, 'passphrase', passphrase);
  if (pastedKey !== undefined) await secrets.set(server, 'key', pastedKey);
  if (sudoPassword !== undefined) await secrets.set(server, 'sudo', sudoPassword);
  if (rootPassword !== undefined) await secrets.set(server, 'root', rootPassword);
  grants.reconnect(server);
  return { serverId: id };
}

export function switchOn(deps: ServerDeps, server: Server): void {
  if (!deps.admission.windowOpen) throw new Error('The window is closed.');
  deps.grants.open(server);
}

export const serverRequests = (deps: ServerDeps) =>
  ({
    saveServer: (params) => saveServer(deps, params),
    async removeServer({ serverId }) {
      const server = deps.servers.get(serverId);
      if (isThisComputer(server)) throw new Error('This computer is built in, and cannot be removed.');
      const behind = deps.servers.all.find(({ jump }) => jump === serverId);
      if (behind)
        throw new Error(`${behind.name} is reached through this server. Give it another route first.`);
      deps.grants.close(server);
      if (
        deps.jobs.open.some(
          (job) => job.record.serverId === serverId && job.record.intent && !job.record.detached,
        )
      ) {
        throw new Error('Something still runs on this server. Stop it, or wait for it, first.');
      }
      await deps.servers.edit((now) => ({ servers: now.servers.filter(({ id }) => id !== serverId) }));
      deps.grants.close(server);
      deps.prompts.declineFor(serverId);
      deps.hosts.renew(serverId);
      for (const job of deps.jobs.open)
        if (job.record.serverId === serverId) job.stop(new Error('Its server was removed.'));
      await deps.secrets.remove(server);
      await deps.masker.forget(serverId);
      await deps.notes.forget(serverId);
    },
    countServerWork: ({ serverId }) => ({
      undoable: deps.serverHistory.countUndoable(deps.servers.get(serverId)),
      detached: deps.jobs.open.filter(({ record }) => record.serverId === serverId && record.detached).length,
    }),
    listRemovedServers: () =>
      deps.serverHistory.servers().filter(({ id }) => id !== FAN_OUT && !deps.servers.find(id)),
    retryKeychain: () => deps.secrets.load(deps.servers.all),
    testConnection: ({ serverId }) => testConnection(deps, serverId),
    async trustHostKey({ serverId, fingerprint }) {
      const server = deps.servers.get(serverId);
      deps.grants.voidPlans(server);
      await deps.hosts.trust(server, fingerprint);
      return testConnection(deps, serverId);
    },
    dismissHostKey: ({ serverId }) => deps.hosts.dismissQuestion(serverId),
    setLetIn({ serverId, on }) {
      if (!on) {
        deps.grants.close(deps.servers.get(serverId));
        return;
      }
      if (deps.secrets.problem) void deps.secrets.load(deps.servers.all);
      switchOn(deps, deps.servers.get(serverId));
    },
    async setAccess({ serverId, level, timeLimitMinutes }) {
      const old = deps.servers.get(serverId);
      const server = await editServer(deps, serverId, () => ({ level, timeLimitMinutes }));
      if (old.timeLimitMinutes !== timeLimitMinutes) deps.grants.limit(server);
    },
    async setCommandSettings({ serverId, keptMegabytes, autoRehearse }) {
      await editServer(deps, serverId, () => ({ keptMegabytes, autoRehearse }));
    },
    async setNamedSecret({ serverId, name, value }) {
      if (value?.includes('\0')) throw new Error('A secret cannot hold a NUL character.');
      for (const job of deps.jobs.open) {
        const { detached } = job.record;
        if (job.record.serverId !== serverId || !detached?.secrets.includes(name)) continue;
        if (deps.secrets.get(deps.servers.get(serverId), `named/${name}`) === value) continue;
        job.commit({ detached: { ...detached, secretsChanged: true } });
      }
      const server = await editServer(deps, serverId, ({ secretNames }) => ({
        secretNames: [
          ...secretNames.filter((other) => other !== name),
          ...(value === null ? [] : [name]),
        ].sort(),
      }));
      await deps.secrets.set(server, `named/${name}`, value ?? '');
    },
  }) satisfies Partial<Handlers>;
