/** Puts Gatehouse into an assistant's settings and takes it out again. It touches its own entry alone. */
import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import {
  assistantId,
  type AssistantAnswers,
  type ListedId,
  type AssistantView,
  type SetUpAction,
  type SetUpPreview,
} from '../../../../contract/assistants.ts';
import type { EngineOptions } from '../../../../contract/desktop.ts';
import { messageOf } from '../../../../contract/refusal.ts';
import { clientsOf, settingsFolder, type Client, type ClientEnvironment } from './catalogue.ts';
import {
  readClientFile,
  replaceClientFile,
  requireWritable,
  whileLocked,
  type ClientFile,
} from './client-file.ts';
import { Copies, type LastChange } from './copies.ts';
import { diffOf, editEntry, ENTRY_NAME, entryIn, fingerprint, isEqual } from './entry.ts';
import { isTable, valueAt, withValue } from './format.ts';
import { findDistributions, type Distribution, type RunProgram } from './wsl.ts';

type Options = Pick<EngineOptions, 'dataFolder' | 'homeFolder' | 'bridge' | 'folderVariables'>;

export class AssistantSetUp {
  readonly #dataFolder: string;
  readonly #environment: ClientEnvironment;
  readonly #bridge: NonNullable<Options['bridge']>;
  #inWsl = new Map<ListedId, Distribution>();

  constructor({ dataFolder, homeFolder, bridge, folderVariables = {} }: Options) {
    this.#dataFolder = dataFolder;
    this.#environment = { home: homeFolder, variables: folderVariables, platform: process.platform };
    this.#bridge = bridge ?? { command: 'gatehouse-mcp', args: [] };
  }

  /** On Windows. From then on the list has a Claude Code for each distribution that was found. */
  async lookIntoWsl(run?: RunProgram): Promise<void> {
    const found = await findDistributions(this.#bridge.command, run);
    this.#inWsl = new Map(found.map((distribution) => [`wsl-${distribution.name}`, distribution]));
  }

  list(): AssistantAnswers['listAssistants'] {
    const snippet = { mcpServers: { [ENTRY_NAME]: this.#desiredEntry({ typed: false }, undefined) } };
    return {
      assistants: [...assistantId.options, ...this.#inWsl.keys()].map((id) => this.#view(id)),
      snippet: JSON.stringify(snippet, null, 2),
    };
  }

  preview(assistant: ListedId, action: SetUpAction): SetUpPreview {
    const client = this.#client(assistant);
    try {
      const { id, file, edit, old } = this.#plan(client, action);
      return { id, file: this.#withTilde(file.path), isNewFile: !file.bytes, diff: diffOf(edit, old) };
    } catch (error) {
      throw this.#notChangedError(client, error);
    }
  }

  /** Plans again from the file as it is now, so that what its client wrote since the preview stays. */
  apply(assistant: ListedId, action: SetUpAction, shown: string): Promise<{ copy: string | null }> {
    return this.#withWriteAccess(assistant, (client, copies) => {
      const { id, file, edit, entry } = this.#plan(client, action);
      if (id !== shown) throw new Error('it has changed since the preview. Look at the change again');
      const copy = copies.keep(file);
      const text = file.bom + edit.text;
      // Recorded first: the record of a change that then failed matches nothing, and offers no undo.
      copies.record({ path: file.path, copy, text: fingerprint(text), entry: fingerprint(entry) });
      replaceClientFile(file, Buffer.from(text));
      return { copy: copy && this.#withTilde(copies.pathOf(copy)) };
    });
  }

  undo(assistant: ListedId): Promise<void> {
    return this.#withWriteAccess(assistant, (client, copies) => {
      const file = fileOf(client);
      const last = copies.last;
      if (!last) throw new Error('there is nothing to undo');
      if (!isStillInEffect(last, file, entryIn(client, file.text))) {
        throw new Error(`its entry "${ENTRY_NAME}" was edited since, and undoing would lose that`);
      }
      const copy = last.copy === null ? null : readClientFile(copies.pathOf(last.copy));
      if (fingerprint(file.bom + file.text) === last.text) {
        replaceClientFile(file, copy?.bytes ?? null);
      } else {
        const before = copy?.text ?? '';
        const hadNoServers = valueAt(client.format.parse(before), [client.section]) === undefined;
        const { text } = editEntry(client, file.text, entryIn(client, before), hadNoServers);
        replaceClientFile(file, Buffer.from(file.bom + text));
      }
      copies.record(null);
    });
  }

  #client(assistant: ListedId): Client {
    const clients = clientsOf(this.#environment);
    const known = assistantId.safeParse(assistant).data;
    if (known) return clients[known];
    const wsl = this.#inWsl.get(assistant);
    if (!wsl) throw new Error('That WSL distribution is not running. Open it, then try again.');
    const { name, file } = wsl;
    const folder = join(dirname(file), '.claude');
    return { ...clients['claude-code'], name: `Claude Code in WSL (${name})`, file, folder, wsl };
  }

  #withTilde(path: string): string {
    const { home } = this.#environment;
    return path.startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
  }

  #notChangedError({ file }: Client, error: unknown): Error {
    return new Error(`${this.#withTilde(file)} was not changed: ${messageOf(error)}.`, { cause: error });
  }

