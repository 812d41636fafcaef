import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode, type JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { Refusal } from '../main/contract/refusal.ts';
import { formatRefusal } from '../main/contract/result.ts';
import type { Wsl } from './local/wsl.ts';
import { log } from './log.ts';
import { mcpSession, MESSAGE_BYTES } from './mcp-server.ts';
import { limitMessages, type RequestEnvelope } from './message-limit.ts';

function tooLong({ id, method }: RequestEnvelope): JSONRPCMessage {
  const message = `The request is over the limit of ${MESSAGE_BYTES} bytes, so nothing was done. Put large data in a local file, and send that with remote_save and local_path.`;
  if (method !== 'tools/call')
    return { jsonrpc: '2.0', id, error: { code: ErrorCode.InvalidRequest, message } };
  const { text, isError } = formatRefusal(new Refusal('limit_exceeded', message));
  return { jsonrpc: '2.0', id, result: { content: [{ type: 'text', text }], isError } };
}

/** Serves the client that started this process, and exits when it leaves. */
export async function serveStdio(wsl?: Wsl): Promise<void> {
  const { server, app } = mcpSession({ folder: process.cwd(), wsl });
  const input = limitMessages(MESSAGE_BYTES, (request) => {
    log('a message was too long');
    if (request) void transport.send(tooLong(request));
  });
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: MESSAGE_BYTES });
  const leave = () => process.exit();
  process.stdin.on('end', leave).on('error', leave);
  process.stdout.on('error', leave);
  process.on('exit', () => app.close());
  await server.connect(transport);
  process.stdin.pipe(input);
}
