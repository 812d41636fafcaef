/** JSON with comments. jsonc-parser's own `modify` reformats the lines around a change, so only its parser is used. */
import { createScanner, getNodeValue, parseTree, type Node, type ParseError } from 'jsonc-parser';
import {
  insertion,
  isTable,
  lineAt,
  lineEndOf,
  replacement,
  withValue,
  type Format,
  type Splice,
} from './format.ts';

/** Undefined for a text that holds nothing but space and comments. */
function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw new Error(`it is not valid JSON at line ${lineAt(text, errors[0].offset)}`);
  return root;
}

function read(text: string): unknown {
  try {
    // Many times quicker, and Claude Code's file grows to megabytes.
    return JSON.parse(text);
  } catch {
    const root = treeOf(text);
    return root ? getNodeValue(root) : {};
  }
}

const endOf = (node: Node) => node.offset + node.length;

/** The space before an offset that is the first on its line, and otherwise null. */
function indentBefore(text: string, at: number): string | null {
  let from = at;
  while (/[ \t]/.test(text.charAt(from - 1))) from -= 1;
  return from === 0 || /[\r\n]/.test(text.charAt(from - 1)) ? text.slice(from, at) : null;
}

/** Where a comma follows `at`, with only space and comments between. */
function commaAfter(text: string, at: number): number | null {
  const scanner = createScanner(text, true);
  scanner.setPosition(at);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : null;
}

class Layout {
  readonly eol: string;
  readonly step: string;

  constructor(text: string, root?: Node) {
    const first = root?.children?.[0];
    this.eol = lineEndOf(text);
    this.step = (first && indentBefore(text, first.offset)) ?? '  ';
  }

  /** With a null indent, on one line. */
  print(value: unknown, indent: string | null): string {
    if (indent === null) return JSON.stringify(value);
    return JSON.stringify(value, null, this.step).replaceAll('\n', this.eol + indent);
  }

  member(key: string, value: unknown, indent: string | null): string {
    return `${JSON.stringify(key)}: ${this.print(value, indent)}`;
  }
}

/** A new member goes first, where it needs no comma on a line that is somebody else's. */
function add(text: string, layout: Layout, object: Node, key: string, value: unknown): Splice {
  const inside = object.offset + 1;
  const first = object.children?.[0];
  const outer = indentBefore(text, (object.parent ?? object).offset);
  const indent = first ? indentBefore(text, first.offset) : outer === null ? null : outer + layout.step;
  const member = layout.member(key, value, indent) + (first ? ',' : '');
  if (indent === null) return insertion(inside, member);
  // A comment beside the brace stays beside it.
  const restOfLine = /^[ \t]*(\/\/.*)?(?=[\r\n])/.exec(text.slice(inside))?.[0];
  const closing = first || restOfLine !== undefined ? '' : layout.eol + (outer ?? '');
  return insertion(inside + (restOfLine?.length ?? 0), layout.eol + indent + member + closing);
}

function remove(text: string, object: Node, member: Node): Splice[] {
  const ownComma = commaAfter(text, endOf(member));
  const indent = indentBefore(text, member.offset);
  const to = ownComma === null ? endOf(member) : ownComma + 1;
  let from = member.offset;
  // Were the line break to go while more follows on this line, that could end up in a comment above.
  if (indent !== null && /^[ \t]*[\r\n]/.test(text.slice(to))) {
    from -= indent.length;
    from -= text.startsWith('\r\n', from - 2) ? 2 : 1;
  }
  const [inside, closing] = [object.offset + 1, endOf(object) - 1];
  if ((text.slice(inside, from) + text.slice(to, closing)).trim() === '') {
    return [replacement(text, inside, closing)];
  }
  const previous = object.children?.findLast(({ offset }) => offset < member.offset);
  const danglingComma = previous && ownComma === null ? commaAfter(text, endOf(previous)) : null;
  const splice = replacement(text, from, to);
  return danglingComma === null ? [splice] : [splice, replacement(text, danglingComma, danglingComma + 1)];
}

export const json: Format = {
  parse(text) {
    const value = read(text);
    if (!isTable(value)) throw new Error('it does not hold a JSON object');
    return value;
  },

  assign(text, path, value) {
    const root = treeOf(text);
    const layout = new Layout(text, root);
    if (!root) {
      const lead = /[^\r\n]$/.test(text) ? layout.eol : '';
      return [insertion(text.length, lead + layout.print(withValue({}, path, value), '') + layout.eol)];
    }
    let object = root;
    for (const [depth, key] of path.entries()) {
      // Of two members with one name, a client reads the last.
      const member = object.children?.findLast(({ children }) => children?.[0]?.value === key);
      const rest = path.slice(depth + 1);
      if (!member) return [add(text, layout, object, key, withValue({}, rest, value))];
      if (rest.length === 0 && value === undefined) return remove(text, object, member);
      const inner = member.children?.[1];
      if (rest.length === 0 || inner?.type !== 'object') {
        const added = layout.member(key, withValue({}, rest, value), indentBefore(text, member.offset));
        return [replacement(text, member.offset, endOf(member), added)];
      }
      object = inner;
    }
    return [];
  },
};
