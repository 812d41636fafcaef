/** Recipes as files: Gatehouse's own export, or a shell script. */
import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { z } from 'zod';
import { limits } from '../../../contract/limits.ts';
import { recipeContent, recipeName, type RecipeContent } from '../../../contract/recipes.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import { parseSavedJson } from '../../platform/store/saved-json.ts';
import { decodeSavedText } from '../../platform/store/saved-text.ts';
import { uploads } from './own-task.ts';
import { parseShebang } from './validate.ts';

const FORMAT = 'gatehouse-recipes';
/** Version 2 added uploads and one server at a time. A file without either is written as version 1. */
const VERSION = 2;

export interface ImportedRecipe {
  name: string;
  content: RecipeContent;
}

const recipeFile = z.object({
  format: z.literal(FORMAT),
  version: z.literal([1, VERSION]),
  recipes: z.array(z.strictObject({ name: recipeName, ...recipeContent.shape })).max(limits.recipes),
});

export function recipeFileText(recipes: Recipe[]): string {
  const entries = recipes.map(({ name, content }) => ({ name, ...content }));
  const version = recipes.some(({ content }) => uploads(content) || content.one_at_a_time) ? VERSION : 1;
  return `${JSON.stringify({ format: FORMAT, version, recipes: entries }, null, 2)}\n`;
}

function fromExport(file: string, text: string): ImportedRecipe[] {
  const json = parseSavedJson(file, text);
  if (z.object({ format: z.literal(FORMAT), version: z.number().gt(VERSION) }).safeParse(json).success)
    throw new Error(`${file} is from a newer Gatehouse.`);
  const parsed = recipeFile.safeParse(json);
  if (!parsed.success)
    throw new Error(
      `${file} is not a file of Gatehouse's recipes. ${z.prettifyError(parsed.error).slice(0, 300)}`,
    );
  return parsed.data.recipes.map(({ name, ...content }) => ({ name, content }));
}

function fromScript(file: string, text: string): ImportedRecipe {
  const shebang = parseShebang(text);
  if (!(shebang?.isShell ?? /^\.(ba)?sh$/i.test(extname(file))))
    throw new Error(`${file} is neither a file of Gatehouse's recipes nor a script for sh or bash.`);
  // Without its -e, a script would go on after a failure. Options that `set` lacks are refused later.
  const command =
    shebang && /^-[aefuvxCE]+(o pipefail)?$/.test(shebang.options)
      ? `#!${shebang.program}\nset ${shebang.options}${text.slice(shebang.line.length)}`
      : text;
  return {
    name: basename(file, extname(file)),
    content: recipeContent.parse({ steps: [{ command }] }),
  };
}

export async function readRecipeFile(file: string): Promise<ImportedRecipe[]> {
  const found = await stat(file);
  if (!found.isFile() || found.size > limits.recipeFileBytes)
    throw new Error(`${file} is not a file of at most ${limits.recipeFileBytes / 2 ** 20} MiB.`);
  const bytes = await readFile(file);
  const text = decodeSavedText(bytes);
  if (text.trim() === '') throw new Error(`${file} is empty.`);
  if (text.includes('\0') || (text.includes('\ufffd') && !isUtf8(bytes)))
    throw new Error(`${file} is not UTF-8 text. Save it as UTF-8, and import it again.`);
  return /^\.json$/i.test(extname(file)) || /^\s*\{\s*"/.test(text)
    ? fromExport(file, text)
    : [fromScript(file, text.trimStart())];
}
