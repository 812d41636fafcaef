/** One client's MCP session, over whichever transport, with a link of its own to the app. */
import { parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
} from '@modelcontextprotocol/sdk/types.js';
import type { ClientInfo } from '../main/contract/link.ts';
import { messageOf } from '../main/contract/refusal.ts';
import manifest from '../package.json' with { type: 'json' };
import { AppClient } from './app-client.ts';
import { dataFolders } from './data-folder.ts';
import { Bounds } from './local/bounds.ts';
import type { Wsl } from './local/wsl.ts';
import { log } from './log.ts';
import { listPrompts, promptText } from './prompts.ts';
import { INSTRUCTIONS, listTools } from './tool-list.ts';

/** Room for the largest content that a call may carry, even if JSON escapes every byte of it. */
export const MESSAGE_BYTES = 32 * 1024 * 1024;
const ROOTS_TIMEOUT_MS = 5000;

/** The SDK's own is slow to build, and a server uses it only on the answers to elicitations. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error('The bridge elicits nothing.');
  },
};

type Server = McpServer['server'];

/**
 * A client that started this process has the owner's rights in its folders already. One that came to a
 * `url` may be another account or a container: its word grants no folder, and it is not trusted to confirm.
 */
export type ClientOrigin = { folder: string; wsl?: Wsl | undefined } | { url: string };

/** A root on another computer, or one that is no path, grants nothing here. */
function folderOf(uri: string, wsl: Wsl | undefined): string[] {
  try {
    return [fileURLToPath(uri, wsl && { windows: false })];
  } catch {
    return [];
  }
}

function identityOf(server: Server): ClientInfo {
  const { name = 'unknown', version = '' } = server.getClientVersion() ?? {};
  return { name: name.slice(0, 200), version: version.slice(0, 200) };
}

/** Asks anew for each path, which follows a change whether or not the client announces it. */
function rootsOf(server: Server, wsl: Wsl | undefined): () => Promise<string[]> {
  let roots: string[] = [];
  return async () => {
    if (!server.getClientCapabilities()?.roots) return [];
    try {
      const listed = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
      roots = listed.roots.flatMap(({ uri }) => folderOf(uri, wsl));
    } catch {
      log('the client did not list its roots; its last answer stands');
    }
    return roots;
  };
}

const logUndelivered = (what: string) => () => log(`${what} did not reach the client`);

/** Returns the function that tells the client when its list is out of date. */
function serveTools(server: Server, app: AppClient, mayConfirm: boolean): () => void {
  let served: boolean | undefined;
  // Nothing says which list a call was made from, and a client can go on using an earlier one. So a
  // single list without the flag, or a call before any list, ends the trust for the whole session.
  let alwaysFlagged: boolean | undefined = mayConfirm ? undefined : false;

  server.setRequestHandler(ListToolsRequestSchema, async () => {
    await app.awaitConfig();
    served = app.config.confirmationFlag;
    alwaysFlagged = served && alwaysFlagged !== false;
    app.tellListed(alwaysFlagged);
    return { tools: listTools(served) };
  });
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    alwaysFlagged ??= false;
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const { text, isError } = await app.call(params.name, params.arguments ?? {}, {
      signal,
      onProgress(message) {
        if (progressToken === undefined) return;
        sendNotification({
          method: 'notifications/progress',
          params: { progressToken, progress: ++progress, message },
        }).catch(logUndelivered('progress'));
      },
    });
    return { content: [{ type: 'text', text }], isError };
  });
  return () => {
    if (served === undefined || served === app.config.confirmationFlag) return;
    served = app.config.confirmationFlag;
    server.sendToolListChanged().catch(logUndelivered('a change of the tools'));
  };
}

/** Returns the function that tells the client when its list is out of date. */
function servePrompts(server: Server, app: AppClient): () => void {
  let served: string | undefined;
  server.setRequestHandler(ListPromptsRequestSchema, async () => {
    await app.awaitConfig();
    const prompts = listPrompts(app.config.prompts);
    served = JSON.stringify(prompts);
    return { prompts };
  });
  server.setRequestHandler(GetPromptRequestSchema, async ({ params }) => {
    await app.awaitConfig();
    try {
      const text = promptText(app.config.prompts, params.name, params.arguments ?? {});
      return { messages: [{ role: 'user', content: { type: 'text', text } }] };
    } catch (error) {
      throw new McpError(ErrorCode.InvalidParams, messageOf(error));
    }
  });
  return () => {
    const now = served && JSON.stringify(listPrompts(app.config.prompts));
    if (served === now) return;
    served = now;
    server.sendPromptListChanged().catch(logUndelivered('a change of the prompts'));
  };
}

/** The caller connects `server` to a transport, and closes `app` when the session ends. */
export function mcpSession(origin: ClientOrigin): { server: Server; app: AppClient } {
  const { server } = new McpServer(
    { name: 'gatehouse', title: 'Gatehouse', version: manifest.version },
    {
      capabilities: { tools: { listChanged: true }, prompts: { listChanged: true } },
      instructions: INSTRUCTIONS,
      jsonSchemaValidator: NO_VALIDATOR,
    },
  );
  const ownFile = fileURLToPath(import.meta.url);
  const started = 'folder' in origin;
  // As a working folder, the root of the disk grants nothing.
  const folder = started ? origin.folder : parse(ownFile).root;
  const wsl = started ? origin.wsl : undefined;
  const roots = started ? rootsOf(server, wsl) : () => Promise.resolve([]);
  const app = new AppClient({
    dataFolders: dataFolders(),
    folder: started ? folder : origin.url,
    client: () => identityOf(server),
    bounds: async (ownerFolders) => new Bounds({ folder, roots: await roots(), ownerFolders, ownFile, wsl }),
    onConfigChange() {
      for (const notifyIfChanged of notifiers) notifyIfChanged();
    },
  });
  const notifiers = [serveTools(server, app, started), servePrompts(server, app)];
  server.oninitialized = () => app.announce();
  return { server, app };
}
