/** The value that `${env:NAME}` stands for. The bridge's environment holds its client's key, so only a listed name is asked for. */
import { Refusal } from '../../../contract/refusal.ts';
import type { TerminalContext } from './access.ts';

export async function variableValue(
  { caller, server, secrets }: TerminalContext,
  name: string,
): Promise<string> {
  const literal = `To type that text itself, as for PowerShell, write $\${env:${name}}.`;
  if (!server.variableNames.includes(name)) {
    throw new Refusal('denied', {
      owner: `The variable ${name} is not on the list for ${server.name}, so nothing was typed. You can add it on the Rules tab.`,
      assistant: `The owner has not listed the variable ${name} for ${server.name}, so nothing was typed. remote_status shows the listed ones, and the owner can add one on the Rules tab. ${literal}`,
    });
  }
  // A value that was read from a file may still end in that file's line end.
  const value = (await caller.readVariable?.(name))?.replace(/\r?\n?$/, '');
  if (!value) {
    throw new Refusal('not_found', {
      owner: `The variable ${name} is empty or not set for ${caller.name}, so nothing was typed. Set it in the assistant's entry for Gatehouse, and restart the assistant.`,
      assistant: `The variable ${name} is empty or not set in the bridge's environment, so nothing was typed. The owner can set it under env in your entry for Gatehouse, and restart you. ${literal}`,
    });
  }
  // It would press keys, and submit lines that nobody has seen.
  if (/\p{Cc}/u.test(value)) {
    throw new Refusal(
      'invalid_arguments',
      `The variable ${name} holds a line end, a tab or another control character, so nothing was typed.`,
    );
  }
  secrets.addMasked(value, name);
  return value;
}
