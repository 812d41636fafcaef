/** Follows the statements of a script as the shell would run them. */
import { EMPTY, UNKNOWN_CONTENT } from '../content.ts';
import { cannotTell, Unknown } from '../errors.ts';
import { TooLong, type Frame } from '../pass.ts';
import { forgetState, runBuiltin } from './builtins.ts';
import { expandText, expandWords } from './expansion.ts';
import { runFor, runWhile } from './loops.ts';
import type { Part } from './parts.ts';
import { startProgram, startWithUnknownWords } from './programs.ts';
import { redirect } from './redirections.ts';
import { copyOf, Jump, likely, pipe, type Status } from './scope.ts';
import type { Simple, Statement } from './syntax.ts';
import { assign } from './variables.ts';

type Of<Kind> = Extract<Statement, { kind: Kind }>;

const MAX_SHELLS = 20;

const asCondition = (frame: Frame): Frame => ({ ...frame, isCondition: true, usesStatus: true });
const holds = (statement: Statement, frame: Frame) =>
  frame.pass.decide(evaluate(statement, asCondition(frame)));
const exitsOnError = ({ scope, isCondition }: Frame) => scope.options.has('errexit') && !isCondition;
const plainText = ([part, ...more]: Part[] = []) =>
  part?.kind === 'bare' && !more[0] ? part.text : undefined;

/** Follows a script to its end or its `exit`. `frame.scope` is its own. */
export function followInShell(script: Statement, frame: Frame): Status {
  if (frame.depth > MAX_SHELLS) throw new TooLong();
  try {
    return evaluate(script, { ...frame, depth: frame.depth + 1 });
  } catch (error) {
    if (error instanceof Jump) return error.status;
    throw error;
  }
}

const inSubshell = (body: Statement, frame: Frame) =>
  followInShell(body, { ...frame, scope: copyOf(frame.scope) });

function wordsOf({ words }: Simple, frame: Frame): (string | undefined)[] {
  const program = plainText(words[0]);
  if (program === '[[') return words.map((word) => expandText(word, frame));
  if (program !== 'export') return expandWords(words, frame);
  const values = new Map<string, string | undefined>();
  const names = words.map(([first, ...rest]) => {
    const name = first?.kind === 'bare' ? /^(\w+)=/.exec(first.text)?.[1] : undefined;
    if (first?.kind !== 'bare' || !name) return plainText(first && [first, ...rest]);
    values.set(name, expandText([{ ...first, text: first.text.slice(name.length + 1) }, ...rest], frame));
    return name;
  });
  for (const [name, value] of values) assign(name, value, frame);
  return names;
}

function runSimple(simple: Simple, outer: Frame): Status {
  const { pass, scope } = outer;
  const words = wordsOf(simple, outer);
  // An assignment before a program holds only for that program.
  const own = words.length > 0 && simple.assignments.length > 0 ? copyOf(scope) : scope;
  const frame = redirect(simple.redirections, outer);
  // Every shell but bash ends when the redirection of one of these fails.
  if (!frame && scope.shell !== 'bash' && /^(:|export|set|unset)$/.test(words[0] ?? ''))
    throw new Jump('exit', false);
  if (!frame) return false;
  for (const { name, value } of simple.assignments) {
    const inOwn = { ...outer, scope: own };
    assign(name, expandText(value, inOwn), inOwn);
    if (own !== scope) own.exported.add(name);
  }
  // Assignments alone end with the exit code of their last substitution.
  if (words.length === 0)
    return (
      simple.assignments.every(({ value }) => value.every(({ kind }) => kind !== 'substitution')) ||
      scope.last
    );
  pass.count();
  const status = runBuiltin(words, frame, own);
  if (status !== undefined) return status;
  const known = words.filter((word) => word !== undefined);
  const inner = { ...frame, scope: own };
  return known.length === words.length
    ? startProgram(known, inner, true)
    : startWithUnknownWords(words, inner);
}

/** What is piped into it goes no further than its output. */
const onlyFilters = (stage: Statement) =>
  stage.kind === 'simple' &&
  stage.redirections.length === 0 &&
  stage.words.flat().every(({ kind }) => kind !== 'substitution') &&
  /^(head|tail|grep|sort|uniq|wc|cut|cat)$/.test(plainText(stage.words[0]) ?? '');

