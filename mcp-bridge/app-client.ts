import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ZodError } from 'zod';
import {
  LINK_FILE,
  linkFile,
  type Checkup,
  type ClientInfo,
  type BridgeConfig,
} from '../main/contract/link.ts';
import { codeOf, messageOf, Refusal } from '../main/contract/refusal.ts';
import { formatRefusal, formatResult, oneLine, type ToolResult } from '../main/contract/result.ts';
import { isToolName, needsConfirmation, tools, type ToolName } from '../main/contract/tools.ts';
import { AppLink, type CallOptions } from './app-link.ts';
import { Transfers, type BoundsFor } from '../main/local-files/transfers.ts';
import { log } from './log.ts';

interface Options {
  dataFolders: string[];
  folder: string;
  client: () => ClientInfo;
  bounds: BoundsFor;
  /** Called when `config` may have changed. */
  onConfigChange?: () => void;
  beatMs?: number;
}

const WITHOUT_APP: BridgeConfig = { confirmationFlag: true, prompts: [] };
/** How long a list waits for an app that is slow to greet. If it greets later, the client is told of the change. */
const CONFIG_WAIT_MS = 2000;
const RECONNECT_MS = 2000;

const causeOf = (error: unknown) =>
  error instanceof ZodError ? 'its answer has the wrong shape' : oneLine(messageOf(error));

function whyUnreachable(error: unknown): string {
  if (error instanceof Refusal) return 'the app closed the connection';
  const code = codeOf(error);
  if (code === 'ENOENT' || code === 'ECONNREFUSED') return 'no app is running';
  if (code === 'EACCES' || code === 'EPERM') {
    return 'access is denied; the assistant must run as the same user as the app, outside a sandbox';
  }
  return error instanceof SyntaxError || error instanceof ZodError
    ? `${LINK_FILE} is damaged; the app writes it anew when it starts`
    : causeOf(error);
}

export class AppUnreachable extends Refusal {
  /** Each folder that was tried, with what was found there. */
  readonly where: string;

  constructor(where: string) {
    super(
      'app_not_running',
      `The Gatehouse app cannot be reached, so nothing was done. Ask the owner to open it, then call again.\nLooked in ${where}. If the app is open with another data folder, set GATEHOUSE_HOME to that folder for this MCP server.`,
    );
    this.where = where;
  }
}

async function connectTo(dataFolder: string) {
  const { socket: path, token } = linkFile.parse(
    JSON.parse(await readFile(join(dataFolder, LINK_FILE), 'utf8')),
  );
  const socket = connect({ path });
  await once(socket, 'connect');
  return { socket, token };
}

/** The result of a call that was sent and not answered. It is never sent again. */
function unanswered(tool: ToolName, error: unknown): ToolResult {
  const refusal =
    error instanceof Refusal
      ? error
      : new Refusal(
          'app_failed',
          `The Gatehouse app failed: ${causeOf(error)}. If it happens again, ask the owner to restart it.`,
        );
  if (!needsConfirmation(tools[tool].effect)) return formatRefusal(refusal);
  return formatResult(
    { status: 'outcome_unknown' },
    `${refusal.message}\nThe call had been sent, so it may have been carried out in whole or in part, and may still be running. Do not repeat it before you have looked at its effect; remote_status lists recent jobs and changes.`,
    true,
  );
}

/** Forwards calls to whichever launch of the app is running. */
export class AppClient {
  readonly #options: Options;
  readonly #id = randomUUID();
  #dataFolder = '';
  #closed = false;
  #flagged = false;
  #reconnectTimer: NodeJS.Timeout | undefined;
  #link: AppLink | undefined;
  #connecting: Promise<AppLink> | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  get config(): BridgeConfig {
    return this.#link?.config ?? WITHOUT_APP;
  }

  /** Connects ahead of any call, now and at each later launch, so that the window shows the assistant and the app's config arrives. */
  announce(): void {
    const tryToConnect = () => void this.#connected().catch(() => undefined);
    this.#reconnectTimer ??= setInterval(tryToConnect, RECONNECT_MS).unref();
    tryToConnect();
  }

  /** Resolves when `config` is the running app's, or there is none, or it has kept silent for a moment. */
  async awaitConfig(): Promise<void> {
    await Promise.race([
      this.#connected().catch(() => undefined),
      sleep(CONFIG_WAIT_MS, undefined, { ref: false }),
    ]);
  }

  async checkup(): Promise<{ dataFolder: string; checkup: Checkup }> {
    const checkup = await (await this.#connected()).checkup();
    return { dataFolder: this.#dataFolder, checkup };
  }

  /** See `listed` in the link's contract. */
  tellListed(flagged: boolean): void {
    if (flagged === this.#flagged) return;
    this.#flagged = flagged;
    this.#link?.tellListed(flagged);
  }

  async call(tool: string, args: unknown, options: CallOptions): Promise<ToolResult> {
    if (!isToolName(tool)) {
      const known = Object.keys(tools).join(', ');
      const message = `There is no tool named "${oneLine(tool.slice(0, 100))}". The tools are: ${known}.`;
      return formatRefusal(new Refusal('invalid_arguments', message));
    }
    const start = performance.now();
    const result = await this.#forward(tool, args, options);
    log(`${tool} ${result.isError ? 'failed' : 'answered'} in ${Math.round(performance.now() - start)} ms`);
    return result;
  }

  /** Synchronous, so that it can remove temporary files while the process exits. */
  close(): void {
    this.#closed = true;
    clearInterval(this.#reconnectTimer);
    this.#link?.close();
  }

  async #forward(tool: ToolName, args: unknown, options: CallOptions): Promise<ToolResult> {
    let link: AppLink;
    try {
      link = await this.#connected();
    } catch (error) {
      if (error instanceof Refusal) return formatRefusal(error);
      throw error;
    }
    if (options.signal.aborted) return formatResult({ status: 'cancelled' }, 'The call was not sent.');
    return link.call(tool, args, options).catch((error: unknown) => unanswered(tool, error));
  }

  async #connected(): Promise<AppLink> {
    if (!this.#connecting && this.#link?.isOpen) return this.#link;
    this.#connecting ??= this.#connect().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #connect(): Promise<AppLink> {
    const findings: string[] = [];
    for (const dataFolder of this.#options.dataFolders) {
      try {
        return await this.#open(dataFolder);
      } catch (error) {
        if (error instanceof Refusal && error.code !== 'app_not_running') throw error;
        findings.push(`${oneLine(dataFolder)} (${whyUnreachable(error)})`);
      }
    }
    throw new AppUnreachable(findings.join(' and '));
  }

  async #open(dataFolder: string): Promise<AppLink> {
    const { client, folder, bounds, beatMs, onConfigChange = () => undefined } = this.#options;
    const { socket, token } = await connectTo(dataFolder);
    const link = new AppLink(socket, { transfers: new Transfers(bounds, log), onConfigChange, beatMs });
    this.#link = link;
    if (this.#closed) link.close();
    try {
      await link.handshake(token, { id: this.#id, client: client(), folder });
    } catch (error) {
      link.close();
      if (error instanceof Refusal) throw error;
      throw new Error(`the program that answers did not prove to be the app: ${causeOf(error)}`, {
        cause: error,
      });
    }
    this.#dataFolder = dataFolder;
    if (this.#flagged) link.tellListed(true);
    log('connected to the app');
    return link;
  }
}
