/** Files on this computer. The engine reaches them only through whoever called, who decides what is allowed. */
import {
  CHUNK_BYTES,
  type BridgeMethod,
  type BridgeParams,
  type BridgeResult,
  type TransferReport,
} from '../../contract/link.ts';

export type LocalFiles = {
  [Method in BridgeMethod]: (params: BridgeParams<Method>) => Promise<BridgeResult<Method>>;
};

const IN_FLIGHT = 4;

/** Observed at once, so that one which fails while an earlier one is awaited is not an unhandled rejection. */
function observed<T>(request: Promise<T>): Promise<T> {
  request.catch(() => undefined);
  return request;
}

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
    // Chunks come as small as a packet, and a new buffer for each request would cost more than the copy.
    const sent: Promise<Buffer>[] = [];
    let buffer: Buffer | undefined;
    let filled = 0;
    const flush = (full: Buffer) => {
      const request = local['local/write']({ transfer, data: full.subarray(0, filled) });
      sent.push(observed(request.then(() => full)));
      [buffer, filled] = [undefined, 0];
    };
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length;) {
        buffer ??=
          (sent.length >= IN_FLIGHT ? await sent.shift() : undefined) ?? Buffer.allocUnsafe(CHUNK_BYTES);
        const copied = chunk.copy(buffer, filled, at);
        at += copied;
        filled += copied;
        if (filled === CHUNK_BYTES) flush(buffer);
      }
    }
    if (buffer) flush(buffer);
    await Promise.all(sent);
  };
  return complete(local, transfer, send());
}
