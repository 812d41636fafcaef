import { readCall } from '../../../../platform/policy/inspection/usage.ts';
import { literal, texts } from '../../../../platform/policy/shell/words.ts';
import { FAILURE } from '../errors.ts';
import type { Rule } from '../rule.ts';

const OPTIONS = '-0rt -n= -d= -I= --null --no-run-if-empty --max-args= --delimiter=';

/** Undefined where quotes, backslashes or blanks would be read in a way that is not followed. */
function itemsOf(text: string, delimiter: string | undefined, byLine: boolean): string[] | undefined {
  if (delimiter !== undefined) {
    const items = text.split(delimiter);
    if (items.at(-1) === '') items.pop();
    return items.includes('') ? undefined : items;
  }
  if (/['"\\\0\r\f\v]/.test(text)) return undefined;
  return text.split(byLine ? /(?:^|\n)[ \t]*/ : /[ \t\n]/).filter(Boolean);
}

export const XARGS_RULE: Rule = {
  programs: 'xargs',
  apply(step) {
    const call = readCall('xargs', { options: OPTIONS, harmless: true }, step.args.map(literal), true);
    if (typeof call === 'string') throw step.unknown('it has an option that Gatehouse does not follow');
    const words = call.operands.length > 0 ? texts(call.operands) : ['echo'];
    const [mark, count, given] = ['-I', '-n --max-args', '-d --delimiter'].map((names) =>
      call.values(names).at(-1),
    );
    const isGnus = given !== undefined || call.options.some(({ name }) => name.startsWith('--'));
    const isOdd =
      (given ?? '\\n') !== '\\n' ||
      !/^[1-9]\d*$/.test(count ?? '1') ||
      (mark !== undefined && (!mark || count));
    if (isOdd || (isGnus && !step.fs.account.isGnu))
      throw step.unknown('it has an option that Gatehouse does not follow');

    const text = step.bytesOf(step.input())?.toString();
    const delimiter = call.has('-0 --null') ? '\0' : given && '\n';
    const items = text === undefined ? undefined : itemsOf(text, delimiter, mark !== undefined);
    if (!items) throw step.unknown('the list that it is given is known only when it runs');
    const calls: string[][] = [];
    const size = mark ? 1 : Number(count ?? items.length);
    for (let at = 0; at < items.length; at += size) {
      const some = items.slice(at, at + size);
      calls.push(mark ? words.map((word) => word.split(mark).join(some[0])) : [...words, ...some]);
    }
    if (items.length === 0 && !mark && !call.has('-r --no-run-if-empty')) calls.push(words);
    if (calls.map((one) => step.start(one)).includes(false)) throw FAILURE;
  },
};
