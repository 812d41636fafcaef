import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { LINK_FILE, type BridgeConfig } from '../../../contract/link.ts';
import type { AppState, ClientView } from '../../../contract/views.ts';
import { writePrivateFile } from '../../platform/store/atomic-write.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { checkupOf } from './checkup.ts';
import { Session } from './session.ts';

/** macOS allows a socket's path 104 bytes. */
const LONGEST_PATH = 100;

export interface LinkServer {
  clients(): ClientView[];
  /** Called whenever the config may have changed. */
  review(): void;
  close(): void;
}

function privateFolder(dataFolder: string): string {
  const folder = join(dataFolder, 'run');
  if (Buffer.byteLength(join(folder, 'link')) > LONGEST_PATH)
    return mkdtempSync(join(tmpdir(), 'gatehouse-'));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}

/** Keeps giving one object until the content differs. A long list of recipes is not read while it is the same array. */
function steady(bridgeConfig: () => BridgeConfig): () => BridgeConfig {
  let known: BridgeConfig | undefined;
  return () => {
    const now = bridgeConfig();
    if (!known || !isDeepStrictEqual(known, now)) return (known = now);
    known.prompts = now.prompts;
    return known;
  };
}

interface LinkServerDeps {
  dataFolder: string;
  pipeline: Pipeline;
  bridgeConfig: () => BridgeConfig;
  state: () => AppState;
  windowIsOpen: () => boolean;
  changed: () => void;
}

/** Listens for bridges, and tells them where through a file that only the owner's account can read. */
export async function startLink(surroundings: LinkServerDeps): Promise<LinkServer> {
  const { dataFolder, pipeline, bridgeConfig, state, windowIsOpen, changed } = surroundings;
  const token = randomBytes(32).toString('hex');
  const folder = process.platform === 'win32' ? undefined : privateFolder(dataFolder);
  const socket = folder ? join(folder, 'link') : `\\\\.\\pipe\\gatehouse-${randomBytes(16).toString('hex')}`;
  const sessions = new Set<Session>();
  const checkup = () => checkupOf(state(), windowIsOpen());
  const shared = { token, pipeline, bridgeConfig: steady(bridgeConfig), checkup, changed };
  let lastId = 0;
  const server = createServer((stream) => {
    const session = new Session(++lastId, stream, shared);
    sessions.add(session);
    stream.on('close', () => {
      sessions.delete(session);
      changed();
    });
  });
  await once(server.listen(socket), 'listening');

  const file = join(dataFolder, LINK_FILE);
  await writePrivateFile(file, JSON.stringify({ socket, token }));
  return {
    clients: () => [...sessions].flatMap((session) => session.view ?? []),
    review() {
      for (const session of sessions) session.review();
    },
    close() {
      rmSync(file, { force: true });
      server.close();
      for (const session of sessions) session.close();
      if (folder) rmSync(folder, { recursive: true, force: true });
    },
  };
}
