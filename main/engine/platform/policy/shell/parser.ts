import { createRequire } from 'node:module';
import { Language, Parser, type Node } from 'web-tree-sitter';

/** Lends the tree to `use` and frees it. Gives undefined when the parser fails or passes the deadline. */
export type Parse = <T>(script: string, use: (root: Node) => T) => T | undefined;

/** The grammar takes quadratic time on some input, such as long pipelines and here-documents. */
const PARSE_BUDGET_MS = 1000;

let grammar: Promise<Language> | undefined;

async function loadGrammar(): Promise<Language> {
  const { resolve } = createRequire(import.meta.url);
  await Parser.init({ locateFile: () => resolve('web-tree-sitter/web-tree-sitter.wasm') });
  return Language.load(resolve('tree-sitter-bash/tree-sitter-bash.wasm'));
}

/** Gives a function that starts one judgement's time budget. */
export async function loadParser(): Promise<() => Parse> {
  const language = await (grammar ??= loadGrammar());
  return () => {
    const deadline = performance.now() + PARSE_BUDGET_MS;
    const isLate = () => performance.now() > deadline;
    return (script, use) => {
      if (isLate()) return undefined;
      // A parser keeps state after a cancelled or failed parse, so none is reused.
      const parser = new Parser().setLanguage(language);
      let tree;
      try {
        tree = parser.parse(script, null, { progressCallback: isLate });
      } catch {
        return undefined;
      } finally {
        parser.delete();
      }
      try {
        return tree ? use(tree.rootNode) : undefined;
      } finally {
        tree?.delete();
      }
    };
  };
}
