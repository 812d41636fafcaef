import { afterAll, beforeAll, expect } from 'vitest';
import { startGatehouse } from './engine.ts';
import { startServer, type TestServer } from './sshd.ts';

/** "shop", the default, and "blog", both let in at "Claude Code confirms", for the tests of one file. */
export function twoServers() {
  const servers: TestServer[] = [];
  const ids: string[] = [];
  let app: Awaited<ReturnType<typeof startGatehouse>>;
  beforeAll(async () => {
    app = await startGatehouse();
    for (const name of ['shop', 'blog']) {
      const server = await startServer();
      const serverId = await app.addServer(server, { name }, 'client_confirms');
      servers.push(server);
      ids.push(serverId);
      await app.trust(serverId);
      await app.owner('setLetIn', { serverId, on: true });
    }
    await app.owner('setDefaultServer', { serverId: ids[0]! });
  });
  afterAll(async () => {
    await app.stop();
    for (const server of servers) await server.stop();
  });

  /** A new conversation, with no current task. */
  async function assistant(client?: { name: string; version: string }) {
    const { call, acceptRules } = await app.connect(client && { client });
    await acceptRules();
    async function done(tool: string, args: Record<string, unknown> = {}) {
      const answer = await call(tool, args);
      expect(answer.headers.status, answer.text).toBe('done');
      return answer;
    }
    return { call, done };
  }
  return {
    servers,
    ids,
    assistant,
    get app() {
      return app;
    },
  };
}
