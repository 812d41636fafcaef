/**
 * Works the window from outside, because an installed app lets no debugger in. It reads the window as a
 * screen reader does, and uses the X server's pointer and keyboard.
 */
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { quote } from '../../main/engine/hosts/quote.ts';
import type { Computer } from './computer.ts';

interface Part {
  role: string;
  name: string;
  text: string;
  focused: boolean;
  checked: boolean;
  enabled: boolean;
  x: number;
  y: number;
}

const CONTROL = /button|entry|password text|check box|switch|page tab$/;

export function windowOn(computer: Computer) {
  const reader = computer.receive(join(import.meta.dirname, 'read-window.py'));

  const find = (what: string, matches: (part: Part) => boolean) =>
    vi.waitFor(
      async () => {
        const parts: Part[] = JSON.parse(await computer.owner(`/usr/bin/python3 ${reader}`));
        const found = parts.find(matches);
        if (found) return found;
        const shown = parts.filter(({ name }) => name).map(({ role, name }) => `${role}: ${name}`);
        throw new Error(`The window does not show ${what}. It shows:\n${shown.join('\n')}`);
      },
      { timeout: 60_000, interval: 100 },
    );
  const control = (name: string, holds = (part: Part) => part.enabled) =>
    find(name, (part) => CONTROL.test(part.role) && part.name.startsWith(name) && holds(part));

  async function click(name: string) {
    const { x, y } = await control(name);
    await computer.owner(`xdotool mousemove ${x} ${y} click 1`);
  }

  return {
    click,
    control,
    /** The screen is tall, so that nothing has to be scrolled to. */
    async fillScreen() {
      await computer.owner(
        'xdotool search --onlyvisible --name Gatehouse windowmove 0 0 windowsize 100% 100%',
      );
      await find('a tall page', ({ role, y }) => role === 'document web' && y > 800);
    },
    async fill(name: string, value: string) {
      await click(name);
      await control(name, ({ focused }) => focused);
      await computer.owner(`xdotool key ctrl+a type -- ${quote(value)}`);
    },
    /** The first text that matches. */
    read: async (pattern: RegExp) => (await find(String(pattern), ({ text }) => pattern.test(text))).text,
    /** A card ignores clicks just after it appears, so this clicks until there is an effect. */
    async confirm(name: string, tookEffect: () => boolean) {
      const { x, y } = await control(name);
      const click = () => computer.owner(`xdotool mousemove ${x} ${y} click 1`);
      await expect.poll(async () => tookEffect() || click(), { interval: 1500 }).toBe(true);
    },
  };
}
