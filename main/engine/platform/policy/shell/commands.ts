import type { Node } from 'web-tree-sitter';
import type { Parse } from './parser.ts';
import { roughScan } from './rough-scan.ts';
import { addRedirection, readWords, simpleCommand, type SimpleCommand } from './words.ts';

const COMMANDS = ['command', 'declaration_command', 'unset_command'];
const REDIRECTS = ['file_redirect', 'herestring_redirect', 'heredoc_redirect'];
/** Past these, building and walking a tree costs more than it adds. Here-documents hardly count. */
const MAX_NODES = 100_000;
const MAX_LENGTH_WITHOUT_DOCUMENT = 256 * 1024;
/** Text that the grammar and the shell split differently. */
const DISPUTED = /\S\\\n\S|\n\\|[\r\0]/;

const wordsOf = (nodes: Node[]) =>
  nodes.filter((node) => !REDIRECTS.includes(node.type)).flatMap((node) => readWords(node.text));

function followsPipe(script: string, start: number): boolean {
  const before = script.slice(Math.max(0, start - 200), start).replaceAll('\\\n', '');
  return /(?<!\|)\|&?[\s({]*$/.test(before);
}

/** Applies a redirection to its command, and returns any commands in the backticks of a here-document. */
function redirect(command: SimpleCommand, node: Node): SimpleCommand[] {
  const parts = node.children.filter((child) => child.type !== 'file_descriptor');
  if (node.type !== 'heredoc_redirect') {
    const [target, ...rest] = wordsOf(parts.slice(1));
    if (target) addRedirection(command, parts[0]?.text ?? '', target);
    // The grammar takes the arguments that follow a redirection for more targets.
    for (const word of rest) command.words.push(word);
    return [];
  }
  command.input = parts.find((part) => part.type === 'heredoc_body')?.text ?? '';
  for (const word of wordsOf(node.childrenForFieldName('argument'))) command.words.push(word);
  if (/['"\\]/.test(parts[1]?.text ?? '')) return [];
  const inBackticks = command.input.split(/(?<!\\)`/).filter((_, index) => index % 2 === 1);
  return roughScan(inBackticks.join('\n'));
}

function commandsInTree(root: Node, script: string): SimpleCommand[] | undefined {
  if (root.descendantCount > MAX_NODES) return undefined;
  const commands: SimpleCommand[] = [];
  const open: { command: SimpleCommand; end: number }[] = [];
  // Nested substitutions are read once for each level, which would be quadratic without a bound.
  let allowance = 8 * script.length;
  for (const node of root.descendantsOfType([...COMMANDS, ...REDIRECTS])) {
    const { startIndex: start, endIndex: end } = node;
    if ((allowance -= end - start) < 0) return undefined;
    let previous;
    while ((open.at(-1)?.end ?? Infinity) <= start) previous = open.pop();

    if (COMMANDS.includes(node.type)) {
      const command = simpleCommand(wordsOf(node.children));
      if (previous && followsPipe(script, start)) command.pipedFrom = previous.command;
      commands.push(command);
      open.push({ command, end });
      continue;
    }
    const isAttached = previous && /^[ \t]*$/.test(script.slice(previous.end, start));
    const command = (isAttached ? previous : open.at(-1))?.command ?? simpleCommand();
    if (!isAttached && open.length === 0) commands.push(command);
    for (const hidden of redirect(command, node)) commands.push(hidden);
    // A here-document's node spans the rest of its line, so `cat <<E | sh` must close it early.
    const headEnd = node.children.find((child) => child.type === 'heredoc_start')?.endIndex ?? end;
    if (isAttached) open.push({ command, end: headEnd });
  }
  return commands;
}

/** Every simple command in a script, at any depth. `parsed` is false when the grammar did not take it whole. */
export function findCommands(script: string, parse: Parse): { commands: SimpleCommand[]; parsed: boolean } {
  const isWorthParsing = script.length <= MAX_LENGTH_WITHOUT_DOCUMENT || script.includes('<<');
  const tree = !isWorthParsing
    ? undefined
    : parse(script, (root) => ({ commands: commandsInTree(root, script), broken: root.hasError }));
  if (!tree?.commands) return { commands: roughScan(script), parsed: false };
  if (!tree.broken && !DISPUTED.test(script)) return { commands: tree.commands, parsed: true };
  return { commands: [...tree.commands, ...roughScan(script)], parsed: !tree.broken };
}
