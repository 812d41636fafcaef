/** Stands in for the streaming Messages API. The test speaks for the model, one turn at a time. */
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect } from 'vitest';

interface Block {
  type: string;
  text?: string;
  content?: string | Block[];
  tool_use_id?: string;
  is_error?: boolean;
}

interface Asked {
  tools?: { name: string }[];
  messages?: { role: string; content: string | Block[] }[];
}

export const TOOL_PREFIX = 'mcp__gatehouse__';

const textOf = (content: string | Block[] = ''): string =>
  typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('\n');

function stream(response: ServerResponse, start: object, delta: object, stop_reason: string): void {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = {
    id: `msg_${crypto.randomUUID()}`,
    type: 'message',
    role: 'assistant',
    content: [],
    usage,
  };
  const events = [
    { type: 'message_start', message: { ...message, model: 'mock' } },
    { type: 'content_block_start', index: 0, content_block: start },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
  response.writeHead(200, { 'Content-Type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

const say = (response: ServerResponse, text: string) =>
  stream(response, { type: 'text', text: '' }, { type: 'text_delta', text }, 'end_turn');

export async function startModel(socket: string) {
  const waiting: { asked: Asked; response: ServerResponse }[] = [];
  let lastCall = 0;
  const server = createServer(async (request, response) => {
    if (request.url?.split('?')[0] !== '/v1/messages') return void response.writeHead(404).end();
    const asked = (await json(request)) as Asked;
    // The others are the client's own errands, such as a title for the conversation.
    if (asked.tools?.length) waiting.push({ asked, response });
    else say(response, 'ok');
  });
  await once(server.listen(socket), 'listening');

  /** Waits until the client has sent the conversation and awaits the model's answer. */
  async function turn(): Promise<Asked> {
    await expect.poll(() => waiting.length, { message: 'The client did not ask the model.' }).toBe(1);
    return waiting[0]!.asked;
  }

  async function answering(): Promise<ServerResponse> {
    await turn();
    return waiting.shift()!.response;
  }

  async function useNamed(name: string, input: object): Promise<void> {
    const start = { type: 'tool_use', id: `toolu_${++lastCall}`, name, input: {} };
    stream(
      await answering(),
      start,
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      'tool_use',
    );
  }

  /** Claude Code does not hold the first turn back for a server that is still starting: a model waits for it. */
  async function withTools(): Promise<Asked> {
    for (let tries = 0; tries < 10; tries++) {
      const asked = await turn();
      if (asked.tools?.some(({ name }) => name.startsWith(TOOL_PREFIX))) return asked;
      await useNamed('WaitForMcpServers', {});
    }
    throw new Error("The model was never given Gatehouse's tools.");
  }

  const use = (tool: string, input: object = {}) =>
    withTools().then(() => useNamed(TOOL_PREFIX + tool, input));

  /** What the model is given for its last call. */
  async function result() {
    const { messages = [] } = await turn();
    const block = messages
      .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
      .find(({ tool_use_id }) => tool_use_id === `toolu_${lastCall}`);
    return { text: textOf(block?.content), isError: block?.is_error ?? false };
  }

  return {
    withTools,
    use,
    result,
    call: (tool: string, input?: object) => use(tool, input).then(result),
    heard: async () => ((await turn()).messages ?? []).map(({ content }) => textOf(content)).join('\n'),
    finish: async (text: string) => say(await answering(), text),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
