/** Git's rules for .gitignore files. The reader of a folder and the engine share them: `replace` spares what is ignored. */
import ignore, { type Ignore } from 'ignore';
import type { IgnoreFile } from '../contract/link.ts';

/** As Git sets itself up on each system's usual disk. */
const OPTIONS = { ignorecase: process.platform !== 'linux', allowRelativePaths: true };

export class GitIgnore {
  /** Outer folders first. */
  readonly files: IgnoreFile[];
  readonly #compiled = new Map<IgnoreFile, Ignore[]>();

  constructor(files: IgnoreFile[] = []) {
    this.files = files;
  }

  /** Looks at this name alone: callers do not descend into what is ignored. */
  ignores(name: string, isFolder: boolean): boolean {
    for (const file of this.files.toReversed()) {
      if (!name.startsWith(file.within)) continue;
      const path = file.lead + name.slice(file.within.length);
      const { ignored, unignored } = this.#rules(file, path.split('/').length).test(
        isFolder ? `${path}/` : path,
      );
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** The library would also judge the folders above the name, for which another file may have had the last word. */
  #rules(file: IgnoreFile, depth: number): Ignore {
    const byDepth = this.#compiled.get(file) ?? [];
    this.#compiled.set(file, byDepth);
    return (byDepth[depth] ??= ignore(OPTIONS)
      .add(file.text)
      .add(Array.from({ length: depth - 1 }, (_, above) => `!/${'*/'.repeat(above + 1)}`)));
  }
}
