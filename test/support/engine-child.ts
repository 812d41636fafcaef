import { forkEngine } from './engine-process.ts';
import { letIn } from './engine.ts';
import type { TestServer } from './sshd.ts';

/** A data folder that knows the server, with one bridge that outlives the engines which a test starts and kills. */
export async function killableGatehouse(server: TestServer, port = server.port) {
  const app = await letIn(server, { port });
  await app.engine.close();
  const kills: (() => Promise<unknown>)[] = [];

  async function start() {
    const { owner, kill, pid } = await forkEngine({ ...app, stored: app.desktop.stored });
    kills.push(kill);
    await owner('setLetIn', { serverId: app.serverId, on: true });
    await app.assistant.acceptRules();
    return { owner, kill, pid };
  }

  async function stop() {
    await Promise.all(kills.map((kill) => kill()));
    await app.assistant.close();
  }
  return { start, stop, call: app.call, serverId: app.serverId, folder: app.folder };
}
