/** `ls` and the other inspections that look at names and open no file. */
import { textContent } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { Step } from '../rule.ts';
import { byBytes } from '../shell/patterns.ts';
import type { Entry } from '../tree.ts';
import { timeOf } from './find-tests.ts';
import { isAsOnDisk, runForReal } from './real-runs.ts';

/** The names that `ls` shows for one folder, or for files. */
function entriesOf(paths: string[], listsFolders: boolean, step: Step): [string, Entry][] {
  const { fs } = step;
  const named = paths.map((path) => ({ path, at: fs.locate(path, false) }));
  const folder = named[0]?.at;
  const isListed = listsFolders && folder?.entry?.type === 'folder' && named.length === 1;
  const shown = isListed
    ? fs.names(folder).flatMap((path) => (path.startsWith('.') ? [] : { path, at: fs.child(folder, path) }))
    : named;
  return shown.map(({ path, at: { entry } }) => {
    if (!entry || (listsFolders && !isListed && entry.type !== 'file')) throw step.unknown();
    return [path, entry];
  });
}

/** For a folder that an earlier step has changed, as in `tar -c … && ls -t | tail -n +6 | xargs rm`. */
function listTree(paths: string[], step: Step): void {
  const options = step.args.filter((arg) => arg.startsWith('-')).join('');
  if (step.program !== 'ls' || !/^(-[1trd]+)*$/.test(options)) throw step.unknown();
  const entries = entriesOf(paths, !options.includes('d'), step).map(([name, entry]) => ({
    name: step.fs.tree.disk.withToday(name),
    time: timeOf(entry, step),
  }));
  const byTime = options.includes('t');
  entries.sort((one, other) => (byTime ? other.time - one.time : byBytes(one.name, other.name)));
  // Times are known only to the second, and the order of names can depend on the server's language.
  const language = new Intl.Collator('en', { ignorePunctuation: true });
  const isSure = entries.every(({ name, time }, index) => {
    const next = entries[index + 1];
    return !next || (byTime ? time > next.time : language.compare(name, next.name) < 0);
  });
  if (!isSure) throw step.unknown();
  if (options.includes('r')) entries.reverse();
  step.print(textContent(entries.map(({ name }) => `${name}\n`).join('')));
}

export function list(step: Step): void {
  const { program, args, fs } = step;
  const isFormat = (index: number) => program === 'stat' && args[index - 1] === '-c';
  const named = args.filter((arg, index) => !arg.startsWith('-') && !isFormat(index));
  const paths = named.length > 0 ? named : ['.'];
  const found: boolean[] = [];
  fs.each(paths, (path) => found.push(fs.find(path, true) !== undefined));
  if (!step.isOutputUsed && /^(ls|du|stat)$/.test(program)) {
    if (!found.includes(false)) return;
    if (paths.some((path) => !fs.find(path, false))) throw FAILURE;
  }
  if (paths.every((path) => isAsOnDisk(fs, path))) runForReal(step, [program, ...args]);
  else if (found.includes(false)) throw step.unknown();
  else listTree(paths, step);
}
