/** A recognised inspection as shell source: as written, as a listing of its files, or without some of them. */
import { programName, type Word } from '../shell/words.ts';
import type { Recognised, Selection } from './rule.ts';
import { NotInspection, quote } from './spell.ts';

/** One simple command of an inspection. */
export interface Step extends Recognised {
  /** Its words in order, each with its source. */
  words: Map<Word, string>;
  /** The source of each file that is redirected into it. */
  inputs: string[];
  folderChanges: string[];
  feeder: Step | undefined;
  isPiped: boolean;
  /** It, or a command that its output passes through, may cut or recode lines. */
  reshaped: boolean;
}

/** A set of files whose content one command shows. */
export interface Reader {
  /** Shell source that enters the folder which the command is expected to run in. */
  enter: string;
  /** Shell source that prints the files' names, one a line, and changes nothing. */
  listing: string;
  /** The names are those of a repository, and not of files on the disk. */
  inRepository: boolean;
  reshaped: boolean;
  /** The command itself cuts or recodes lines, rather than one that it is piped into. */
  cutsLines: boolean;
  /** What the command can be given in place of a file that holds secrets. */
  accepts: 'fewer_files' | 'masked_copy' | 'nothing';
}

/** What was learned about a reader's files. Each value is shell source that prints something. */
export interface Remedy {
  /** The folder in which the files were listed. */
  folder: string;
  /** The names to leave out, one a line. */
  leftOut?: string | undefined;
  copy?: string | undefined;
}

export const markerOf = (step: number) => `\0${step}\0`;

const EXPAND_FOLDERS = `while IFS= read -r name; do case $name in /* | ./*) ;; *) name=./$name ;; esac
if [ -d "$name" ]; then find -L "$name" -type f; else printf '%s\\n' "$name"; fi; done`;
const PRINT_ARGUMENTS = `printf '%s\\n' "$@"`;
const PASS_THE_REST = `LC_ALL=C grep -avxF -e '' -e "$GH_LEFT_OUT" | LC_ALL=C tr '\\n' '\\0' | xargs -0`;
/** `grep -R` opens the devices and pipes that it meets. BusyBox does not know the option. */
const SKIP_DEVICES = `$(echo | grep -Dskip -q '' 2>/dev/null && echo -Dskip)`;
const OTHER_FOLDER =
  'Gatehouse: a command was not run, because its files were checked in another folder. Give the folder as cwd.';

/** A step's source, with some words replaced. */
function write(step: Step, replaced: [Word | undefined, string][] = []): string {
  const replacements = new Map(replaced);
  const words = [...step.words].map(([word, source]) => replacements.get(word) ?? source);
  return [step.environment, ...words].filter(Boolean).join(' ');
}

const sourcesOf = (step: Step, words: Word[]) =>
  words.map((word) => step.words.get(word) ?? quote(word.text));
const printNames = (sources: string[]) => `printf '%s\\n' ${sources.join(' ')}`;
const dropped = (words: Word[]) => words.map((word): [Word, string] => [word, '']);

type Of<Kind> = Extract<Selection, { kind: Kind }>;

function searchWith(step: Step, { program, recursive }: Of<'search'>, option = ''): string {
  const skip = recursive && programName(program) !== 'rg' ? SKIP_DEVICES : '';
  return write(step, [
    [program, [program && step.words.get(program), skip, option].filter(Boolean).join(' ')],
  ]);
}

function feedTo(step: Step, { action }: Of<'fed'>, script: string, more: [Word | undefined, string][] = []) {
  return write(step, [...dropped(action), [action[0], `sh -c ${quote(script)} sh`], ...more]);
}

const fedNames = ({ recursive }: Of<'fed'>) => PRINT_ARGUMENTS + (recursive ? ` | ${EXPAND_FOLDERS}` : '');

function listSelected(step: Step, selection: Selection): string {
  if (selection.kind === 'patch') {
    const subcommand = [...step.words.keys()].find(
      ({ text }, index, words) => /^(log|show|diff)$/.test(text) && words[index - 1]?.text !== '-C',
    );
    const formats = [...step.words.keys()].filter(({ text }) =>
      /^(--(oneline|graph|format|pretty|name-status|no-patch)\b|-s$)/.test(text),
    );
    const listing = write(step, [
      ...dropped(formats),
      [subcommand, `-c core.quotePath=false ${subcommand?.text ?? ''} --name-only --no-renames --format=`],
    ]);
    return `${listing} | sort -u`;
  }
  if (selection.kind === 'search') {
    if (!selection.recursive && !selection.isFixed) return printNames(sourcesOf(step, selection.paths));
    return `${searchWith(step, selection, '-l')} | LC_ALL=C tr '\\0' '\\n'`;
  }
  const feeder = !selection.end && step.feeder ? `${write(step.feeder)} | ` : '';
  const listing = feedTo(step, selection, `${fedNames(selection)} >&3`, [[selection.end, '+']]);
  return `{ ${feeder}${listing}; } 3>&1 >/dev/null`;
}

/** The step without the files in `GH_LEFT_OUT`. */
function writeWithout(step: Step, selection: Selection): string {
  if (selection.kind === 'patch') {
    const excluded = `$(printf '%s\\n' "$GH_LEFT_OUT" | sed 's/^/:(top,exclude,literal)/')`;
    return `IFS='\n'; set -f; set -- ${excluded}; set +f; ${write(step)} "$@"`;
  }
  if (selection.kind === 'fed') {
    const action = sourcesOf(step, selection.action).join(' ');
    return feedTo(step, selection, `${fedNames(selection)} | ${PASS_THE_REST} -r ${action}`);
  }
  // With /dev/null among them, grep names the files, and fails as usual when nothing matches.
  const search = `env ${write(step, dropped(selection.paths))} /dev/null`;
  const names = `{ ${listSelected(step, selection)}; echo /dev/null; }`;
  return `${names} | ${PASS_THE_REST} ${search} || false`;
}

