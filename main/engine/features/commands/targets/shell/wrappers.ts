/** The programs that start another: `sudo`, `env`, `timeout`, a shell with a script. */
import { readCall } from '../../../../platform/policy/inspection/usage.ts';
import { literal, texts } from '../../../../platform/policy/shell/words.ts';
import { EMPTY } from '../content.ts';
import { cannotTell, PENDING } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { hasPlaceholder } from '../placeholders.ts';
import { setOptions } from './builtins.ts';
import { copyOf, Jump, type Scope, type Status } from './scope.ts';
import { assign } from './variables.ts';

/** The options that leave the inner program's effect as it is. `timeout` also has its duration. */
const WRAPPERS = new Map(
  Object.entries({
    sudo: '-nHE -u= --non-interactive --user=',
    doas: '-n -u=',
    env: '',
    timeout: '-k= -s=',
    nice: '-n=',
    ionice: '-c= -n=',
    nohup: '',
  }),
);

export const isShell = (program: string) => /^(ba|da|a)?sh$/.test(program);
export const isSudo = (program: string) => program === 'sudo' || program === 'doas';

function throughSudo(scope: Scope, user: string, keepsVariables: boolean): Scope {
  const variables = new Map(scope.variables);
  // The server's settings decide which variables get through.
  for (const name of variables.keys()) {
    if (keepsVariables) variables.set(name, undefined);
    else variables.delete(name);
  }
  if (keepsVariables) variables.set('HOME', undefined);
  const umask = scope.umask === undefined ? undefined : scope.umask | 0o22;
  return { ...copyOf(scope), variables, inherits: false, user, umask, leastUmask: 0o22 };
}

/** The inner command and its scope. Undefined for another program, or a use that is not followed. */
export function unwrap(program: string, args: string[], frame: Frame): [string[], Scope] | undefined {
  const options = WRAPPERS.get(program);
  const call = options !== undefined && readCall(program, { options }, args.map(literal), true);
  if (typeof call !== 'object') return undefined;
  const words = texts(call.operands).slice(program === 'timeout' ? 1 : 0);
  const user = call.values('-u --user').at(-1) ?? 'root';
  if (!/^\w[\w.-]*$/.test(user)) return undefined;
  const scope = isSudo(program) ? throughSudo(frame.scope, user, call.has('-E')) : copyOf(frame.scope);
  // Unlike sudo, doas leaves the umask as it is.
  if (program === 'doas')
    Object.assign(scope, { umask: frame.scope.umask, leastUmask: frame.scope.leastUmask });
  while (/^(sudo|env)$/.test(program) && /^\w+=/.test(words[0] ?? '')) {
    const [name = '', ...value] = (words.shift() ?? '').split('=');
    assign(name, value.join('='), { ...frame, scope });
    scope.exported.add(name);
  }
  frame.pass.usesSudo ||= isSudo(program);
  return words.length > 0 ? [words, scope] : undefined;
}

/** `sh -c SCRIPT`, or a shell that reads its script from a here-document. Undefined for a script in a file. */
export function runShell(shell: string, args: string[], frame: Frame): Status | undefined {
  const { pass, scope: outer, input } = frame;
  const variables = new Map(outer.variables);
  // A variable that the login has exported stays so when it gets a new value.
  for (const name of variables.keys()) if (!outer.exported.has(name)) variables.set(name, undefined);
  const scope: Scope = {
    ...copyOf(outer),
    shell,
    variables,
    options: new Set(),
    last: true,
    isInLoop: false,
  };
  const inner = { ...frame, scope, isCondition: false };
  let operands: string[] | undefined;
  try {
    operands = setOptions(args, inner, 'c');
  } catch (error) {
    if (error instanceof Jump) return false;
    throw error;
  }
  const hasScript = args.slice(0, args.length - (operands?.length ?? 0)).some((arg) => /^-\w*c/.test(arg));
  if (!operands || hasScript === (operands.length === 0)) return undefined;
  const [source = input.content.bytes?.toString(), ...parameters] = operands;
  if (source === undefined && pass.isPending) throw PENDING;
  if (source === undefined || hasPlaceholder(source))
    throw cannotTell(frame.label, 'its script is known only when it runs');
  if (!hasScript) {
    input.content = EMPTY;
    // A program in the script that reads its input would take the rest of the script.
    inner.input = { content: {} };
  }
  scope.parameters = parameters.length > 0 ? parameters : [shell];
  return pass.shared.follow(pass.shared.read(source), inner);
}
