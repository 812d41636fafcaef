/** The engine as a process of its own, so that a test can kill it. It takes the owner's requests from its parent. */
import { messageOf } from '../../main/contract/refusal.ts';
import { startEngine } from '../../main/engine/index.ts';
import { localFilesIn } from '../../mcp-bridge/local/in-process.ts';
import { memoryDesktop } from './memory-desktop.ts';

const [dataFolder = '', homeFolder = ''] = process.argv.slice(2);
const desktop = memoryDesktop(process.env.STORED ? JSON.parse(process.env.STORED) : undefined);
const engine = await startEngine({ dataFolder, homeFolder, connectCommand: '', desktop, localFilesIn });
engine.setWindowOpen(true);

async function answerTo(method: string, params: unknown) {
  if (method === 'stored') return desktop.stored;
  if (method !== 'memory') return engine.request(method, params);
  // The stand-in keeps every notification, which the real desktop does not.
  desktop.notices.length = 0;
  await globalThis.gc?.({ type: 'major', execution: 'async' });
  globalThis.gc?.();
  return process.memoryUsage();
}

process.on('disconnect', () => process.exit());
process.on('message', ({ id, method, params }: { id: number; method: string; params: unknown }) => {
  answerTo(method, params).then(
    (answer) => process.send?.({ id, answer }),
    (error) => process.send?.({ id, error: messageOf(error) }),
  );
});
engine.subscribe((event) => event.event === 'state' && process.send?.({ state: event.state }));
process.send?.({ id: 0 });
