import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { errorOf } from '../../../../contract/refusal.ts';
import type { Remote, Shell } from '../../../platform/hosts/host.ts';
import { capture, captureOn } from '../../../platform/shell/capture.ts';
import { fileError } from './errors.ts';

/** Counted in chunks, of at most a packet each, since a stream of bytes would copy them to join them. */
const WAITING_CHUNKS = 8;

interface StreamedScript {
  text: string;
  /** Error messages that do not make it a failure. */
  harmless?: RegExp;
  /** One that the caller holds and releases. */
  shell?: Shell;
  signal?: AbortSignal;
}

/** What a script prints, at the reader's pace. It ends in an error unless the script succeeded. */
export async function* streamOutput(
  remote: Remote,
  what: string,
  { text, harmless, shell, signal: ended }: StreamedScript,
): AsyncGenerator<Buffer, undefined> {
  const pipe = new PassThrough({ objectMode: true, highWaterMark: WAITING_CHUNKS });
  const abandoned = new AbortController();
  const signal = AbortSignal.any([remote.access.signal, abandoned.signal, ...(ended ? [ended] : [])]);
  const stdout = (chunk: Buffer) => (pipe.write(chunk) ? undefined : once(pipe, 'drain', { signal }));
  const script = { text, stdout, signal };
  (shell ? capture(shell, script) : captureOn(remote.host, remote.access, script)).then(
    ({ code, stderr }) => {
      if (code === 0 || stderr.split('\n').every((line) => harmless?.test(line))) pipe.end();
      else pipe.destroy(fileError(remote, `${what} could not be read`, stderr));
    },
    (error: unknown) => pipe.destroy(errorOf(error)),
  );
  try {
    const chunks: AsyncIterable<Buffer> = pipe;
    yield* chunks;
  } finally {
    abandoned.abort();
  }
}
