/** The entry of the utility process that holds the engine. */
import type { MessagePortMain } from 'electron';
import type { Message } from 'vscode-jsonrpc/node';
import { z } from 'zod';
import type { Engine } from '../contract/desktop.ts';
import type { AppState } from '../contract/views.ts';
import { startEngine } from '../engine/index.ts';
import { engineCalls, remoteDesktop } from './engine-calls.ts';
import { logEngine } from './engine-log.ts';
import { logCrashes, openLog } from './log.ts';
import { connectOver, plainly } from './port-rpc.ts';
import { summaryOf } from './summary.ts';

const report = z.object({ ok: z.boolean(), message: z.string() });

let engine: Engine | undefined;
let closing: Promise<void> | undefined;
const close = () => (closing ??= engine?.close());

function servePage(port: MessagePortMain, served: Engine): void {
  const page = connectOver({
    send: (message) => {
      port.postMessage(message);
    },
    receive: (deliver) => port.on('message', ({ data }: { data: Message }) => deliver(data)),
  });
  page.onRequest((method, params) => plainly(() => served.request(method, params)));
  const unsubscribe = served.subscribe((event) => void page.sendNotification('event', event));
  port.once('close', unsubscribe);
  page.listen();
  port.start();
}

const main = connectOver({
  send: (message) => {
    process.parentPort.postMessage(message);
  },
  receive: (deliver) =>
    process.parentPort.on(
      'message',
      ({ data, ports: [port] }: { data: Message; ports: MessagePortMain[] }) => {
        if (!port) deliver(data);
        else if (engine) servePage(port, engine);
      },
    ),
});

function keepMainInformed(served: Engine): void {
  let told = '';
  const tell = (state: AppState) => {
    const summary = summaryOf(state);
    if (JSON.stringify(summary) !== told) void main.sendNotification(engineCalls.summary, summary);
    told = JSON.stringify(summary);
  };
  served.subscribe((event) => {
    if (event.event === 'state') tell(event.state);
  });
  tell(served.state());
}

main.onRequest(engineCalls.start, (setup) =>
  plainly(async () => {
    const log = openLog(setup.dataFolder);
    logCrashes(log, 'engine');
    engine = await startEngine({ ...setup, desktop: remoteDesktop(main) });
    engine.subscribe(logEngine(log));
    keepMainInformed(engine);
  }),
);
main.onRequest(engineCalls.setWindowOpen, ({ open }) => engine?.setWindowOpen(open));
main.onRequest(engineCalls.switchOff, ({ cause }) => engine?.switchOff(cause));
main.onRequest(engineCalls.stopEverything, () =>
  plainly(async () => report.parse(await engine?.request('stopEverything', {}))),
);
main.onRequest(engineCalls.close, () => plainly(close));
main.listen();

// Ctrl-C in a terminal, or the end of a desktop session, signals this process along with main.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void Promise.resolve(close()).finally(() => process.exit()));
}