/** With no path, rg searches its input if it has one. */
const selectionOf = ({ selection, isPiped, inputs }: Step) =>
  selection?.kind === 'search' &&
  selection.paths.length === 0 &&
  programName(selection.program) === 'rg' &&
  (isPiped || inputs.length > 0)
    ? undefined
    : selection;

const namedReads = ({ reads }: Step) =>
  reads.filter(({ unshown, selected, elsewhere }) => !unshown && !selected && !elsewhere);

const enterFolder = (step: Step) => [':', ...step.folderChanges].join('; ');

const pipelineTo = (step: Step | undefined): Step[] => (step ? [...pipelineTo(step.feeder), step] : []);

const isSampled = (step: Step) =>
  step.isSampled ?? (step.inputs.length > 0 || step.reads.some(({ unshown }) => !unshown));

function readersOf(step: Step): { selected?: Reader; named?: Reader } {
  const { reshaped, inputs } = step;
  if (
    reshaped &&
    step.reads.some((read) => read.elsewhere && read.recursive && !read.unshown && !step.selection)
  ) {
    throw new NotInspection(
      "Gatehouse cannot check a container's files for secrets, so a search there must print whole lines.",
    );
  }
  const common = { enter: enterFolder(step), reshaped, cutsLines: !step.keepsLines, inRepository: false };
  const selection = selectionOf(step);
  const reads = namedReads(step);
  const names = [
    ...sourcesOf(
      step,
      reads.map(({ path }) => path),
    ),
    ...inputs,
  ];
  const isRecursive = reads.some(({ recursive }) => recursive);
  const isOneFile =
    names.length === 1 &&
    !selection &&
    reads.every(({ path, recursive }) => path.kind === 'literal' && !recursive && step.words.has(path));
  return {
    selected: selection && {
      ...common,
      listing: listSelected(step, selection),
      inRepository: selection.kind === 'patch',
      accepts: selection.kind === 'search' && selection.isFixed ? 'nothing' : 'fewer_files',
    },
    named:
      names.length === 0
        ? undefined
        : {
            ...common,
            listing: printNames(names) + (isRecursive ? ` | ${EXPAND_FOLDERS}` : ''),
            accepts: isOneFile ? 'masked_copy' : 'nothing',
          },
  };
}

export class Inspection {
  readonly readers: Reader[];
  readonly #outline: string;
  readonly #steps;

  /** `outline` is the source with `markerOf` each step. */
  constructor(outline: string, steps: Step[]) {
    this.#outline = outline;
    this.#steps = steps.map((step) => ({ step, ...readersOf(step) }));
    this.readers = this.#steps.flatMap(({ selected, named }) => [selected ?? [], named ?? []].flat());
  }

  source(remedies: ReadonlyMap<Reader, Remedy> = new Map()): string {
    return this.#fill(this.#outline, remedies);
  }

  /** For each pipeline that cuts the lines of files or settings, source that prints those lines uncut. */
  uncutSources(remedies: ReadonlyMap<Reader, Remedy>): string[] {
    const steps = this.#steps.map(({ step }) => step);
    return steps.flatMap((step) => {
      const feeders = step.keepsLines ? [] : pipelineTo(step.feeder);
      const first = feeders.findIndex(isSampled);
      const isFirstCut = first >= 0 && feeders.slice(first + 1).every(({ keepsLines }) => keepsLines);
      if (!isFirstCut || feeders.some((feeder) => feeder.isSampled === false)) return [];
      const pipeline = feeders
        .map((feeder, index) => markerOf(steps.indexOf(feeder)) + (index === first ? ' 2>&1' : ''))
        .join(' | ');
      return `( ${enterFolder(step)}; ${this.#fill(pipeline, remedies)} )`;
    });
  }

  #fill(text: string, remedies: ReadonlyMap<Reader, Remedy>): string {
    return text
      .split('\0')
      .map((part, index) =>
        index % 2 === 0 ? part : this.#fill(this.#write(Number(part), remedies), remedies),
      )
      .join('');
  }

  #write(index: number, remedies: ReadonlyMap<Reader, Remedy>): string {
    const entry = this.#steps[index];
    if (!entry) throw new Error('An inspection has a marker with no command.');
    const { step } = entry;
    const [selected, named] = [entry.selected, entry.named].map((reader) => reader && remedies.get(reader));
    const { selection } = step;
    let source = selected && selection?.kind === 'search' ? searchWith(step, selection) : write(step);
    if (selection && selected?.leftOut !== undefined)
      source = `( GH_LEFT_OUT=$(${selected.leftOut}); export GH_LEFT_OUT; ${writeWithout(step, selection)} )`;
    if (named?.copy === undefined) source = [source, ...step.inputs].join(' < ');
    else
      source = `{ ${named.copy} 2>/dev/null | ${write(step, [[namedReads(step)[0]?.path, '/dev/stdin']])}; }`;

    // A cd may depend on a condition, which the listing did not wait for.
    const folder = (selected ?? named)?.folder;
    if (folder === undefined || step.folderChanges.length === 0) return source;
    return `if [ "$PWD" = "$(${folder})" ]; then ${source}; else echo ${quote(OTHER_FOLDER)} >&2; false; fi`;
  }
}