function runPipeline({ stages }: Of<'pipeline'>, frame: Frame): Status {
  const { pass, scope } = frame;
  const checksAll = scope.options.has('pipefail');
  const outerReads = pass.tree.pipelineReads;
  pass.tree.pipelineReads ??= new Set();
  let { input } = frame;
  const isEndUsed = frame.usesStatus || frame.output.isUsed;
  const statuses = stages.map((stage, index) => {
    const isLast = index === stages.length - 1;
    const next = pipe();
    if (!isEndUsed && stages.slice(index + 1).every(onlyFilters))
      Object.assign(next, { isUsed: false, content: UNKNOWN_CONTENT });
    const usesStatus = frame.usesStatus && (isLast || checksAll);
    const status = inSubshell(stage, { ...frame, input, output: isLast ? frame.output : next, usesStatus });
    input = { content: next.content };
    return status;
  });
  pass.tree.pipelineReads = outerReads;
  const counted = checksAll ? statuses : statuses.slice(-1);
  const doubts = counted.filter((status) => typeof status !== 'boolean');
  return !counted.includes(false) && (doubts.find(({ isLikely }) => !isLikely) ?? doubts[0] ?? true);
}

function runChain({ first, rest }: Of<'chain'>, frame: Frame): Status {
  let status = evaluate(first, asCondition(frame));
  for (const [index, { onSuccess, statement }] of rest.entries()) {
    status = frame.scope.last = frame.pass.decide(status);
    if (status === onSuccess)
      status = evaluate(statement, index === rest.length - 1 ? frame : asCondition(frame));
  }
  return status;
}

function runInBackground(body: Statement, frame: Frame): Status {
  const { pass } = frame;
  const edits = pass.editCount;
  inSubshell(body, { ...frame, input: { content: EMPTY } });
  if (pass.editCount > edits)
    pass.doubt(new Unknown('A part of this command goes on in the background, and may change files later.'));
  return true;
}

function run(statement: Statement, frame: Frame): Status {
  switch (statement.kind) {
    case 'simple':
      return runSimple(statement, { ...frame, label: statement.label });
    case 'sequence': {
      const { statements } = statement;
      const early = { ...frame, usesStatus: false };
      return statements.reduce<Status>(
        (_, one, index) => evaluate(one, index === statements.length - 1 ? frame : early),
        true,
      );
    }
    case 'chain':
      return runChain(statement, frame);
    case 'pipeline':
      return runPipeline(statement, frame);
    case 'not': {
      const status = evaluate(statement.body, { ...frame, isCondition: true });
      return typeof status === 'boolean' ? !status : { ...status, expected: !status.expected };
    }
    case 'subshell':
      return inSubshell(statement.body, frame);
    case 'background':
      return runInBackground(statement.body, frame);
    case 'redirected': {
      const inner = redirect(statement.redirections, { ...frame, label: 'a redirection' });
      if (!inner && exitsOnError(frame)) throw new Jump('exit', false);
      return inner ? evaluate(statement.body, inner) : false;
    }
    case 'if':
      return evaluate(holds(statement.condition, frame) ? statement.body : statement.otherwise, frame);
    case 'for':
      return runFor(statement.name, statement.words, (inner) => evaluate(statement.body, inner), frame);
    case 'while':
      return runWhile(
        () => evaluate(statement.condition, asCondition(frame)),
        (inner) => evaluate(statement.body, inner),
        frame,
      );
    case 'unreadable':
      frame.pass.doubt(cannotTell(statement.label, 'it is written in a way that Gatehouse does not follow'));
      frame.output.write(UNKNOWN_CONTENT);
      forgetState(frame.scope);
      return likely({ ...frame, label: statement.label });
  }
}

function evaluate(statement: Statement, frame: Frame): Status {
  const isChecked = exitsOnError(frame) && ['simple', 'pipeline', 'subshell'].includes(statement.kind);
  const status = run(statement, isChecked ? { ...frame, usesStatus: true } : frame);
  if (isChecked && !frame.pass.decide(status)) throw new Jump('exit', false);
  return (frame.scope.last = isChecked || status);
}
