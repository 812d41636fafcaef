/** What goes wrong. Each fault is over when its promise resolves. */
import { appendFile, rm } from 'node:fs/promises';
import { setTimeout as pause } from 'node:timers/promises';
import type { Client } from './client.ts';
import type { Dice } from './dice.ts';
import type { Ground } from './ground.ts';
import type { Owner } from './owner.ts';

export interface Scene {
  ground: Ground;
  owner: Owner;
  clients: Client[];
  dice: Dice;
}

/** Longer than Gatehouse waits for a silent link. */
const LONG_FREEZE_MS = 18_000;

async function freeze({ ground: { relay }, dice }: Scene, milliseconds: number) {
  relay.freeze();
  await pause(milliseconds);
  if (dice.chance(0.3)) relay.cut();
  relay.thaw();
}

async function fill(ballast: string) {
  const block = Buffer.alloc(4_000_000);
  try {
    for (;;) await appendFile(ballast, block);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
  }
}

export const FAULTS = {
  'link cut': async ({ ground }: Scene) => ground.relay.cut(),
  async 'link cut within a message'({ ground: { relay }, dice }: Scene) {
    const direction = dice.pick(['up', 'down'] as const);
    relay.cutAfter(dice.between(1, 8000), direction);
    await pause(400);
    relay.cutAfter(Infinity, direction);
  },
  'link frozen': (scene: Scene) => freeze(scene, scene.dice.between(200, 1200)),
  'link frozen until it is given up': (scene: Scene) => freeze(scene, LONG_FREEZE_MS),
  'sshd restarted': ({ ground }: Scene) => ground.server.restart(),
  // The first bridge is spared, so that there is one whose memory can be followed.
  'bridge killed': async ({ clients, dice }: Scene) => dice.pick(clients.slice(1)).killBridge(),
  async 'engine killed'({ owner }: Scene) {
    await owner.killEngine();
    await pause(400);
    await owner.turn(true);
  },
  async 'disk full'({ ground: { server, disk }, dice }: Scene) {
    const ballast = server.inside(`${disk}/ballast`);
    // What Gatehouse tidies away is taken too.
    for (let times = dice.between(8, 16); times > 0; times--) await fill(ballast).then(() => pause(100));
    await rm(ballast);
  },
  async 'switch flipped'({ owner, dice }: Scene) {
    await owner.turn(false);
    await pause(dice.between(0, 700));
    await owner.turn(true);
  },
  async 'everything stopped'({ owner }: Scene) {
    await owner.engine.owner('stopEverything', {});
    await owner.turn(true);
  },
};

export type Fault = keyof typeof FAULTS;
