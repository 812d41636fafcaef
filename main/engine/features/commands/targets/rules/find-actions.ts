/** What `find` does with each file that it has found. */
import { posix } from 'node:path';
import { textContent, UNKNOWN_CONTENT } from '../content.ts';
import { isWithin } from '../disk.ts';
import { FAILURE } from '../errors.ts';
import type { Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { endsInDot } from './paths.ts';

export interface Search {
  roots: string[];
  /** Read-only, with one `-print0` where the actions stood. */
  tests: string[];
  /** Each with its words, and an `-exec` with its `;` or `+`. */
  actions: string[][];
}

export const findsOnlyFiles = ({ tests }: Search) =>
  tests.some(
    (word, index) =>
      word === '-type' && tests[index + 1] === 'f' && !/^(!|-not)$/.test(tests[index - 1] ?? ''),
  ) &&
  !tests.some(
    (word, index) => /^-or?$/.test(word) || (word === '(' && /^(!|-not)$/.test(tests[index - 1] ?? '')),
  );

export class Actions {
  readonly #step: Step;
  readonly #search: Search;
  /** The paths for each `-exec … +`. */
  readonly #batches = new Map<string[], string[]>();
  readonly #names = new Set<string>();
  #printed = '';
  readonly tops: Location[] = [];

  constructor(step: Step, search: Search) {
    this.#step = step;
    this.#search = search;
  }

  /** Where two files of one name go to one folder, the order of the search decides which stays. */
  #checkOrder([, program = '', ...args]: string[], path: string): void {
    if (!/(^|\/)(cp|mv|ln|install)$/.test(program) || args.some((arg) => /.\{\}|\{\}./.test(arg))) return;
    if (this.#names.has(posix.basename(path)))
      throw this.#step.unknown('it finds several files of the same name');
    this.#names.add(posix.basename(path));
  }

  #execute(action: string[], path: string, isLast: boolean): boolean {
    const step = this.#step;
    const { edits } = step.fs.tree;
    const [before, folder] = [edits.length, step.fs.locate(path, path.endsWith('/')).parent.path];
    this.flush();
    const succeeded = step.start(
      action.slice(1, -1).map((word) => word.split('{}').join(path)),
      !isLast,
    );
    // A copy or a move onto itself does nothing, but another program may act again on what it has made.
    const { tests } = this.#search;
    const isShallow = tests.some((word, index) => word === '-maxdepth' && tests[index + 1] === '1');
    const isFoundLater = ({ kind, at }: (typeof edits)[number]) =>
      kind === 'added' &&
      (at.parent.path !== folder || at.entry?.type === 'folder') &&
      this.tops.some((top) => isWithin(at.path, top.path));
    const isRepeatable = /^(cp|mv)$/.test(action[1] ?? '') && !action.at(-2)?.includes('{}');
    if (!isShallow && !isRepeatable && edits.slice(before).some(isFoundLater))
      throw step.unknown('it makes files in the folders that it is searching');
    return succeeded;
  }

  #apply(action: string[], path: string, isLast: boolean): boolean {
    const { fs, print } = this.#step;
    const [name] = action;
    if (name === '-print' || name === '-print0') this.#printed += path + (name === '-print' ? '\n' : '\0');
    else if (name === '-delete') {
      if (path !== '.' && endsInDot(path)) throw FAILURE;
      if (path !== '.') fs.remove(fs.locate(path, false));
    } else if (name !== '-exec') print(UNKNOWN_CONTENT);
    else {
      this.#checkOrder(action, path);
      if (action.at(-1) === ';') return this.#execute(action, path, isLast);
      const batch = this.#batches.get(action) ?? [];
      if (batch.push(path) === 1) this.#batches.set(action, batch);
    }
    return true;
  }

  act = (path: string): void => {
    const { actions } = this.#search;
    const mayHaveGone = actions.some((action) => action.at(-1) === ';');
    // An earlier action has taken its folder away, which `find` reports as an error.
    if (mayHaveGone && !this.#step.fs.find(path, path.endsWith('/'))) {
      this.#step.mayFail();
      return;
    }
    actions.every((action, index) => this.#apply(action, path, index === actions.length - 1));
    if (mayHaveGone && !this.#step.fs.find(path, path.endsWith('/')) && !findsOnlyFiles(this.#search))
      this.#step.mayFail();
  };

  flush(): void {
    if (this.#printed) this.#step.print(textContent(this.#printed));
    this.#printed = '';
  }

  /** False if a program fails. */
  finish(): boolean {
    this.flush();
    const calls = [...this.#batches].map(([action, paths]) => [...action.slice(1, -2), ...paths]);
    return !calls.map((words) => this.#step.start(words)).includes(false);
  }
}
