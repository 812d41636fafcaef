/** Files on this computer. The engine reaches them only through whoever called, who decides what is allowed. */
import type { BridgeParams, LocalFiles, TransferReport } from '../../../contract/link.ts';
import { Batches, observed } from '../../platform/async/batches.ts';
import { freeBuffersAfter } from '../../platform/async/garbage.ts';

export type { LocalFiles };

async function complete(local: LocalFiles, transfer: number, work: Promise<void>): Promise<TransferReport> {
  try {
    await work;
    return await local['local/finish']({ transfer });
  } catch (error) {
    await local['local/abort']({ transfer }).catch(() => undefined);
    throw error;
  }
}

export async function readLocal(
  local: LocalFiles,
  source: BridgeParams<'local/startRead'>,
  consume: (chunks: AsyncIterable<Buffer>) => Promise<void>,
): Promise<TransferReport> {
  const { transfer } = await local['local/startRead'](source);
  async function* chunks() {
    const ask = () => observed(local['local/read']({ transfer }));
    for (let ahead = ask(); ;) {
      const { data } = await ahead;
      if (data.length === 0) return;
      ahead = ask();
      freeBuffersAfter(data.length);
      yield Buffer.from(data.buffer, data.byteOffset, data.length);
    }
  }
  return complete(local, transfer, consume(chunks()));
}

/** Nothing takes the destination's place unless the chunks end without an error. */
export async function writeLocal(
  local: LocalFiles,
  destination: BridgeParams<'local/startWrite'>,
  chunks: AsyncIterable<Buffer>,
): Promise<TransferReport> {
  const { transfer } = await local['local/startWrite'](destination);
  const send = async () => {
    const batches = new Batches((data) => local['local/write']({ transfer, data }));
    for await (const chunk of chunks) await batches.push(chunk);
    await batches.end();
  };
  return complete(local, transfer, send());
}

const noLocalFile = () => Promise.reject(new Error('No file on this computer was chosen'));

/** For what the owner does in the window without choosing a file. */
export const NO_LOCAL_FILES: LocalFiles = {
  'local/describe': noLocalFile,
  'local/startRead': noLocalFile,
  'local/read': noLocalFile,
  'local/startWrite': noLocalFile,
  'local/write': noLocalFile,
  'local/finish': noLocalFile,
  'local/abort': noLocalFile,
};
