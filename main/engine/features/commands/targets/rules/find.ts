/**
 * `find` with its actions last. Where no earlier step has changed its folders, the server's own `find` picks the
 * files, with `-print0` in place of the actions. Otherwise the virtual tree is searched.
 */
import { posix } from 'node:path';
import { readSearch, takesValue } from '../../../../platform/policy/inspection/find.ts';
import { literal } from '../../../../platform/policy/shell/words.ts';
import { quote } from '../../../../platform/shell/quote.ts';
import { TIMED } from '../content.ts';
import { childPath } from '../disk.ts';
import { FAILURE, Failure } from '../errors.ts';
import { hasPlaceholder } from '../placeholders.ts';
import type { Rule, Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { Actions, findsOnlyFiles, type Search } from './find-actions.ts';
import { compileTests, timeOf } from './find-tests.ts';
import { isRecognised } from './inspections.ts';
import { isAsOnDisk, runForReal } from './real-runs.ts';

const ACTION = /^-(print0?|printf|ls|delete|exec)$/;
const oddUse = (step: Step) => step.unknown('Gatehouse does not follow this use of find');

function readFind(step: Step): Search {
  const rest = step.args.slice(step.args[0] === '-P' ? 1 : 0);
  const start = rest.findIndex((word) => /^[-(!]/.test(word));
  const roots = rest.splice(0, start < 0 ? rest.length : start);
  const tests: string[] = [];
  while (rest.length > 0 && !ACTION.test(rest[0] ?? ''))
    tests.push(...rest.splice(0, takesValue(rest[0] ?? '') ? 2 : 1));
  const actions: string[][] = [];
  while (ACTION.test(rest[0] ?? '')) {
    const end = rest.findIndex((word, index) => word === ';' || (word === '+' && rest[index - 1] === '{}'));
    if (rest[0] === '-exec' && end < 2) throw FAILURE;
    actions.push(rest.splice(0, rest[0] === '-exec' ? end + 1 : rest[0] === '-printf' ? 2 : 1));
  }
  const deletes = actions.some(([name]) => name === '-delete');
  const grouped = actions.length === 0 && tests.length > 0 ? ['(', ...tests, ')'] : tests;
  const words = [...(deletes ? ['-depth'] : []), ...grouped, '-print0', ...rest];
  const isOdd =
    rest.some((word) => word !== ')') ||
    /^(!|-not)$/.test(tests.at(-1) ?? '') ||
    tests.some((word) => /^-([HL]|follow|quit)$/.test(word) || (deletes && word === '-prune'));
  if (isOdd || typeof readSearch(['.', ...words].map(literal)) === 'string') throw oddUse(step);
  return {
    roots: roots.length > 0 ? roots : ['.'],
    tests: words,
    actions: actions.length > 0 ? actions : [['-print']],
  };
}

/** BusyBox may be built without some tests and actions, and then does nothing. */
function requireBuiltWith({ tests, actions }: Search, step: Step): void {
  const help = step.run('find --help 2>&1').stdout.toString();
  const used = [...tests, ...actions.map(([name = '']) => name)];
  const optional = used.filter((word) => /^-(delete|empty|printf|ls)$/.test(word));
  if (optional.some((word) => !help.includes(word))) throw help.includes('BusyBox') ? FAILURE : oddUse(step);
}

function searchDisk(root: string, top: Location, { tests }: Search, step: Step, act: (path: string) => void) {
  const { fs } = step;
  const { disk } = fs.tree;
  const search = `${TIMED} find ${[root, ...tests].map(quote).join(' ')} 2>/dev/null`;
  const scan = disk.scan(search, fs.cwd().path, fs.account.uid === 0);
  if (!scan.isWhole && !scan.tooMany) throw step.unknown('the search failed, or took too long');
  disk.tooMany ||= scan.tooMany;
  for (const [path, stat] of scan.found) {
    const below = path.slice(root.length).replace(/^\/+/, '');
    if (!below) continue;
    const real = childPath(top.path, below);
    disk.learn(real, stat);
    disk.want(posix.dirname(real));
  }
  fs.each(scan.found.keys(), act);
}

function searchTree(root: string, top: Location, { tests }: Search, step: Step, act: (path: string) => void) {
  const { fs } = step;
  const { test, depths } = compileTests(tests, ({ path }) => (act(path), true), step);
  const isDepthFirst = tests.includes('-depth');
  const visit = (path: string, at: Location, depth: number): void => {
    const { entry } = at;
    if (!entry) return;
    const visited = { path, at, entry, mtime: timeOf(entry, step), isPruned: false };
    const self = () => depth >= depths.min && test(visited);
    const below = () => {
      if (at.entry?.type !== 'folder' || depth >= depths.max || visited.isPruned) return;
      if (depth > 0) fs.refuseMountPoint(at);
      fs.tree.hasUnorderedOutput ||= entry.isRelisted === true && step.isOutputUsed;
      fs.each(fs.names(at, depths.max - depth > 1), (name) =>
        visit(`${path}${path.endsWith('/') ? '' : '/'}${name}`, fs.child(at, name), depth + 1),
      );
    };
    fs.each(isDepthFirst ? [below, self] : [self, below], (part) => part());
  };
  visit(root, top, 0);
}

export const FIND_RULE: Rule = {
  programs: 'find',
  apply(step) {
    const { fs, args } = step;
    const search = readFind(step);
    const { roots, tests, actions } = search;
    for (const root of roots) fs.prefetch(root);
    if (!fs.account.isGnu) requireBuiltWith(search, step);
    const references = tests.filter((_, index) => /^-([ac]?newer|samefile)$/.test(tests[index - 1] ?? ''));
    const isReal = (root: string) =>
      !fs.account.isStandIn &&
      !tests.some(hasPlaceholder) &&
      [root, ...references].every((path) => isAsOnDisk(fs, path));
    const names = actions.map(([name]) => name);
    if (names.every((name) => name === '-printf') && isRecognised('find', args) && roots.every(isReal)) {
      runForReal(step, ['find', ...args]);
      return;
    }

    // Whether a folder is empty depends on what the search has just deleted in it.
    const seesOwnWork = tests.includes('-empty') && tests.includes('-depth') && !findsOnlyFiles(search);
    const acting = new Actions(step, search);
    let hasFailed = false;
    try {
      fs.each(roots, (root) => {
        const top = fs.locate(root, root.endsWith('/'));
        if (!top.entry) throw FAILURE;
        acting.tops.push(top);
        (isReal(root) && !seesOwnWork ? searchDisk : searchTree)(root, top, search, step, acting.act);
      });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      hasFailed = true;
    }
    if (!acting.finish()) throw FAILURE;
    // BusyBox reports a file that it cannot delete, and still ends with 0.
    if (hasFailed && fs.account.isGnu) throw FAILURE;
    if (hasFailed) step.mayFail();
  },
};
