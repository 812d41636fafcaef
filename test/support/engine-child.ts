import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { OwnerAnswer, OwnerMethod, OwnerParams } from '../../main/contract/window.ts';
import { letIn } from './engine.ts';
import type { TestServer } from './sshd.ts';

/** A data folder that knows the server, with one bridge that outlives the engines which a test starts and kills. */
export async function killableGatehouse(server: TestServer, port = server.port) {
  const app = await letIn(server, { port });
  await app.engine.close();
  const kills: (() => Promise<unknown>)[] = [];

  async function start() {
    const child = fork(join(import.meta.dirname, 'engine-child-main.ts'), [app.dataFolder, app.homeFolder], {
      execArgv: [],
      env: { ELECTRON_RUN_AS_NODE: '1', NODE_NO_WARNINGS: '1', STORED: JSON.stringify(app.desktop.stored) },
    });
    const exited = once(child, 'exit');
    const kill = () => (child.kill('SIGKILL'), exited);
    kills.push(kill);
    await once(child, 'message');
    /** One request at a time. */
    async function owner<Method extends OwnerMethod>(method: Method, params: OwnerParams<Method>) {
      child.send({ method, params });
      const [{ answer }] = await once(child, 'message');
      return answer as OwnerAnswer<Method>;
    }
    await owner('setLetIn', { serverId: app.serverId, on: true });
    await app.assistant.acceptRules();
    return { owner, kill };
  }

  async function stop() {
    await Promise.all(kills.map((kill) => kill()));
    await app.assistant.close();
  }
  return { start, stop, call: app.call, serverId: app.serverId, folder: app.folder };
}
