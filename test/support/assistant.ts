/** A real MCP client that starts the real bridge, as an assistant would. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CallToolResultSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const TIMEOUT_MS = 120_000;

export interface AssistantOptions {
  bridgePath: string;
  /** Node, or Electron, which is then run as Node. */
  nodePath: string;
  dataFolder: string;
  /** The bridge's working folder. */
  folder: string;
  /** Paths to offer as roots. The array is read at each request, so a test can change it. */
  roots?: string[];
  /** Further roots, as a client on another system would spell them. */
  rootUris?: string[];
  args?: string[];
  client?: { name: string; version: string };
  env?: Record<string, string>;
  /** Real clients list the tools first. One that does not is not trusted to ask its user. */
  skipList?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}

export interface Answer {
  text: string;
  isError: boolean;
  headers: Record<string, string>;
  body: string;
}

export type Assistant = Awaited<ReturnType<typeof connectAssistant>>;

export function answerOf(result: unknown): Answer {
  const { content, isError = false } = CallToolResultSchema.parse(result);
  const [block] = content;
  if (content.length !== 1 || block?.type !== 'text') throw new Error('A result must be one text block.');
  const [head = '', ...rest] = block.text.split('\n\n');
  const headers: Record<string, string> = {};
  for (const line of head.split('\n')) {
    const colon = line.indexOf(': ');
    if (colon > 0) headers[line.slice(0, colon)] = line.slice(colon + 2);
  }
  return { text: block.text, isError, headers, body: rest.join('\n\n') };
}

export async function connectAssistant(options: AssistantOptions) {
  const { roots } = options;
  const home = mkdtempSync(join(tmpdir(), 'gatehouse-assistant-'));
  const transport = new StdioClientTransport({
    command: options.nodePath,
    args: [options.bridgePath, ...(options.args ?? [])],
    cwd: options.folder,
    env: {
      HOME: home,
      USERPROFILE: home,
      GATEHOUSE_HOME: options.dataFolder,
      ELECTRON_RUN_AS_NODE: '1',
      ...options.env,
    },
    stderr: 'pipe',
  });
  const logged: Buffer[] = [];
  const stderr = () => Buffer.concat(logged).toString();
  transport.stderr?.on('data', (chunk: Buffer) => logged.push(chunk));

  const client = new Client(options.client ?? { name: 'test-assistant', version: '1.0.0' }, {
    capabilities: roots ? { roots: { listChanged: true } } : {},
  });
  if (roots) {
    client.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: [...roots.map((root) => pathToFileURL(root).href), ...(options.rootUris ?? [])].map((uri) => ({
        uri,
      })),
    }));
  }

  async function close(): Promise<void> {
    await client.close();
    rmSync(home, { recursive: true, force: true });
  }

  async function call(tool: string, args: Record<string, unknown> = {}, extra: CallOptions = {}) {
    const { signal, onProgress } = extra;
    return answerOf(
      await client.callTool({ name: tool, arguments: args }, undefined, {
        signal,
        timeout: TIMEOUT_MS,
        onprogress:
          onProgress &&
          (({ message = '' }) => {
            onProgress(message);
          }),
      }),
    );
  }

  try {
    await client.connect(transport, { timeout: TIMEOUT_MS });
    const list = options.skipList ? undefined : await client.listTools(undefined, { timeout: TIMEOUT_MS });
    const { pid } = transport;
    if (pid === null) throw new Error('It exited at once.');
    return { call, client, firstTools: list?.tools ?? [], pid, stderr, close };
  } catch (error) {
    await close();
    throw new Error(`The bridge at ${options.bridgePath} did not start.\n${stderr()}`, { cause: error });
  }
}
