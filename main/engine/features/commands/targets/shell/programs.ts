/** Sorts a program into a wrapper, a file command, an inspection, a service step, or a step that is not known. */
import { excerpt, nameSet } from '../../../../platform/policy/wording.ts';
import { quote } from '../../../../platform/shell/quote.ts';
import { plainStep } from '../../../../core/plans/plain-steps.ts';
import { UNKNOWN_CONTENT } from '../content.ts';
import { cannotTell } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { hasPlaceholder } from '../placeholders.ts';
import { rules } from '../rules/index.ts';
import { inspectionRule, isRecognised, opensNoFile } from '../rules/inspections.ts';
import { likely, steeringVariable, undecided, type Status } from './scope.ts';
import { serviceEffects } from './services.ts';
import { applyRule, keepNamed } from './steps.ts';
import { isShell, isSudo, runShell, unwrap } from './wrappers.ts';

const SYSTEM_FOLDER = /^(\/usr)?\/s?bin\//;
/** No argument makes them change anything. */
const HARMLESS = nameSet(
  ': true false echo test [ cat ls du df stat wc head tail grep basename dirname sleep',
);
/** They report, and are not asked in order to decide something. */
const REPORTS = /^(sleep|df|du|free|uptime|date|ps|pwd|whoami|hostname|uname|journalctl)$/;
/** They show nothing that a file holds, whatever their arguments. */
const QUIET = nameSet(
  ': true false echo printf test [ [[ sleep ls stat du df free uptime pwd whoami id uname basename dirname readlink realpath',
);
const HARMLESS_SETTING = /^(LC_[A-Z]+|LANG|TZ|NO_COLOR|DEBIAN_FRONTEND)$/;
const PROGRAM_FOLDERS = ['/bin', '/sbin', '/usr/bin', '/usr/sbin', '/usr/local/bin', '/usr/local/sbin'];
const PERL_IN_PLACE = /^-[0-7alnpw]*i/;
const MAX_WRAPPERS = 20;

const programOf = (word = '') => word.replace(SYSTEM_FOLDER, '');

