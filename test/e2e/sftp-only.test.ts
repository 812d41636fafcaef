import { chownSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWorld } from '../support/app-world.ts';
import { textOf } from '../support/files.ts';
import { addSftpAccounts, SFTP_ONLY } from '../support/sftp-accounts.ts';

test('a chrooted account with only SFTP does the main job from the window', async () => {
  const { server, owner, call, app } = await openWorld(SFTP_ONLY);
  const { page } = owner;
  const file = join(await addSftpAccounts(server), 'index.html');
  writeFileSync(file, 'Closed on Sundays\n');
  chownSync(file, server.uid, server.gid);
  const press = (name: string) => owner.button(name, true).click();

  await owner.addServer('shop', { ...server, user: 'jailed' });
  await owner.sees('allows this account only to transfer files');
  await page.getByRole('img', { name: 'Shell: not offered' }).waitFor();
  await owner.letIn();
  await call('session_rules_accept', { rules_id: (await call('remote_status')).headers.rules_id });
  await owner.approve(call('remote_edit', { path: 'index.html', old_text: 'Closed', new_text: 'Open' }));
  expect(textOf(file)).toBe('Open on Sundays\n');

  await owner.open('Files');
  await press('Undo');
  await expect.poll(() => textOf(file), { timeout: 30_000 }).toBe('Closed on Sundays\n');

  const browser = page.getByRole('region', { name: 'Browser' });
  await browser.getByRole('option').filter({ hasText: 'index.html' }).locator('.entry-tick').click();
  await owner.button('Permissions', true).waitFor();
  await expect(owner.button('Owner', true).count()).resolves.toBe(0);
  await expect(page.getByRole('checkbox', { name: 'As root' }).count()).resolves.toBe(0);
  await press('Rename');
  await owner.field('New name').fill('home.html');
  await owner.field('New name').press('Enter');
  await owner.sees('Renamed /www/index.html to home.html');
  expect(existsSync(file)).toBe(false);

  await owner.open('Databases');
  await owner.sees('cannot search for them');
  await expect(owner.button('Find databases').count()).resolves.toBe(0);
  for (const tab of ['Overview', 'Terminal']) {
    await owner.open(tab);
    await owner.sees('This account may only transfer files');
  }
  expect(app.pageErrors).toEqual([]);
});
