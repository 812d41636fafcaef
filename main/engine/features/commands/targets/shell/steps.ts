/** Hands one call of a program to its rule. */
import { readCall } from '../../../../platform/policy/inspection/usage.ts';
import { literal, texts } from '../../../../platform/policy/shell/words.ts';
import { nameSet } from '../../../../platform/policy/wording.ts';
import { EMPTY, UNKNOWN_CONTENT } from '../content.ts';
import { cannotTell, Failure, PENDING, Unknown } from '../errors.ts';
import type { Frame } from '../pass.ts';
import type { FileSystem } from '../file-system.ts';
import type { Rule, Step } from '../rule.ts';
import { likely, undecided, type Status } from './scope.ts';

export interface Call {
  program: string;
  args: string[];
  /** The shell runs it itself, if it has it built in. */
  isDirect: boolean;
  start: (words: string[], frame: Frame) => Status;
}

/** They pass content on without looking at it, so the forecast does not depend on it. */
const COPIERS = nameSet('cp mv install');
const COREUTILS = nameSet('rm rmdir unlink mv cp install mkdir touch ln chmod chown chgrp truncate tee');

function optionsOf({ options, gnuOnly = '' }: Rule, { args }: Call, { label }: Frame, isGnu: () => boolean) {
  if (options === undefined) return { options: [], operands: args, has: () => false, values: () => [] };
  const call = readCall('', { options, harmless: true }, args.map(literal));
  const isGnus = ({ name }: { name: string }) => name.startsWith('--') || nameSet(gnuOnly).has(name);
  if (typeof call === 'string' || (call.options.some(isGnus) && !isGnu()))
    throw cannotTell(label, 'it has an option that Gatehouse does not follow');
  return {
    options: call.options,
    operands: texts(call.operands),
    has: (names: string) => call.has(names),
    values: (names: string) => call.values(names),
  };
}

/** So that the files which a step names are kept, though its effect on them is not known. */
export function keepNamed(words: string[], { pass, scope }: Frame): void {
  pass.needsServer = true;
  pass.want(scope, words);
  const { tree } = pass;
  const { missingPaths } = tree;
  for (const word of words.slice(0, 1000).filter((one) => !one.startsWith('-'))) {
    // Of the words that name nothing, such as a mode or a script, only the last is likely to be a new file.
    tree.missingPaths = word === words.at(-1) ? missingPaths : new Set();
    const at = pass.attempt(() => pass.fileSystem(scope).find(word, true));
    if (at?.entry?.type === 'file') pass.named.add(at.path);
  }
  tree.missingPaths = missingPaths;
}

export function applyRule(rule: Rule, call: Call, frame: Frame): Status {
  const { pass, scope, input, output, label } = frame;
  const { tree } = pass;
  const onlyLooks = rule.changes === 'nothing';
  let status: Status = true;
  let fs: FileSystem | undefined;
  const doubt = (error: unknown) => (onlyLooks && error instanceof Unknown ? undefined : pass.doubt(error));
  const fileSystem = () => (fs ??= pass.fileSystem(scope, doubt));
  const [edits, outerReads] = [pass.editCount, tree.reads];
  if (COPIERS.has(call.program)) tree.reads = tree.copied;
  tree.outputFile = output.file;
  pass.needsServer ||= !onlyLooks;
  pass.actsBlindly ||= pass.isBlind && !onlyLooks;
  try {
    if (COREUTILS.has(call.program) && fileSystem().account.isEarlyUutils)
      throw cannotTell(label, 'the server has an early version of uutils, which may act differently');
    const step: Step = {
      ...optionsOf(rule, call, frame, () => fileSystem().account.isGnu),
      program: call.program,
      args: call.args,
      get fs() {
        return fileSystem();
      },
      setsVariable: (name) => scope.variables.has(name),
      input() {
        const { content } = input;
        input.content = EMPTY;
        return content;
      },
      print: output.write,
      isOutputUsed: output.isUsed,
      run: (script) => pass.run(scope, script),
      bytesOf: (content) => pass.bytesOf(content),
      askShell:
        call.isDirect && scope.shell !== 'bash'
          ? (script, args) => pass.askShell(scope, script, args)
          : undefined,
      start(words, usesStatus = false) {
        const inner = call.start(words, { ...frame, usesStatus: usesStatus || frame.usesStatus });
        if (typeof inner === 'boolean' || usesStatus) return pass.decide(inner);
        status = inner;
        return true;
      },
      mayFail: () => void (status = undecided(frame)),
      shouldSucceed: () => void (status = status === true ? likely(frame) : status),
      unknown: (because) => cannotTell(label, because),
    };
    rule.apply(step);
    if (call.args.some((arg) => /^(-[a-zA-Z]*v|--verbose)/.test(arg)) && !onlyLooks)
      frame.errors.write(UNKNOWN_CONTENT);
    return pass.isBlind && onlyLooks && fs ? { ...undecided(frame), expected: true } : status;
  } catch (error) {
    if (error instanceof Failure) {
      if (!onlyLooks) frame.errors.write(UNKNOWN_CONTENT);
      if (!pass.isBlind || (onlyLooks && !fs)) return false;
      return onlyLooks ? { ...undecided(frame), expected: false } : likely(frame);
    }
    doubt(error);
    output.write(UNKNOWN_CONTENT);
    frame.errors.write(UNKNOWN_CONTENT);
    if (error === PENDING) pass.want(scope, call.args);
    else if (!onlyLooks && !/^(find|xargs)$/.test(call.program)) keepNamed(call.args, frame);
    return onlyLooks && error !== PENDING ? undecided(frame) : likely(frame);
  } finally {
    tree.reads = outerReads;
    tree.outputFile = undefined;
    if (pass.editCount > edits || output.isUsed)
      pass.acts.add([scope.cwd?.path, scope.user, scope.umask, call.program, ...call.args].join('\0'));
  }
}
