// Reads a config and the files that it includes, into blocks.
import { glob, readFile, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { codeOf, messageOf } from '../../../../contract/refusal.ts';
import { decodeSavedText } from '../../store/saved-text.ts';
import { isKnown } from './keywords.ts';
import { type Line, readLines } from './lines.ts';

export interface Block {
  /** The Host or Match line. The top of a file has none. */
  opening: Line | undefined;
  /** Settings, and the blocks of included files, which count only where this block does. */
  entries: (Line | Block)[];
}

const MAX_MIB = 2;
const MAX_FILES = 2000;
/** OpenSSH's own limit. */
const MAX_DEPTH = 16;

const CAUSES = new Map<unknown, string>([
  ['ENOENT', 'it does not exist'],
  ['EACCES', 'you have no permission to read it'],
  ['EPERM', 'you have no permission to read it'],
]);
const causeOf = (error: unknown) => CAUSES.get(codeOf(error)) ?? messageOf(error);

class TooLarge extends Error {}

class ConfigReader {
  readonly notes = new Set<string>();
  /** Every Host and Match line, in the order of reading. */
  readonly openings: Line[] = [];
  readonly #home: string;
  #bytes = 0;
  #files = 0;

  constructor(home: string) {
    this.#home = home;
  }

  async read(file: string, parents: string[]): Promise<Block[]> {
    if (++this.#files > MAX_FILES) throw new TooLarge(`it includes more than ${MAX_FILES} files`);
    const real = await realpath(file);
    if (parents.includes(real)) throw new Error('it includes itself');
    if (parents.length > MAX_DEPTH) throw new Error(`includes are nested more than ${MAX_DEPTH} deep`);

    let block: Block = { opening: undefined, entries: [] };
    const blocks = [block];
    for (const line of await this.#lines(file)) {
      if (!isKnown(line.keyword))
        this.notes.add(`The setting on ${line.location} is unknown and was left out.`);
      else if (line.words.length === 0 && line.keyword !== 'proxycommand') {
        this.notes.add(`The setting on ${line.location} has no value, or a quote that is not closed.`);
      }
      if (line.keyword === 'host' || line.keyword === 'match') {
        this.openings.push(line);
        blocks.push((block = { opening: line, entries: [] }));
      } else if (line.keyword === 'include') {
        block.entries.push({ opening: undefined, entries: await this.#include(line, [...parents, real]) });
      } else {
        block.entries.push(line);
      }
    }
    return blocks;
  }

  async #lines(file: string): Promise<Line[]> {
    const found = await stat(file);
    // Reading a pipe would wait for ever.
    if (!found.isFile()) throw new Error(found.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    this.#bytes += found.size;
    if (this.#bytes > MAX_MIB * 2 ** 20) {
      throw new TooLarge(`it is larger than ${MAX_MIB} MiB, counting the files that it includes`);
    }
    const text = decodeSavedText(await readFile(file));
    if (text.includes('\0')) throw new Error('it is not plain text; save it as UTF-8');
    const lines = readLines(text, file);
    if (lines.length > 0 && !lines.some(({ keyword }) => isKnown(keyword))) {
      throw new Error('it holds no SSH settings');
    }
    return lines;
  }

  async #include({ words, location }: Line, parents: string[]): Promise<Block[]> {
    const files: Block[] = [];
    for (const pattern of words) {
      for (const path of await this.#matching(pattern)) {
        try {
          files.push({ opening: undefined, entries: await this.read(path, parents) });
        } catch (error) {
          if (error instanceof TooLarge) throw error;
          this.notes.add(`${path}, included on ${location}, was left out: ${causeOf(error)}.`);
        }
      }
    }
    return files;
  }

  /** As in OpenSSH, a relative path starts in ~/.ssh, wherever the including file is. */
  async #matching(pattern: string): Promise<string[]> {
    const inHome = /^(~|%d|\$\{HOME\})[\\/]+/.exec(pattern)?.[0];
    const cwd = inHome ? this.#home : join(this.#home, '.ssh');
    // To OpenSSH two stars mean no more than one.
    const plain = pattern.slice(inHome?.length).replace(/\*+/g, '*');
    if (!/[*?[]/.test(plain)) return [resolve(cwd, plain)];
    const paths: string[] = [];
    for await (const path of glob(plain, { cwd })) paths.push(resolve(cwd, path));
    return paths.sort();
  }
}

export async function readBlocks(file: string, home: string) {
  const reader = new ConfigReader(home);
  try {
    return { blocks: await reader.read(file, []), openings: reader.openings, notes: [...reader.notes] };
  } catch (error) {
    throw new Error(`The SSH config ${file} cannot be read: ${causeOf(error)}.`, { cause: error });
  }
}
