/** The last test of each server's connection. The form, the tab and the host-key card all start one. */
import { messageOf } from '../../main/contract/refusal.ts';
import type { Report } from '../../main/contract/window.ts';
import { cells } from './cell.ts';
import { change } from './engine.ts';

export const connectionTest = cells<Report | 'testing' | null>(null);

async function follow(serverId: string, test: Promise<Report>): Promise<void> {
  const result = connectionTest(serverId);
  result.set('testing');
  result.set(await test.catch((error: unknown) => ({ ok: false, message: messageOf(error) })));
}

export const testConnection = (serverId: string) => follow(serverId, change('testConnection', { serverId }));

export const trustHostKey = (serverId: string, fingerprint: string) =>
  follow(serverId, change('trustHostKey', { serverId, fingerprint }));
