/** The server, the link to it, and the folders in which the clients work. */
import { chownSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startRelay } from '../support/relay.ts';
import { startServer } from '../support/sshd.ts';
import { LAST_LINE, OLD, Witness } from './witness.ts';

/** Backups take most of it. */
const DISK_BYTES_A_CALL = 16 * 1024;

export type Ground = Awaited<ReturnType<typeof prepareGround>>;

export async function prepareGround(calls: number, undo: AsyncDisposableStack) {
  const local = mkdtempSync(join(tmpdir(), 'endure-'));
  undo.defer(() => rmSync(local, { recursive: true, force: true, maxRetries: 5 }));
  // /tmp is shared with this machine, while all that is in /var/tmp came from this run.
  const server = await startServer({ config: 'SetEnv TMPDIR=/var/tmp' });
  undo.defer(() => server.stop());
  const relay = await startRelay(server.port, { delayMs: 1 });
  undo.defer(() => relay.stop());

  const disk = await server.smallDisk(4_000_000 + calls * DISK_BYTES_A_CALL);
  const [roomy, cramped] = [join(server.home, 'work'), join(disk, 'work')];
  const privateFolders = [join(server.home, '.gatehouse'), '/root/.gatehouse'];
  // Backups and detached jobs lie on the disk that fills, too.
  const { code, stderr } = await server.run(`set -e; find /var/tmp -mindepth 1 -delete
install -d -o ${server.uid} ${roomy} ${cramped} ${disk}/private ${privateFolders[0]}
mkdir ${disk}/spare; mount --bind ${disk}/private ${privateFolders[0]}`);
  if (code !== 0) throw new Error(`The server's folders were not made: ${stderr}`);

  const [dataFolder, homeFolder, project] = ['data', 'home', 'project'].map((name) => join(local, name));
  for (const folder of [dataFolder, homeFolder, project]) mkdirSync(folder);
  function put(path: string, text: string) {
    writeFileSync(server.inside(path), text);
    chownSync(server.inside(path), server.uid, server.gid);
    return path;
  }
  // No file can be made on a full disk, so they are made ahead.
  const spares = Array.from({ length: 100 + Math.ceil(calls / 5) }, (_, index) =>
    put(`${disk}/spare/${index}`, OLD),
  );

  const witness = new Witness([server.inside(roomy), server.inside(cramped), project]);
  undo.defer(() => witness.stop());
  return {
    ...{ server, relay, witness, disk, roomy, cramped, privateFolders, dataFolder, homeFolder, project },
    shared: put(join(roomy, 'shared'), LAST_LINE),
    /** A new file of the server's user. */
    roomyFile: (tag: string, text = OLD) => put(join(roomy, tag), text),
    crampedFile(tag: string) {
      const spare = spares.pop();
      // Work that finds no app is not counted, so a slow restart can use up the spares.
      if (!spare) return put(join(roomy, tag), OLD);
      renameSync(server.inside(spare), server.inside(join(cramped, tag)));
      return join(cramped, tag);
    },
  };
}
