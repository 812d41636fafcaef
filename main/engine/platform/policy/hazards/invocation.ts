import { programName, texts, type Word } from '../shell/words.ts';
import { nameSet } from '../wording.ts';

/** A loose reading of a command that is no inspection: enough to describe it, never enough to allow it. */
export interface Invocation {
  program: string;
  /** The program as it was written, with its folder. */
  path: string;
  args: string[];
  operands: string[];
  /** The arguments joined by spaces, cut to a length that patterns can search quickly. */
  line: string;
  /** Whether a short option is given, alone or in a bundle, or the long one. */
  has(letters: string, long?: string): boolean;
}

const VALUED_OPTIONS = new Map(
  Object.entries({
    'systemctl journalctl': '-p -t -n -o -s -H -M --signal',
    'docker podman docker-compose': '-f -p -H -t --file --project-name --env-file --context --profile',
    kubectl: '-n -f -l -o --namespace --context',
    git: '-C -c -m',
    'apt apt-get': '-o -t -c',
    'cp mv ln': '-S',
    'install mkdir': '-m -o -g',
    truncate: '-s -r --size',
    touch: '-d -t -r',
    shred: '-n -s',
    sed: '-e -f --expression',
    'perl ruby': '-e',
    rsync: '-e --exclude --include',
    tar: '-T -X --exclude',
    'useradd usermod': '-c -d -e -g -G -aG -p -s -u',
    'kill pkill killall': '-s -u --signal',
    mount: '-t -o',
  }).flatMap(([programs, options]) =>
    [...nameSet(programs)].map((name) => [name, nameSet(options)] as const),
  ),
);
/** After `docker rm` and its like, `-f` means force and takes no value. */
const FORCEFUL = nameSet('rm rmi prune');

export function readInvocation(words: Word[]): Invocation {
  const program = programName(words[0]);
  const args = texts(words.slice(1));
  const valued = VALUED_OPTIONS.get(program);
  const operands: string[] = [];
  const options: string[] = [];
  let ended = false;
  let isValue = false;
  for (const arg of args) {
    if (isValue) isValue = false;
    else if (ended || !arg.startsWith('-')) operands.push(arg);
    else if (arg === '--') ended = true;
    else {
      options.push(arg);
      isValue = valued?.has(arg) === true && !(arg === '-f' && FORCEFUL.has(operands.at(-1) ?? ''));
    }
  }
  const has = (letters: string, long = '') =>
    options.some((option) =>
      option.startsWith('--')
        ? long.startsWith(option.split('=', 1)[0] ?? option)
        : letters.split('').some((letter) => option.includes(letter)),
    );
  return { program, path: words[0]?.text ?? '', args, operands, has, line: args.join(' ').slice(0, 2000) };
}

/** The values of an option that is written `-o value` or `--output=value`. */
export function optionValues({ args }: Invocation, short: string, long: string): string[] {
  const bundled = new RegExp(`^-[A-Za-z]*${short}$`);
  return args.flatMap((arg, index) => {
    if (arg.startsWith(`${long}=`)) return [arg.slice(long.length + 1)];
    return arg === long || bundled.test(arg) ? args.slice(index + 1, index + 2) : [];
  });
}

/** The service, action and names of a call, whichever of the usual orders it is written in. */
export function serviceCall({
  program,
  path,
  operands,
}: Invocation): Pick<Invocation, 'program' | 'operands'> {
  if (path.startsWith('/etc/init.d/')) return { program: 'service', operands: [operands[0] ?? '', program] };
  if (program.endsWith('service')) return { program, operands: operands.slice(0, 2).reverse() };
  if (program !== 'docker') return { program, operands };
  if (operands[0] === 'compose') return { program: 'docker-compose', operands: operands.slice(1) };
  return { program, operands: operands.slice(operands[0] === 'container' ? 1 : 0) };
}
