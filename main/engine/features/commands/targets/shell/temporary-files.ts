/** `$(mktemp)` makes a file under a placeholder. If later steps move or remove it, its name does not matter. */
import { EMPTY } from '../content.ts';
import { Failure } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { temporaryName } from '../placeholders.ts';
import { valueOf } from './variables.ts';

/** Undefined for a use that is not followed. */
export function makeTemporary(args: (string | undefined)[], frame: Frame): string | undefined {
  const { pass, scope } = frame;
  const [template, ...more] = args.filter((arg) => arg !== '-d');
  if (args.includes(undefined) || more.length > 0 || !/^[^-].*X{6}$/.test(template ?? 'tmp.XXXXXX'))
    return undefined;
  pass.needsServer = true;
  pass.want(scope, [template ?? '/tmp']);
  const folder = template ? null : pass.attempt(() => valueOf('TMPDIR', frame));
  const fs = pass.fileSystem(scope);
  if (folder !== null && !pass.isPending) return undefined;
  const path = (template?.replace(/X+$/, '') ?? '/tmp/tmp.') + temporaryName(pass.editCount);
  try {
    const at = fs.locate(path, false);
    if (args.includes('-d')) fs.makeFolder(at, 0o700);
    else fs.write(at, EMPTY, { mode: 0o600 });
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
  return path;
}
