import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { listen, LOOPBACK } from './loopback.ts';

/** `up` is from the client to the target. */
export type Direction = 'up' | 'down';

export interface Relay {
  port: number;
  /** How many connections were accepted since the start. */
  readonly connections: number;
  /** How many of them are still open. */
  readonly open: number;
  /** Bytes passed on since the start. */
  readonly bytes: Record<Direction, number>;
  /** Destroys the current connections. */
  cut(): void;
  /** Passes on exactly this many more bytes in one direction, then cuts the connection that carried the last. */
  cutAfter(bytes: number, direction: Direction): void;
  /** Cuts the next connection just after the target's first bytes. */
  cutNextHandshake(): void;
  /** The current connections go silent without closing, as after sleep. New ones work. */
  freeze(): void;
  /** New connections are accepted but silent too. */
  freezeAll(): void;
  /** Ends either freeze. What was held back is passed on. */
  thaw(): void;
  stop(): Promise<void>;
}

interface Link {
  frozen: boolean;
  /** Passes on what is due in both directions. */
  pump(): void;
  destroy(): void;
}

/** Past this many waiting bytes the sender is held back, as by a real network. */
const QUEUE_LIMIT = 8 * 1024 * 1024;

/** A TCP relay on loopback that fails on request. `delayMs` is added in each direction. */
export async function startRelay(targetPort: number, { delayMs = 0 } = {}): Promise<Relay> {
  const links = new Set<Link>();
  const bytes = { up: 0, down: 0 };
  const cutAt = { up: Infinity, down: Infinity };
  let connections = 0;
  let frozenOnArrival = false;
  let cutHandshake = false;

  function join(client: Socket) {
    const target = connect({ host: LOOPBACK, port: targetPort, noDelay: true, allowHalfOpen: true });
    const doomed = cutHandshake;
    let severed = false;
    let endedLanes = 0;

    function lane(from: Socket, to: Socket, direction: Direction) {
      // A null chunk is the end of the stream, which waits its turn like data.
      const queue: { chunk: Buffer | null; due: number }[] = [];
      let queued = 0;
      let ended = false;
      let timer: NodeJS.Timeout | undefined;

      function pass(chunk: Buffer) {
        const part = chunk.subarray(0, Math.min(chunk.length, cutAt[direction] - bytes[direction]));
        bytes[direction] += part.length;
        const reached = bytes[direction] >= cutAt[direction];
        if (reached) cutAt[direction] = Infinity;
        severed = reached || (doomed && direction === 'down');
        to.write(part, severed ? () => link.destroy() : undefined);
      }

      function finish() {
        to.end(() => {
          if (++endedLanes === 2 || from.destroyed) link.destroy();
        });
      }

      function pump() {
        clearTimeout(timer);
        for (
          let next = queue[0];
          next && !link.frozen && !severed && !to.writableNeedDrain;
          next = queue[0]
        ) {
          const wait = next.due - performance.now();
          if (wait > 0) {
            timer = setTimeout(pump, wait);
            break;
          }
          queue.shift();
          queued -= next.chunk?.length ?? 0;
          if (next.chunk) pass(next.chunk);
          else finish();
        }
        if (queued > QUEUE_LIMIT) from.pause();
        else from.resume();
      }

      function take(chunk: Buffer | null) {
        if (ended) return;
        ended = chunk === null;
        queue.push({ chunk, due: performance.now() + delayMs });
        queued += chunk?.length ?? 0;
        pump();
      }

      from.on('data', take);
      for (const event of ['end', 'error']) from.on(event, () => take(null));
      to.on('drain', pump);
      return pump;
    }

    const pumps = [lane(client, target, 'up'), lane(target, client, 'down')];
    const link: Link = {
      frozen: frozenOnArrival,
      pump: () => pumps.forEach((pump) => pump()),
      destroy() {
        severed = true;
        links.delete(link);
        client.destroy();
        target.destroy();
      },
    };
    links.add(link);
    connections++;
    cutHandshake = false;
  }

  const server = createServer({ noDelay: true, allowHalfOpen: true }, join);
  const cut = () => links.forEach((link) => link.destroy());
  const freeze = () => links.forEach((link) => (link.frozen = true));

  return {
    port: await listen(server),
    get connections() {
      return connections;
    },
    get open() {
      return links.size;
    },
    bytes,
    cut,
    freeze,
    cutAfter(count, direction) {
      cutAt[direction] = bytes[direction] + count;
    },
    cutNextHandshake() {
      cutHandshake = true;
    },
    freezeAll() {
      frozenOnArrival = true;
      freeze();
    },
    thaw() {
      frozenOnArrival = false;
      for (const link of links) {
        link.frozen = false;
        link.pump();
      }
    },
    async stop() {
      cut();
      await once(server.close(), 'close');
    },
  };
}
