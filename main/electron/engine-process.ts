/** The entry of the utility process that holds the engine. */
import type { MessagePortMain } from 'electron';
import type { Message } from 'vscode-jsonrpc/node';
import type { Engine } from '../contract/desktop.ts';
import { startEngine } from '../engine/index.ts';
import { engineCalls, remoteDesktop } from './engine-calls.ts';
import { connectOver, plainly } from './port-rpc.ts';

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

main.onRequest(engineCalls.start, (setup) =>
  plainly(async () => {
    engine = await startEngine({ ...setup, desktop: remoteDesktop(main) });
  }),
);
main.onRequest(engineCalls.setWindowOpen, ({ open }) => engine?.setWindowOpen(open));
main.onRequest(engineCalls.close, () => plainly(close));
main.listen();

// Ctrl-C in a terminal, or the end of a desktop session, signals this process along with main.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void Promise.resolve(close()).finally(() => process.exit()));
}
