import { nameSet } from '../wording.ts';
import { programName, texts, type Word } from './words.ts';

interface Wrapper {
  /** Options whose value is the next word. */
  valued?: string;
  /** Operands of its own that come before the command. */
  skip?: number;
  /** It joins its arguments and hands them to a shell. */
  joins?: true;
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    sudo: { valued: '-u -g -C -D -h -p -R -r -t -T -U --user --group --chdir --prompt --host' },
    doas: { valued: '-u -C' },
    pkexec: { valued: '-u --user' },
    run0: { valued: '-u -g -D --user --group --chdir' },
    runuser: { valued: '-u -g -G --user --group' },
    env: { valued: '-u -C --unset --chdir' },
    timeout: { valued: '-s -k --signal --kill-after', skip: 1 },
    nice: { valued: '-n --adjustment' },
    ionice: { valued: '-c -n --class --classdata' },
    stdbuf: { valued: '-i -o -e' },
    time: { valued: '-f -o --format --output' },
    exec: { valued: '-a' },
    xargs: { valued: '-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs' },
    flock: { valued: '-w -E --timeout --wait', skip: 1 },
    chroot: { skip: 1 },
    taskset: { skip: 1 },
    chrt: { skip: 1 },
    nsenter: { valued: '-t --target' },
    strace: { valued: '-e -o -p -s -u' },
    'systemd-run': { valued: '-u -p -E --unit --property --uid --on-active --on-calendar' },
    watch: { valued: '-n --interval', joins: true },
    eval: { joins: true },
    ssh: { valued: '-b -c -D -E -F -i -J -L -l -o -p -R -S -W', skip: 1, joins: true },
    ...Object.fromEntries(
      [...nameSet('nohup setsid command builtin busybox unshare coproc')].map((name) => [name, {}]),
    ),
  } satisfies Record<string, Wrapper>),
);
const CONTAINER_EXEC: Wrapper = { valued: '-e -u -w -c -n --env --user --workdir --env-file', skip: 1 };
const CONTAINER_TOOLS = nameSet('docker podman docker-compose kubectl');
const TAKES_SCRIPT_OPTION = nameSet('su runuser flock script sg');

export const SHELLS = nameSet('sh bash dash ash zsh ksh fish');
const FIND_EXEC = nameSet('-exec -execdir -ok -okdir');
export const isAssignment = (word: Word): boolean => /^[A-Za-z_]\w*\+?=/.test(word.text);

/** What a command starts in its turn: other commands, or shell source. */
export interface Inner {
  commands: Word[][];
  script?: string;
}

function afterOptions(args: Word[], { valued = '', skip = 0 }: Wrapper): Word[] {
  const takesValue = nameSet(valued);
  let index = 0;
  for (let word = args[0]; word; word = args[++index]) {
    const bundleEnd = /^-[A-Za-z]+$/.test(word.text) ? `-${word.text.slice(-1)}` : word.text;
    if (takesValue.has(bundleEnd) && !takesValue.has(word.text.slice(0, -1))) index++;
    else if (!word.text.startsWith('-') && skip-- <= 0) break;
  }
  return args.slice(index);
}

function findActions(args: Word[]): Word[][] {
  const commands: Word[][] = [];
  let current: Word[] | undefined;
  for (const word of args) {
    if (word.text === ';' || word.text === '+') current = undefined;
    else if (current) current.push(word);
    else if (FIND_EXEC.has(word.text)) commands.push((current = []));
  }
  return commands;
}

function scriptOption(args: Word[], option: RegExp): string | undefined {
  const index = args.findIndex((word) => option.test(word.text));
  if (index < 0) return undefined;
  const attached = /^--[a-z-]+=(.*)/s.exec(args[index]?.text ?? '')?.[1];
  return attached ?? args.slice(index + 1).find((word) => !word.text.startsWith('-'))?.text;
}

/** Looks behind one wrapper, such as `sudo`, `xargs` or `bash -c`. It is lenient, and never grants anything. */
export function unwrap(words: Word[]): Inner | undefined {
  const [first] = words;
  if (!first) return undefined;
  if (isAssignment(first)) {
    const start = words.findIndex((word) => !isAssignment(word));
    return { commands: start < 0 ? [] : [words.slice(start)] };
  }
  const name = programName(first);
  const args = words.slice(1);
  let script: string | undefined;
  if (SHELLS.has(name) || TAKES_SCRIPT_OPTION.has(name)) {
    script = scriptOption(args, /^(-(?=[a-z]*c)[a-z]+$|--command\b)/);
  } else if (name === 'env') script = scriptOption(args, /^(-S$|--split-string)/);
  else if (name === 'trap') script = args[0]?.text;
  if (script !== undefined) return { commands: [], script };

  if (name === 'find') return { commands: findActions(args) };
  if (name === 'command' && /^-[vV]$/.test(args[0]?.text ?? '')) return undefined;
  const exec = CONTAINER_TOOLS.has(name) ? args.findIndex((word) => word.text === 'exec') : -1;
  if (exec >= 0) return { commands: [afterOptions(args.slice(exec + 1), CONTAINER_EXEC)] };
  const wrapper = WRAPPERS.get(name);
  if (!wrapper) return undefined;
  const inner = afterOptions(args, wrapper);
  if (inner.length === 0) return undefined;
  return wrapper.joins ? { commands: [], script: texts(inner).join(' ') } : { commands: [inner] };
}
