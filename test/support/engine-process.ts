/** Starts engine-child-main.ts. It works outside Vitest too. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { AppState } from '../../main/contract/views.ts';
import type { OwnerAnswer, OwnerMethod, OwnerParams } from '../../main/contract/window.ts';

export interface EnginePlace {
  dataFolder: string;
  homeFolder: string;
  /** The settings and the keychain of an earlier engine. */
  stored?: unknown;
}

export type EngineProcess = Awaited<ReturnType<typeof forkEngine>>;

export async function forkEngine(place: EnginePlace, onState: (state: AppState) => void = () => {}) {
  const child = fork(
    join(import.meta.dirname, 'engine-child-main.ts'),
    [place.dataFolder, place.homeFolder],
    {
      execArgv: ['--expose-gc'],
      env: {
        ELECTRON_RUN_AS_NODE: '1',
        NODE_NO_WARNINGS: '1',
        NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
        PATH: process.env.PATH,
        TMPDIR: process.env.TMPDIR,
        GATEHOUSE_SSH_SHARING: process.env.GATEHOUSE_SSH_SHARING,
        STORED: JSON.stringify(place.stored),
      },
    },
  );
  const awaited = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;
  function answerTo(id: number) {
    const answer = Promise.withResolvers();
    awaited.set(id, answer);
    return answer.promise.finally(() => awaited.delete(id));
  }
  function ask(method: string, params?: unknown) {
    const id = ++lastId;
    const answer = answerTo(id);
    child.send({ id, method, params }, (error) => error && awaited.get(id)?.reject(error));
    return answer;
  }
  child.on('message', (message: { id: number; answer?: unknown; error?: string; state?: AppState }) => {
    if (message.state) onState(message.state);
    else if (message.error === undefined) awaited.get(message.id)?.resolve(message.answer);
    else awaited.get(message.id)?.reject(new Error(message.error));
  });
  const exited = once(child, 'exit').then(([code, signal]) => {
    for (const { reject } of awaited.values()) reject(new Error('The engine has ended.'));
    return String(signal ?? code);
  });
  await answerTo(0);

  return {
    pid: child.pid!,
    /** Resolves to the signal or the exit code. */
    exited,
    owner: <Method extends OwnerMethod>(method: Method, params: OwnerParams<Method>) =>
      ask(method, params) as Promise<OwnerAnswer<Method>>,
    stored: () => ask('stored'),
    /** After a full garbage collection. */
    memory: () => ask('memory') as Promise<NodeJS.MemoryUsage>,
    kill: () => (child.kill('SIGKILL'), exited),
  };
}
