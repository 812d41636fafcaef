/** Puts Gatehouse into an assistant's settings and takes it out again. It touches its own entry alone. */
import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import {
  assistantId,
  type AssistantAnswers,
  type AssistantId,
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

type Options = Pick<EngineOptions, 'dataFolder' | 'homeFolder' | 'bridge' | 'folderVariables'>;

export class AssistantSetUp {
  readonly #dataFolder: string;
  readonly #environment: ClientEnvironment;
  readonly #bridge: NonNullable<Options['bridge']>;

  constructor({ dataFolder, homeFolder, bridge, folderVariables = {} }: Options) {
    this.#dataFolder = dataFolder;
    this.#environment = { home: homeFolder, variables: folderVariables, platform: process.platform };
    this.#bridge = bridge ?? { command: 'gatehouse-mcp', args: [] };
  }

  list(): AssistantAnswers['listAssistants'] {
    const snippet = { mcpServers: { [ENTRY_NAME]: this.#desiredEntry({ typed: false }, undefined) } };
    return {
      assistants: assistantId.options.map((id) => this.#view(id)),
      snippet: JSON.stringify(snippet, null, 2),
    };
  }

  preview(assistant: AssistantId, action: SetUpAction): SetUpPreview {
    const client = this.#client(assistant);
    try {
      const { id, file, edit, old } = this.#plan(client, action);
      return { id, file: this.#withTilde(file.path), isNewFile: !file.bytes, diff: diffOf(edit, old) };
    } catch (error) {
      throw this.#notChangedError(client, error);
    }
  }

  /** Plans again from the file as it is now, so that what its client wrote since the preview stays. */
  apply(assistant: AssistantId, action: SetUpAction, shown: string): Promise<{ copy: string | null }> {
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

  undo(assistant: AssistantId): Promise<void> {
    return this.#withWriteAccess(assistant, (client, copies) => {
      const file = readClientFile(client.file);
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

  #client(assistant: AssistantId): Client {
    return clientsOf(this.#environment)[assistant];
  }

  #withTilde(path: string): string {
    const { home } = this.#environment;
    return path.startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
  }

  #notChangedError({ file }: Client, error: unknown): Error {
    return new Error(`${this.#withTilde(file)} was not changed: ${messageOf(error)}.`, { cause: error });
  }

  async #withWriteAccess<Result>(assistant: AssistantId, write: (client: Client, copies: Copies) => Result) {
    const client = this.#client(assistant);
    const work = () => write(client, new Copies(this.#dataFolder, assistant));
    try {
      return client.locks ? await whileLocked(client.file, work) : work();
    } catch (error) {
      throw this.#notChangedError(client, error);
    }
  }

  /** The entry that starts this bridge. What else the owner has put into the old one stays. */
  #desiredEntry({ typed }: Pick<Client, 'typed'>, old: unknown): unknown {
    const { command, args } = this.#bridge;
    const kept = isTable(old) ? old : { ...(typed && { type: 'stdio' }), command, args };
    const entry = { ...kept, command, ...(('args' in kept || args.length > 0) && { args }) };
    // Clients pass on little of their environment, so a folder that any variable moved has to be named.
    const usual = join(settingsFolder({ ...this.#environment, variables: {} }), 'Gatehouse');
    const path = ['env', 'GATEHOUSE_HOME'];
    const isFound = (valueAt(entry, path) ?? usual) === this.#dataFolder;
    return isFound ? entry : withValue(entry, path, this.#dataFolder);
  }

  #plan(client: Client, action: SetUpAction) {
    const file = readClientFile(client.file);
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

  #view(id: AssistantId): AssistantView {
    const client = this.#client(id);
    const view = { id, name: client.name, file: this.#withTilde(client.file), problem: null, canUndo: false };
    try {
      const file = readClientFile(client.file);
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

const isStillInEffect = (last: LastChange, file: ClientFile, entry: unknown) =>
  last.path === file.path && last.entry === fingerprint(entry);