/** bash's tests can evaluate a word as arithmetic, which runs the commands in it. */
function mayEvaluate(program: string, args: (string | undefined)[]): boolean {
  if (!/^(test|\[\[?)$/.test(program)) return false;
  const isNumber = (word = '') => /^-?\d+$/.test(word);
  return args.some(
    (word = '', index) =>
      word === '-v' ||
      (program === '[[' &&
        /^-(eq|ne|[lg][te])$/.test(word) &&
        !(isNumber(args[index - 1]) && isNumber(args[index + 1]))),
  );
}

/** Unlike an inspection by itself, a look inside a change has had no check of its files for secrets. */
function noteLook(program: string, args: string[] | undefined, { pass }: Frame): void {
  pass.hasWaited ||= program === 'sleep';
  if (QUIET.has(program)) return;
  if (args && (opensNoFile(program, args) || plainStep([program, ...args].join(' '))?.length === 0)) return;
  pass.tree.cautions.add(`It also runs ${excerpt(program)}, which could show a secret.`);
}

function unknownOutput({ output, errors }: Frame): void {
  output.write(UNKNOWN_CONTENT);
  errors.write(UNKNOWN_CONTENT);
}

function giveUp(error: unknown, frame: Frame): Status {
  frame.pass.doubt(error);
  frame.pass.needsServer ||= frame.pass.isPending;
  unknownOutput(frame);
  return likely(frame);
}

/** Why the name may not stand for the usual program. */
function obstacleTo(program: string, isDirect: boolean, { pass, scope }: Frame): string | undefined {
  if (isDirect && /^(echo|printf|test|\[|:|true|false)$/.test(program)) return undefined;
  const steering = steeringVariable(scope);
  if (steering) return `the command sets ${steering}`;
  const isReplaced = PROGRAM_FOLDERS.some((folder) => pass.tree.editedPaths.has(`${folder}/${program}`));
  return isReplaced ? 'an earlier step changes that program' : undefined;
}

export function startWithUnknownWords(words: (string | undefined)[], frame: Frame): Status {
  const program = programOf(words[0]);
  const isHarmless =
    HARMLESS.has(program) || program === '[[' || (program === 'printf' && /^[^-]/.test(words[1] ?? ''));
  if (isHarmless && !mayEvaluate(program, words) && !obstacleTo(program, words[0] === program, frame)) {
    noteLook(program, undefined, frame);
    unknownOutput(frame);
    return /^(echo|printf|:|true)$/.test(program) || undecided(frame);
  }
  const known = words.filter((word) => word !== undefined);
  frame.pass.usesSudo ||= isSudo(program);
  if (known.slice(0, isSudo(program) ? 4 : 1).some((word) => rules.has(programOf(word))))
    keepNamed(known.slice(1), frame);
  return giveUp(cannotTell(frame.label, 'a part of it is known only when it runs'), frame);
}

function startOther(words: string[], isInspection: () => boolean, frame: Frame): Status {
  const { pass } = frame;
  const [first = '', ...args] = words;
  unknownOutput(frame);
  const effects = serviceEffects([programOf(first), ...args], pass.shared.startParsing());
  if (effects) {
    const services = plainStep(words.join(' '));
    pass.services.push(...(services ?? []));
    pass.hasWaited ||= effects.length > 0;
    if (!services)
      pass.tree.cautions.add(`It runs ${excerpt(first)} in a form that could do more than test or reload.`);
    pass.others.push(...effects);
    return likely(frame);
  }
  if (frame.input.content.size !== 0) frame.input.content = UNKNOWN_CONTENT;
  if (isInspection()) {
    noteLook(programOf(first), args, frame);
    return REPORTS.test(programOf(first)) ? likely(frame) : undecided(frame);
  }
  if (programOf(first) === 'perl' && args.some((arg) => PERL_IN_PLACE.test(arg))) keepNamed(args, frame);
  if (words.some(hasPlaceholder)) pass.doubt(cannotTell(frame.label));
  else pass.addOtherStep(words, frame);
  // Such a step costs far more than one with a rule.
  pass.count(100);
  return likely(frame);
}

export function startProgram(words: string[], frame: Frame, isDirect = false): Status {
  const { pass, scope } = frame;
  const [first = '', ...args] = words;
  const program = programOf(first);
  pass.count();
  if (words.some((word) => word.includes('\0')) || frame.depth > MAX_WRAPPERS || mayEvaluate(program, args))
    return giveUp(cannotTell(frame.label), frame);
  const obstacle = obstacleTo(program, isDirect && first === program, frame);
  if (obstacle && rules.has(program)) keepNamed(args, frame);
  if (obstacle) return giveUp(cannotTell(frame.label, obstacle), frame);

  const wrapped = unwrap(program, args, frame);
  if (wrapped) return startProgram(wrapped[0], { ...frame, scope: wrapped[1], depth: frame.depth + 1 });
  try {
    const status = isShell(program) ? runShell(program, args, frame) : undefined;
    if (status !== undefined) return status;
    if (program === '[[' && (scope.shell !== 'bash' || !isDirect))
      throw cannotTell(frame.label, 'it is written for bash');
  } catch (error) {
    return giveUp(error, frame);
  }

  const isInspection = () => {
    pass.count(10);
    return pass.shared.isInspection(words.map(quote).join(' '), scope.cwd?.path ?? '/');
  };
  // A variable can give a program more options, or name another program for it to start.
  const hasSettings =
    [...scope.exported].some((name) => !HARMLESS_SETTING.test(name)) || scope.variables.has('HOME');
  const looking = inspectionRule(program, args, isInspection);
  const rule = looking ?? rules.get(program);
  const onlyLooks =
    rule?.changes === 'nothing' || (rule !== undefined && !hasSettings && isRecognised(program, args));
  if (hasSettings) pass.tree.cautions.add('It sets variables, which can change what a program does.');
  if (onlyLooks) noteLook(program, args, frame);
  const isNeeded = frame.usesStatus || frame.output.isUsed || frame.errors.isUsed;
  if (onlyLooks && !isNeeded) {
    if (frame.input.content.size !== 0 && !/^(echo|printf|test|\[\[?|:|true|ls|du|stat)$/.test(program))
      frame.input.content = UNKNOWN_CONTENT;
    return /^(echo|printf|:|true)$/.test(program) || undecided(frame);
  }
  if (!rule) return startOther(words, () => (!hasSettings || REPORTS.test(program)) && isInspection(), frame);
  const call = { program, args, isDirect: isDirect && first === program, start: startProgram };
  return applyRule(onlyLooks ? { ...rule, changes: 'nothing' } : rule, call, frame);
}
