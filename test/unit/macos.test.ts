/** What Gatehouse decides on macOS. Its keychain is stood in for, by one that asks about every item that exists. */
import { describe, expect, test, vi } from 'vitest';
import type { Keychain } from '../../main/contract/desktop.ts';
import { BLANK_FORM, type Server } from '../../main/contract/settings.ts';
import { isTemporaryPlace } from '../../main/electron/connect-command.ts';
import { inOneItem } from '../../main/electron/one-item-keychain.ts';
import { Secrets } from '../../main/engine/platform/store/secrets.ts';
import { requireCredential } from '../../main/engine/platform/transport/credential.ts';
import { connectFailure } from '../../main/engine/platform/transport/routes.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';

const servers = ['shop', 'blog', 'mail'].map(
  (id) =>
    ({ ...BLANK_FORM, id, address: id, user: 'u', secretNames: [], databases: [] }) as unknown as Server,
);
const shop = servers[0]!;

describe('the keychain', () => {
  function mac() {
    const desktop = memoryDesktop();
    const owner = { questions: 0, denies: false };
    const getSecret = async (item: string) => {
      const value = await desktop.getSecret(item);
      if (value !== null && ++owner.questions && owner.denies)
        throw new Error('User canceled the operation.');
      return value;
    };
    async function launch(wrap = inOneItem) {
      owner.questions = 0;
      const keychain = wrap({ ...desktop, getSecret });
      const secrets = new Secrets({ ...desktop, ...keychain }, () => undefined);
      await secrets.load(servers);
      return Object.assign(secrets, { keychain });
    }
    async function fill(wrap = inOneItem) {
      const secrets = await launch(wrap);
      for (const server of servers) await secrets.set(server, 'password', `pw-${server.id}`);
    }
    return { items: desktop.stored.keychain, owner, launch, fill };
  }
  const passwords = (secrets: Secrets) => servers.map((server) => secrets.get(server, 'password'));
  const ALL = ['pw-shop', 'pw-blog', 'pw-mail'];

  test('asks once at a launch, however many secrets it holds', async () => {
    const { owner, launch, fill } = mac();
    await fill();
    expect(passwords(await launch())).toEqual(ALL);
    expect(owner.questions).toBe(1);
  });

  test('loses nothing to a Deny, and asks again only for a new attempt', async () => {
    const { owner, launch, fill } = mac();
    await fill();
    owner.denies = true;
    const secrets = await launch();
    await expect(secrets.keychain.getSecret('other')).rejects.toThrow('canceled');
    await expect(secrets.keychain.setSecret('other', 'x')).rejects.toThrow('canceled');
    expect(owner.questions).toBe(1);
    expect(() => requireCredential(shop, secrets)).toThrow('keychain could not be read');
    await secrets.set(shop, 'sudo', 'typed meanwhile');

    owner.denies = false;
    await secrets.load(servers);
    expect([secrets.problem, ...passwords(secrets)]).toEqual([null, ...ALL]);
    expect((await launch()).get(shop, 'sudo')).toBe('typed meanwhile');
  });

  test('takes over the items of earlier versions, and a removed secret stays removed', async () => {
    const { items, launch, fill } = mac();
    await fill((keychain) => keychain);
    const secrets = await launch();
    expect(passwords(secrets)).toEqual(ALL);
    expect(Object.keys(items)).toEqual(['all secrets']);
    await secrets.remove(shop);
    expect(passwords(await launch())).toEqual([undefined, ...ALL.slice(1)]);
  });

  /** Fails one of the keychain's writes, as a crash or a refusal would. */
  const failingAt = (step: number) => (keychain: Keychain) => {
    const unlessDue = (write: () => Promise<void>) =>
      step-- === 0 ? Promise.reject(new Error('no')) : write();
    return inOneItem({
      ...keychain,
      setSecret: (item, value) => unlessDue(() => keychain.setSecret(item, value)),
      deleteSecret: (item) => unlessDue(() => keychain.deleteSecret(item)),
    });
  };

  test('loses nothing at whichever write the take-over fails, and leaves no copy of a removed secret', async () => {
    for (let step = 0; step < 8; step++) {
      const { items, launch, fill } = mac();
      await fill((keychain) => keychain);
      await launch(failingAt(step));
      const secrets = await launch();
      expect(passwords(secrets)).toEqual(ALL);
      for (const server of servers) await secrets.remove(server);
      expect(JSON.stringify(items)).not.toContain('pw-');
    }
  });

  test('works beside earlier items that cannot be deleted, and never falls back on them', async () => {
    const { launch, fill } = mac();
    await fill((keychain) => keychain);
    const stuck = (keychain: Keychain) =>
      inOneItem({
        ...keychain,
        deleteSecret: (item) =>
          item.endsWith('/password') ? Promise.reject(new Error('not yours')) : keychain.deleteSecret(item),
      });
    const secrets = await launch(stuck);
    await secrets.set(shop, 'password', 'new');
    expect([secrets.problem, ...passwords(secrets)]).toEqual([null, 'new', ...ALL.slice(1)]);
    await secrets.remove(shop);
    expect(secrets.problem).toBe('not yours');
    expect((await launch(stuck)).get(shop, 'password')).toBe('new');
  });

  test('overwrites nothing when a locked keychain answers that it is empty', async () => {
    const { launch, fill } = mac();
    await fill();
    let locked = true;
    const secrets = await launch((keychain) =>
      inOneItem({
        ...keychain,
        getSecret: (item) => (locked ? Promise.resolve(null) : keychain.getSecret(item)),
        setSecret: (item, value) => ((locked = false), keychain.setSecret(item, value)),
      }),
    );
    await secrets.set(shop, 'sudo', 'x');
    expect(passwords(await launch())).toEqual(ALL);
  });

  test("keeps writes that come at once, and the history's seal apart", async () => {
    const { items, launch } = mac();
    const { keychain } = await launch();
    await Promise.all(['a', 'history-seal/1', 'b'].map((item) => keychain.setSecret(item, 'x')));
    expect(items).toEqual({ 'all secrets': '[["a","x"],["b","x"]]', 'history-seal/1': 'x' });
  });

  test('keeps what another running Gatehouse has stored', async () => {
    const { launch, fill } = mac();
    const first = await launch();
    await fill();
    await first.set(shop, 'sudo', 'x');
    expect(passwords(await launch())).toEqual(ALL);
  });

  test('neither quotes nor overwrites a damaged item', async () => {
    const { items, launch } = mac();
    items['all secrets'] = '[["a", hunter2';
    const secrets = await launch();
    await secrets.set(shop, 'password', 'x');
    expect(secrets.problem).toMatch(/^The keychain item "all secrets" is damaged\. [\w ,]+\.$/);
    expect(items).toEqual({ 'all secrets': '[["a", hunter2' });
  });
});

test.each([
  ['/Volumes/Gatehouse 0.1.0-arm64/Gatehouse.app', true],
  ['/private/var/folders/x1/abc/T/AppTranslocation/0A1B/d/Gatehouse.app', true],
  ['/Applications/Gatehouse.app', false],
  ['/Volumes/Big disk/Applications/Gatehouse.app', false],
  ['/Users/ann/gatehouse/node_modules/electron/dist/Electron.app', false],
])('that %s will vanish is %s', (bundle, expected) => {
  expect(isTemporaryPlace(`${bundle}/Contents/MacOS/Gatehouse`)).toBe(expected);
});

test.each([
  ['darwin', 'EHOSTUNREACH', true],
  ['darwin', 'ECONNREFUSED', false],
  ['linux', 'EHOSTUNREACH', false],
] as const)('on %s, that %s points to the Local Network permission is %s', (platform, code, expected) => {
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  const { message } = connectFailure(shop, Object.assign(new Error(), { code }));
  spy.mockRestore();
  expect(message.includes('Privacy & Security, Local Network')).toBe(expected);
});
