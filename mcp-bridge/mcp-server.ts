/** The only module that knows the MCP SDK. */
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import type { ClientInfo } from '../main/contract/link.ts';
import type { AppClient } from './app-client.ts';
import { log } from './log.ts';
import { INSTRUCTIONS, listTools } from './tool-list.ts';

/** Room for the largest content that a call may carry, even if JSON escapes every byte of it. */
const MESSAGE_BYTES = 32 * 1024 * 1024;
const ROOTS_TIMEOUT_MS = 5000;

export interface Assistant {
  identity: () => ClientInfo;
  /** The client's folders; empty if it offers none. */
  roots: () => Promise<string[]>;
}

/** A root on another computer, or one that is no path, grants nothing here. */
function folderOf({ uri }: { uri: string }): string[] {
  try {
    return [fileURLToPath(uri)];
  } catch {
    return [];
  }
}

function assistantOf(server: McpServer['server']): Assistant {
  let roots: string[] = [];
  return {
    identity() {
      const { name = 'unknown', version = '' } = server.getClientVersion() ?? {};
      return { name: name.slice(0, 200), version: version.slice(0, 200) };
    },
    // Asked anew for each path, which follows a change whether or not the client announces it.
    async roots() {
      if (!server.getClientCapabilities()?.roots) return [];
      try {
        roots = (await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS })).roots.flatMap(folderOf);
      } catch {
        log('the client did not list its roots; its last answer stands');
      }
      return roots;
    },
  };
}

export async function serveMcp(version: string, reachApp: (assistant: Assistant) => AppClient) {
  const { server } = new McpServer(
    { name: 'gatehouse', title: 'Gatehouse', version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  const app = reachApp(assistantOf(server));

  server.oninitialized = () => void app.announce();
  // The transport closes by itself only when it gives up on a message.
  server.onclose = () => {
    process.stderr.write(`gatehouse-mcp: a message was longer than ${MESSAGE_BYTES} bytes.\n`);
    process.exit(1);
  };
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools() }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const { text, isError } = await app.call(params.name, params.arguments ?? {}, {
      signal,
      onProgress(message) {
        if (progressToken === undefined) return;
        sendNotification({
          method: 'notifications/progress',
          params: { progressToken, progress: ++progress, message },
        }).catch(() => {
          log('progress did not reach the client');
        });
      },
    });
    return { content: [{ type: 'text', text }], isError };
  });

  await server.connect(
    new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MESSAGE_BYTES }),
  );
}