  async #withWriteAccess<Result>(assistant: ListedId, write: (client: Client, copies: Copies) => Result) {
    const client = this.#client(assistant);
    const work = () => write(client, new Copies(this.#dataFolder, assistant));
    try {
      return client.locks ? await whileLocked(client.file, work) : work();
    } catch (error) {
      throw this.#notChangedError(client, error);
    }
  }

  /** The entry that starts this bridge. What else the owner has put into the old one stays. */
  #desiredEntry({ typed, wsl }: Pick<Client, 'typed' | 'wsl'>, old: unknown): unknown {
    const { command } = wsl ?? this.#bridge;
    const args = [...this.#bridge.args, ...(wsl?.args ?? [])];
    const kept = isTable(old) ? old : { ...(typed && { type: 'stdio' }), command, args };
    const entry = { ...kept, command, ...(('args' in kept || args.length > 0) && { args }) };
    // Clients pass on little of their environment, so a folder that any variable moved has to be named.
    const usual = join(settingsFolder({ ...this.#environment, variables: {} }), 'Gatehouse');
    const path = ['env', 'GATEHOUSE_HOME'];
    const isFound = (valueAt(entry, path) ?? usual) === this.#dataFolder;
    if (isFound) return entry;
    const named = withValue(entry, path, this.#dataFolder);
    // WSL hands a Windows program only the variables that WSLENV lists.
    return wsl ? withValue(named, ['env', 'WSLENV'], 'GATEHOUSE_HOME') : named;
  }

  #plan(client: Client, action: SetUpAction) {
    const file = fileOf(client);
    if (client.wsl && !file.bytes) throw new Error('it does not exist yet. Start Claude Code in WSL once');
    const old = entryIn(client, file.text);
    if (action === 'add' && ['url', 'serverUrl'].some((key) => valueAt(old, [key]) !== undefined)) {
      throw new Error(`its entry "${ENTRY_NAME}" connects to an address. Remove that entry first`);
    }
    const entry = action === 'add' ? this.#desiredEntry(client, old) : undefined;
    if (isEqual(entry, old)) throw new Error(`Gatehouse is ${action === 'add' ? 'already' : 'not'} in it`);
    requireWritable(file);
    const edit = editEntry(client, file.text, entry);
    const id = fingerprint([file.path, edit.splices.map(({ removed, added }) => [removed, added])]);
    return { id, file, edit, old, entry };
  }

  #view(id: ListedId): AssistantView {
    const client = this.#client(id);
    const view = { id, name: client.name, file: this.#withTilde(client.file), problem: null, canUndo: false };
    try {
      const file = fileOf(client);
      const entry = entryIn(client, file.text);
      const last = new Copies(this.#dataFolder, id).last;
      const canUndo = last !== null && isStillInEffect(last, file, entry);
      if (entry !== undefined) {
        return {
          ...view,
          canUndo,
          state: isEqual(entry, this.#desiredEntry(client, entry)) ? 'set_up' : 'differs',
        };
      }
      return {
        ...view,
        canUndo,
        state: file.bytes || existsSync(client.folder) ? 'not_set_up' : 'not_found',
      };
    } catch (error) {
      return { ...view, state: 'unreadable', problem: `${view.file} cannot be read: ${messageOf(error)}.` };
    }
  }
}

const fileOf = ({ file, wsl }: Client): ClientFile => ({
  ...readClientFile(file),
  inPlace: wsl !== undefined,
});

const isStillInEffect = (last: LastChange, file: ClientFile, entry: unknown) =>
  last.path === file.path && last.entry === fingerprint(entry);
