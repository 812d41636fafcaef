import { expect } from 'vitest';
import type { TerminalEvent } from '../../main/contract/terminals.ts';
import { letIn, letIntoThisComputer, type LetIn } from '../support/engine.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type ServerOptions } from '../support/sshd.ts';

export interface Place {
  app: LetIn;
  home: string;
  stop(): Promise<void>;
}

export async function onServer(options: ServerOptions = {}) {
  const server = await startServer(options);
  const app = await letIn(server);
  return { app, server, home: server.home, stop: () => app.stop().then(() => server.stop()) };
}

export async function onThisComputer(): Promise<Place> {
  const app = await letIntoThisComputer();
  return { app, home: app.homeFolder, stop: app.stop };
}

/** A terminal as the assistant and the owner each reach it. */
export async function terminalNamed(app: LetIn, terminal: string) {
  const { id: terminalId } = (await app.state()).terminals.find(({ name }) => name === terminal)!;
  return {
    terminal,
    terminalId,
    send: (text: string | undefined, more = {}) => app.call('terminal_send', { terminal, text, ...more }),
    press: (...keys: string[]) => app.call('terminal_send', { terminal, keys }),
    read: (more = {}) => app.call('terminal_read', { terminal, ...more }),
    close: (more = {}) => app.call('terminal_close', { terminal, ...more }),
    view: async () => (await app.state()).terminals.find(({ id }) => id === terminalId)!,
    ownerTypes: (data: string) => app.owner('typeInTerminal', { terminalId, data }),
  };
}

export async function openTerminal(app: LetIn, args = {}) {
  const opened = await app.approving(app.call('terminal_open', args));
  expect(opened, opened.text).toMatchObject({ isError: false, headers: { status: 'done' } });
  return { opened, ...(await terminalNamed(app, opened.headers.terminal!)) };
}
export type OpenTerminal = Awaited<ReturnType<typeof openTerminal>>;

let viewers = 0;

/** Stands in for the window's xterm.js. */
export async function watch(app: LetIn, terminalId: number, acknowledges = true) {
  const viewer = `viewer ${++viewers}`;
  const events: TerminalEvent[] = [];
  const acknowledge = (characters: number) =>
    app.owner('acknowledgeTerminal', { terminalId, viewer, characters });
  app.engine.subscribe((event) => {
    if (event.event !== 'terminal' || event.viewer !== viewer) return;
    events.push(event);
    if (acknowledges) setImmediate(() => void acknowledge(event.data.length));
  });
  await app.owner('attachTerminal', { terminalId, viewer });
  const text = () => events.map(({ data }) => data).join('');
  const shows = (sought: string) => eventually(() => expect(text()).toContain(sought));
  return { viewer, events, text, shows, acknowledge };
}

export const nextPrompt = (app: LetIn) =>
  eventually(async () => {
    const [prompt] = (await app.state()).prompts;
    if (!prompt) throw new Error('The owner is asked for nothing.');
    return prompt;
  });

export async function startOver({ owner, state, serverId }: LetIn) {
  for (const { id } of (await state()).terminals) await owner('closeTerminal', { terminalId: id });
  await owner('setAccess', { serverId, level: 'client_confirms', timeLimitMinutes: null });
  await owner('setLetIn', { serverId, on: true });
}
