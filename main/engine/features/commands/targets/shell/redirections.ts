/** Opens a statement's redirections in order, as the shell does before the program starts. */
import { EMPTY, textContent, UNKNOWN_CONTENT } from '../content.ts';
import { cannotFollow, cannotTell, Failure, FAILURE, Unknown } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { expandPath, expandText } from './expansion.ts';
import { DISCARD, type Sink } from './scope.ts';
import type { Redirection } from './syntax.ts';

function openOutput(path: string, append: boolean, frame: Frame): Sink {
  const { pass, scope, output, errors } = frame;
  const stream = new Map(
    Object.entries({ '/dev/null': DISCARD, '/dev/stdout': output, '/dev/stderr': errors }),
  );
  const known = stream.get(path);
  if (known) return known;
  // A shell gives some of these names a meaning of its own.
  if (/^\/dev\/(?!shm\/)/.test(path)) throw cannotFollow(path, 'it is a device or a connection');
  if (pass.isBlind) pass.actsBlindly = true;
  pass.needsServer = true;
  pass.want(scope, [path]);
  const fs = pass.fileSystem(scope);
  const at = fs.locateFile(path);
  try {
    fs.write(at, EMPTY, { append });
  } catch (error) {
    if (error instanceof Unknown && at.entry?.type === 'file') pass.named.add(at.path);
    throw error;
  }
  const { entry } = at;
  if (!entry) throw FAILURE;
  pass.acts.add(`${String(append)} ${at.path}`);
  return { isUsed: true, file: entry, write: (content) => fs.append(at, entry, content) };
}

function openInput({ operator, target }: Redirection, frame: Frame): Frame['input'] {
  const { pass, scope } = frame;
  if (operator !== '<') {
    const text = expandText(target, frame);
    pass.acts.add(`<< ${text ?? ''}`);
    const ending = operator === '<<<' ? '\n' : '';
    return { content: text === undefined ? UNKNOWN_CONTENT : textContent(text + ending) };
  }
  const content = pass.attempt(() => {
    const path = expandPath(target, frame);
    if (path === '/dev/null') return EMPTY;
    pass.want(scope, [path]);
    pass.acts.add(`< ${path}`);
    const fs = pass.fileSystem(scope);
    try {
      return fs.read(fs.locate(path, true));
    } catch (error) {
      if (error instanceof Failure) return pass.isBlind ? UNKNOWN_CONTENT : 'missing';
      throw error;
    }
  });
  if (content === 'missing') throw FAILURE;
  return { content: content ?? UNKNOWN_CONTENT };
}

function apply(redirection: Redirection, frame: Frame): Partial<Frame> {
  const { descriptor, operator, target } = redirection;
  const stream = descriptor === 1 ? 'output' : 'errors';
  if (/^(&|<<<)/.test(operator) && frame.scope.shell !== 'bash')
    throw cannotTell(frame.label, `only bash is sure to understand its ${operator}`);
  const isOdd = operator === '<&' || operator.startsWith('<') !== (descriptor === 0);
  if (!isOdd && descriptor === 0) return { input: openInput(redirection, frame) };
  const path = expandPath(target, frame);
  if (isOdd || (operator === '>&' && !/^[12]$/.test(path)))
    throw cannotTell(frame.label, 'it has an unusual redirection');
  if (operator === '>&') return { [stream]: path === '1' ? frame.output : frame.errors };
  const sink = openOutput(path, operator.endsWith('>>'), frame);
  return operator.startsWith('&') ? { output: sink, errors: sink } : { [stream]: sink };
}

/** Undefined where a file cannot be opened, so that the statement does not run. */
export function redirect(redirections: Redirection[], outer: Frame): Frame | undefined {
  let frame = outer;
  for (const redirection of redirections) {
    try {
      frame = { ...frame, ...apply(redirection, frame) };
    } catch (error) {
      const isFailure = error instanceof Failure;
      if (isFailure && !frame.pass.isBlind) return undefined;
      if (!isFailure) frame.pass.doubt(error);
      frame.pass.needsServer = true;
      if (redirection.descriptor === 0) frame = { ...frame, input: { content: UNKNOWN_CONTENT } };
      else frame = { ...frame, [redirection.descriptor === 1 ? 'output' : 'errors']: DISCARD };
    }
  }
  return frame;
}
