import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { mcpSession, MESSAGE_BYTES } from './mcp-server.ts';

/** Serves the client that started this process, and exits when it leaves. */
export async function serveStdio(): Promise<void> {
  const { server, app } = mcpSession({ folder: process.cwd() });
  const leave = () => process.exit();
  process.stdin.on('end', leave).on('error', leave);
  process.stdout.on('error', leave);
  process.on('exit', () => app.close());
  // The transport closes by itself only when it gives up on a message.
  server.onclose = () => {
    process.stderr.write(`gatehouse-mcp: a message was longer than ${MESSAGE_BYTES} bytes.\n`);
    process.exit(1);
  };
  await server.connect(
    new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MESSAGE_BYTES }),
  );
}
