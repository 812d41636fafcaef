import { ConnectionLost, type Access, type Exit, type Host, type Script, type Shell } from '../hosts/host.ts';

export interface Captured extends Exit {
  stdout: Buffer;
  stderr: string;
}

const STDERR_CHARACTERS = 4000;

/** Runs a script that bounds its own output, and collects it. */
export async function capture(shell: Shell, script: Script): Promise<Captured> {
  const chunks: Buffer[] = [];
  let stderr = '';
  const exit = await shell.run({
    stdout: (chunk) => chunks.push(chunk),
    stderr: (chunk) => {
      if (stderr.length < STDERR_CHARACTERS) stderr += chunk.toString();
    },
    ...script,
  });
  return { ...exit, stdout: Buffer.concat(chunks), stderr: stderr.slice(0, STDERR_CHARACTERS).trim() };
}

export async function captureOn(host: Host, access: Access, script: Script): Promise<Captured> {
  const shell = await host.shell(access);
  try {
    return await capture(shell, { signal: access.signal, ...script });
  } finally {
    shell.release();
  }
}

/** For a script that is safe to run twice: a connection that turns out to be dead is replaced once. */
export async function query(host: Host, access: Access, text: string): Promise<Captured> {
  try {
    return await captureOn(host, access, { text });
  } catch (error) {
    if (!(error instanceof ConnectionLost)) throw error;
    return captureOn(host, access, { text });
  }
}
