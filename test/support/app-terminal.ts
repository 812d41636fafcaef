/** What an owner does and sees on the Terminal tab. */
import { expect } from 'vitest';
import type { Owner } from './app-owner.ts';

export function terminalOf(owner: Owner) {
  const { page } = owner;
  const pane = page.getByRole('region', { name: 'Terminal', exact: true });
  const rows = pane.locator('.xterm-rows > div');
  const input = pane.getByRole('textbox', { name: 'Terminal input' });
  const handles = page.getByRole('list', { name: 'Terminals' }).getByRole('listitem');

  /** The visible screen. */
  const text = async () =>
    (await rows.allTextContents())
      .map((row) => row.replaceAll('\u00a0', ' ').trimEnd())
      .join('\n')
      .trimEnd();
  const shows = (pattern: string | RegExp) => expect.poll(text).toMatch(pattern);
  const showsPrompt = () => shows(/[$#]$/);

  return {
    pane,
    input,
    handles,
    text,
    shows,
    showsPrompt,
    /** Opens a terminal, and waits for its prompt. */
    async open() {
      await owner.open('Terminal');
      await owner.button('New terminal').waitFor();
      const before = await handles.count();
      await owner.button('New terminal').click();
      await handles.nth(before).locator('[aria-current]').waitFor();
      await showsPrompt();
    },
    async enter(line: string) {
      // xterm.js takes inserted text only once it has seen the last key come up.
      await input.press('Shift');
      await page.keyboard.insertText(line);
      await page.keyboard.press('Enter');
    },
    /** The middle of the third character of the last row that starts with this text. */
    async pointAt(start: string) {
      const box = await rows
        .filter({ hasText: new RegExp(`^${start}`) })
        .last()
        .boundingBox();
      if (!box) throw new Error(`No row starts with ${start}.`);
      return [box.x + 20, box.y + box.height / 2] as const;
    },
    async letType() {
      await owner.button('Type: full shell').click();
      await owner.button('Let it type').click();
      await owner.button('Take back').waitFor();
    },
  };
}
