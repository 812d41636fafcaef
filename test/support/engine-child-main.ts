/** The engine as a process of its own, so that a test can kill it. It takes the owner's requests from its parent. */
import { startEngine } from '../../main/engine/index.ts';
import type { OwnerMethod } from '../../main/contract/window.ts';
import { memoryDesktop } from './memory-desktop.ts';

const [dataFolder = '', homeFolder = ''] = process.argv.slice(2);
const desktop = memoryDesktop(JSON.parse(process.env.STORED ?? ''));
const engine = await startEngine({ dataFolder, homeFolder, connectCommand: '', desktop });
engine.setWindowOpen(true);
process.on('disconnect', () => process.exit());
process.on('message', (message: { method: OwnerMethod; params: never }) => {
  void engine.request(message.method, message.params).then((answer) => process.send?.({ answer }));
});
process.send?.({});
