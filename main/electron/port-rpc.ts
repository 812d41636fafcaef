/** JSON-RPC over Electron's message ports: between main and the engine, and between the engine and the page. */
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  ErrorCodes,
  ResponseError,
  type DataCallback,
  type Message,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { messageOf } from '../contract/refusal.ts';

interface MessageChannel {
  send: (message: Message) => void;
  receive: (deliver: DataCallback) => void;
}

export function connectOver(channel: MessageChannel): MessageConnection {
  class Reader extends AbstractMessageReader {
    listen(deliver: DataCallback) {
      channel.receive(deliver);
      return this;
    }
  }
  class Writer extends AbstractMessageWriter {
    write(message: Message) {
      channel.send(message);
      return Promise.resolve();
    }
    end() {
      // Whoever opened the port closes it.
    }
  }
  return createMessageConnection(new Reader(), new Writer());
}

/** Carries a failure's message across as it is. Left alone, the library would wrap it in its own words. */
export async function withOriginalMessage<Answer>(work: () => Answer | Promise<Answer>): Promise<Answer> {
  try {
    return await work();
  } catch (error) {
    throw new ResponseError(ErrorCodes.InternalError, messageOf(error));
  }
}
