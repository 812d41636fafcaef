/** Lets the server answer for a step that only looks. */
import { quote } from '../../../../platform/shell/quote.ts';
import { TIMED } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { FileSystem } from '../file-system.ts';
import { hasPlaceholder } from '../placeholders.ts';
import type { Step } from '../rule.ts';

/** Whether the real path leads to what the virtual one does, with nothing in it changed. */
export function isAsOnDisk(fs: FileSystem, path: string): boolean {
  const { tree } = fs;
  if (hasPlaceholder(path) || tree.hasNewLinks) return false;
  const at = fs.find(path, true);
  return at ? fs.isUntouched(at) && !tree.editedPaths.has(at.path) : tree.edits.length === 0;
}

/** Runs a read-only command in the step's folder, and passes on its output and its exit code. `before` is shell text. */
export function runForReal(step: Step, words: string[], before = ''): void {
  if (step.fs.account.isStandIn) throw step.unknown();
  const command = `${before} ${TIMED} ${words.map(quote).join(' ')}`;
  const script = `cd ${quote(step.fs.cwd().path)} || exit 125\nunset LC_ALL\n${command}`;
  const { code, stdout, stderr } = step.run(step.isOutputUsed ? script : `${script} >/dev/null`);
  if (code > 2 || stderr.includes('gatehouse-unread')) throw step.unknown();
  step.print({ size: stdout.length, bytes: stdout, script: `( ${script}; [ $? = ${code} ] )` });
  if (code !== 0) throw FAILURE;
}
