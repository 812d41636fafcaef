/** The entry of the utility process that holds the engine. */
import type { MessagePortMain } from 'electron';
import type { Message } from 'vscode-jsonrpc/node';
import { z } from 'zod';
import { localFilesIn } from '../../mcp-bridge/local/in-process.ts';
import type { Engine } from '../contract/desktop.ts';
import type { AppState } from '../contract/views.ts';
import { startEngine } from '../engine/index.ts';
import { engineCalls, remoteDesktop } from './engine-calls.ts';
import { logEngine } from './engine-log.ts';
import { logCrashes, openLog } from './log.ts';
import { connectOver, withOriginalMessage } from './port-rpc.ts';
import { summaryOf } from './summary.ts';

const report = z.object({ ok: z.boolean(), message: z.string() });

let engine: Engine | undefined;
let closing: Promise<void> | undefined;
const close = () => (closing ??= engine?.close());

function servePage(port: MessagePortMain, running: Engine): void {
  const page = connectOver({
    send: (message) => {
      port.postMessage(message);
    },
    receive: (deliver) => port.on('message', ({ data }: { data: Message }) => deliver(data)),
  });
  page.onRequest((method, params) => withOriginalMessage(() => running.request(method, params)));
  const unsubscribe = running.subscribe((event) => void page.sendNotification('event', event));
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

function publishSummaries(running: Engine): void {
  let lastSent = '';
  const publish = (state: AppState) => {
    const summary = summaryOf(state);
    if (JSON.stringify(summary) !== lastSent) void main.sendNotification(engineCalls.summary, summary);
    lastSent = JSON.stringify(summary);
  };
  running.subscribe((event) => {
    if (event.event === 'state') publish(event.state);
  });
  publish(running.state());
}

main.onRequest(engineCalls.start, (setup) =>
  withOriginalMessage(async () => {
    const log = openLog(setup.dataFolder);
    logCrashes(log, 'engine');
    engine = await startEngine({ ...setup, desktop: remoteDesktop(main), localFilesIn });
    engine.subscribe(logEngine(log));
    publishSummaries(engine);
  }),
);
main.onRequest(engineCalls.setWindowOpen, ({ open }) => engine?.setWindowOpen(open));
main.onRequest(engineCalls.switchOff, ({ cause }) => engine?.switchOff(cause));
main.onRequest(engineCalls.stopEverything, () =>
  withOriginalMessage(async () => report.parse(await engine?.request('stopEverything', {}))),
);
main.onRequest(engineCalls.close, () => withOriginalMessage(close));
main.listen();

// Ctrl-C in a terminal, or the end of a desktop session, signals this process along with main.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void Promise.resolve(close()).finally(() => process.exit()));
}
