/** The tests of `find` on the virtual tree, for a folder that earlier steps have changed. */
import { posix } from 'node:path';
import { quote } from '../../../../platform/shell/quote.ts';
import { hasPlaceholder, isDated } from '../placeholders.ts';
import type { Step } from '../rule.ts';
import { matcher } from '../shell/patterns.ts';
import type { Entry, Location } from '../tree.ts';

export interface Visit {
  /** As `find` prints it. */
  path: string;
  at: Location;
  entry: Entry;
  /** From before `find` changed anything below it. */
  mtime: number;
  isPruned?: boolean;
}

export type Test = (visit: Visit) => boolean;

const TYPES: Record<string, Entry['type']> = { f: 'file', d: 'folder', l: 'link' };
const UNITS: Record<string, number> = { c: 1, '': 512, k: 1024, M: 1024 ** 2, G: 1024 ** 3 };

const notFollowed = (step: Step) => step.unknown('it searches files that an earlier step changes');

export function timeOf({ mtime, isRelisted, isDated }: Entry, step: Step): number {
  // Which came last is not recorded.
  if (isRelisted && isDated) return NaN;
  return (isRelisted ? undefined : mtime) ?? step.fs.account.now;
}

function byName(pattern: string, test: string, step: Step): Test {
  const matches = matcher(pattern, test.startsWith('-i'));
  if (hasPlaceholder(pattern)) throw notFollowed(step);
  // A date in a name is not known, but what a pattern such as `backup-*.gz` makes of it is.
  return ({ path }) => {
    if (isDated(path) && /[\d?[]/.test(pattern)) throw notFollowed(step);
    return matches(test.endsWith('name') && test !== '-wholename' ? posix.basename(path) || '/' : path);
  };
}

function byAmount(test: string, value: string, step: Step): Test {
  const [, sign, digits, unit = ''] = /^([+-]?)(\d+)([ckMG]?)$/.exec(value) ?? [];
  const { now, isGnu } = step.fs.account;
  if (!digits || (test === '-size' ? !isGnu && unit !== 'c' && digits !== '0' : unit))
    throw notFollowed(step);
  const amountOf = ({ entry, mtime }: Visit) => {
    if (test === '-size') {
      const size = entry.type === 'folder' ? undefined : entry.content.size;
      return Math.ceil((size ?? NaN) / (UNITS[unit] ?? 1));
    }
    if (test === '-mtime') return Math.floor((now - mtime) / 86_400);
    return isGnu && sign !== '-' ? Math.floor((now - mtime) / 60) + 1 : Math.floor((now - mtime) / 60);
  };
  return (visit) => {
    const difference = amountOf(visit) - Number(digits);
    if (Number.isNaN(difference)) throw notFollowed(step);
    return Math.sign(difference) === (sign === '+' ? 1 : sign === '-' ? -1 : 0);
  };
}

function valuedTest(test: string, value: string, step: Step): Test {
  if (/^-(i?name|i?path|wholename)$/.test(test)) return byName(value, test, step);
  if (/^-(mtime|mmin|size)$/.test(test)) return byAmount(test, value, step);
  if (test === '-type' && /^[fdl]$/.test(value)) return ({ entry }) => entry.type === TYPES[value];
  if (test === '-perm' && /^-?[0-7]+$/.test(value)) {
    const bits = Math.abs(parseInt(value, 8));
    return ({ entry }) => (value.startsWith('-') ? entry.mode & bits : entry.mode) === bits;
  }
  const id = test === '-user' ? step.run(`id -u -- ${quote(value)}`).stdout.toString() : '';
  if (!/^\d+\n$/.test(id)) throw notFollowed(step);
  return ({ entry }) => entry.uid === Number(id);
}

function isEmpty({ at, entry }: Visit, step: Step): boolean {
  if (entry.type === 'folder') return step.fs.names(at, true).length === 0;
  if (entry.type === 'file' && entry.content.size === undefined) throw notFollowed(step);
  return entry.type === 'file' && entry.content.size === 0;
}

/** `act` stands where the words have `-print0`. */
export function compileTests(words: string[], act: Test, step: Step) {
  const rest = [...words];
  const depths = { min: 0, max: Infinity };
  const take = (...names: string[]) => names.includes(rest[0] ?? '') && rest.shift();
  function primary(): Test {
    if (take('!', '-not')) {
      const inner = primary();
      return (visit) => !inner(visit);
    }
    if (take('(')) {
      const inner = either();
      if (!take(')')) throw notFollowed(step);
      return inner;
    }
    if (take('-print0')) return act;
    if (take('-true', '-depth', '-xdev', '-mount')) return () => true;
    if (take('-prune')) return (visit) => (visit.isPruned = true);
    if (take('-empty')) return (visit) => isEmpty(visit, step);
    const [test = '', value = ''] = rest.splice(0, 2);
    if (!/^-m(in|ax)depth$/.test(test) || !/^\d+$/.test(value)) return valuedTest(test, value, step);
    depths[test === '-mindepth' ? 'min' : 'max'] = Number(value);
    return () => true;
  }
  function both(): Test {
    const tests = [primary()];
    while (rest.length > 0 && !/^(-or?|\))$/.test(rest[0] ?? '')) {
      take('-a', '-and');
      tests.push(primary());
    }
    return (visit) => tests.every((test) => test(visit));
  }
  function either(): Test {
    const tests = [both()];
    while (take('-o', '-or')) tests.push(both());
    return (visit) => tests.some((test) => test(visit));
  }
  const test = either();
  if (rest.length > 0) throw notFollowed(step);
  return { test, depths };
}
