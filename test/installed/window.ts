/**
 * Works the window from outside, because an installed app lets no debugger in. It reads the window as a
 * screen reader does, and uses the X server's pointer and keyboard.
 */
import { join } from 'node:path';
import { vi } from 'vitest';
import { quote } from '../../main/engine/platform/shell/quote.ts';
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
const PATIENCE_MS = 120_000;

const listOf = (parts: Part[]) =>
  parts.flatMap(({ role, name }) => (name ? [`${role}: ${name}`] : [])).join('\n');

export function windowOn(computer: Computer) {
  const reader = computer.receive(join(import.meta.dirname, 'read-window.py'));

  const look = async (): Promise<Part[]> => JSON.parse(await computer.owner(`/usr/bin/python3 ${reader}`));
  const find = (what: string, matches: (part: Part) => boolean) =>
    vi.waitFor(
      async () => {
        const parts = await look();
        const found = parts.find(matches);
        if (found) return found;
        throw new Error(`The window does not show ${what}. It shows:\n${listOf(parts)}`);
      },
      { timeout: PATIENCE_MS, interval: 100 },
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
    /** A click misses while the page still moves, so this aims and types until the field holds the value. */
    async fill(name: string, value: string) {
      const field = async () =>
        (await look()).find((part) => CONTROL.test(part.role) && part.name.startsWith(name));
      const attempt = async () => {
        const found = await field();
        // A password reads as dots, so only the length can be compared.
        if (found?.focused && found.text.length === value.length && typed) return;
        if (found?.focused) {
          await computer.owner(`xdotool key ctrl+a type -- ${quote(value)}`);
          typed = true;
        } else if (found) await computer.owner(`xdotool mousemove ${found.x} ${found.y} click 1`);
        throw new Error(`${name} was not filled in: ${JSON.stringify(found)}`);
      };
      let typed = false;
      await vi.waitFor(attempt, { timeout: PATIENCE_MS, interval: 500 });
    },
    /** The first text that matches. */
    read: async (pattern: RegExp) => (await find(String(pattern), ({ text }) => pattern.test(text))).text,
    /** A card may move, and ignores clicks just after that, so this aims and clicks until there is an effect. */
    async confirm(name: string, tookEffect: () => boolean) {
      const attempt = async () => {
        if (tookEffect()) return;
        const parts = await look();
        const button = parts.find((part) => CONTROL.test(part.role) && part.name.startsWith(name));
        if (button) await computer.owner(`xdotool mousemove ${button.x} ${button.y} click 1`);
        throw new Error(`${name} has had no effect. The window shows:\n${listOf(parts)}`);
      };
      await vi.waitFor(attempt, { timeout: PATIENCE_MS, interval: 500 });
    },
  };
}
