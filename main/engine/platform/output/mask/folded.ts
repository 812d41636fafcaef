/** YAML values that go on below their name: `password: >-`, a value on the next line, and a wrapped one. */
import type { Findings } from './findings.ts';
import { lineBefore, lineFrom, locationOf } from './line.ts';
import { isSecretValue } from './plain-values.ts';
import type { Setting } from './setting-values.ts';

export interface Folded {
  setting: Pick<Setting, 'name' | 'kind'>;
  /** `block` follows `|` or `>`, `below` follows a bare name, and `wrapped` follows the value's first part. */
  style: 'block' | 'below' | 'wrapped';
  indent: number;
  isLocated: boolean;
}

const HEAD = /^["']?:(?:[ \t]+[&!]!?[\w-]+)?(?:[ \t]+([|>][+\d-]{0,2}))?(?:[ \t]+#.*|[ \t]*)$/;
const WRAPPED_HEAD = /^["']?: +(?:"[^"]+|'[^']+|[^\s"'][^:,;]*(?<![{([]))$/;

function openedBy(setting: Setting, rest: string, isSecret: boolean): Folded | undefined {
  const { text, name, kind, nameStart } = setting;
  const head = HEAD.exec(rest);
  if (head ? rest.includes('!vault') : !isSecret || !WRAPPED_HEAD.test(rest)) return undefined;
  const prefix = lineBefore(text, nameStart).replace(/["']$/, '');
  const location = locationOf(prefix);
  const indentation = prefix.slice(location.length);
  if (!/^[ +-]*$/.test(indentation)) return undefined;
  const style = head ? (head[1] ? 'block' : 'below') : 'wrapped';
  return { setting: { name, kind }, style, indent: indentation.length, isLocated: location !== '' };
}

/** Returns whether the value may go on after this line. */
function maskLine(folded: Folded, line: string, at: number, findings: Findings): boolean {
  const { setting, style, isLocated } = folded;
  const location = isLocated ? locationOf(line).length : 0;
  const indent = line.slice(location).search(/(?!^[+-])\S/);
  // The rest of an unfinished line may yet show that it is indented.
  if (indent < 0 || indent > folded.indent || (isLocated && !/\s/.test(line))) findings.undecided(at);
  if (indent < 0) return style === 'block';
  if (indent <= folded.indent) return false;
  const start = location + indent;
  const content = line.slice(start).trimEnd();
  if (style === 'block') {
    if (isSecretValue({ ...setting, name: 'secret' }, content))
      findings.secret(at + start, at + start + content.length, setting.kind);
    return true;
  }
  const scalar =
    style === 'below' ? /^(["']?)([^\s#[{]\S*?|(?<=["']).+?)\1$/ : /^()((?!- |#|at )[^:]+?)["']?$/;
  const [, quote = '', value] = scalar.exec(content) ?? [];
  if (value === undefined || /(?::|^-)$/.test(value)) return false;
  if (style === 'below' && !isSecretValue(setting, value)) return false;
  findings.secret(at + start + quote.length, at + start + quote.length + value.length, setting.kind);
  return true;
}

/** Takes the value that the text before left open, and returns the one that this text leaves open. */
export function findFolded(
  text: string,
  heads: readonly { setting: Setting; isSecret: boolean }[],
  open: Folded | undefined,
  findings: Findings,
): Folded | undefined {
  let at = 0;
  function follow(folded: Folded | undefined): Folded | undefined {
    while (folded && at < text.length) {
      const line = lineFrom(text, at);
      if (line !== '' && !maskLine(folded, line, at, findings)) return undefined;
      at += line.length + 1;
    }
    return folded;
  }
  let folded = follow(open);
  for (const { setting, isSecret } of heads) {
    if (setting.nameStart < at) continue;
    const rest = lineFrom(text, setting.nameEnd);
    at = setting.nameEnd + rest.length;
    folded = follow(openedBy(setting, rest, isSecret));
  }
  return folded;
}
