import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { firstChoice } from '../../renderer/features/import/selection.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { authorise } from '../support/key-login.ts';
import { startServer } from '../support/sshd.ts';

async function withConfig(config: string) {
  const app = await during(startGatehouse());
  const folder = join(app.homeFolder, '.ssh');
  mkdirSync(folder);
  writeFileSync(join(folder, 'config'), config);
  function newKey(name: string, passphrase: string) {
    execFileSync('ssh-keygen', [
      '-q',
      '-t',
      'ed25519',
      '-a',
      '1',
      '-N',
      passphrase,
      '-f',
      join(folder, name),
    ]);
    return readFileSync(join(folder, `${name}.pub`), 'utf8');
  }
  return { app, newKey, preview: () => app.owner('previewImport', { source: 'ssh_config', file: null }) };
}

test('user names are filled in, Git accounts start unticked, and keys that go unused are named', async () => {
  const { newKey, preview } = await withConfig(`Host adm\n User %u-adm
Host odd\n User \${CORP_USER}
Host github.com\n User git
Host work\n HostName ssh.github.com
Host forge\n User git
Host keys\n IdentityFile ~/.ssh/gone\n IdentityFile ~/.ssh/one\n IdentityFile ~/.ssh/two`);
  for (const name of ['one', 'two']) newKey(name, '');
  const { rows } = await preview();
  expect(rows[0]!.form.user).toBe(`${userInfo().username}-adm`);
  expect(rows[1]).toMatchObject({ state: 'unusable', notes: [expect.stringContaining('CORP_USER')] });
  expect(rows[2]!.notes.join()).toContain('for Git only');
  expect([...firstChoice(rows, true)].map(({ name }) => name)).toEqual(['adm', 'keys']);
  expect(rows[5]!.notes.join('\n')).toMatch(/gone does not exist.\n.*two is not used[^\n]*$/);
});

test('an imported key with a passphrase asks for it, also when another key was turned down', async () => {
  const server = await during(startServer());
  const login = `HostName ${server.address}\n Port ${server.port}\n User deploy`;
  const { app, newKey, preview } = await withConfig(`Host shop\n ${login}\n IdentityFile ~/.ssh/id_rsa`);
  authorise(server, newKey('id_rsa', 'open sesame'));
  const { id, rows } = await preview();
  expect(rows[0]!.notes.join()).toContain('has a passphrase');
  const serverId = (await app.owner('importServers', { preview: id, names: ['shop'] })).serverIds[0]!;
  const saving = async (changes: object, passphrase?: string) => {
    const form = { ...rows[0]!.form, ...changes };
    await app.owner('saveServer', { serverId, form, ...(passphrase && { passphrase }) });
    return app.trust(serverId);
  };
  expect((await app.trust(serverId)).message).toContain('locked with a passphrase');
  newKey('id_ed25519', '');
  expect((await saving({ keyFile: '' })).message).toMatch(/did not accept.*id_rsa.*locked with a passphrase/);
  expect((await saving({}, 'wrong')).message).toContain('does not unlock');
  expect((await saving({}, 'open sesame')).ok).toBe(true);
});
