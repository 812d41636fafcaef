import type { Report } from '../../../main/contract/window.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';

/** Without a name, all of the owner's own. */
export async function exportRecipes(name?: string): Promise<Report | null> {
  const stem = name?.replace(/[^\p{L}\p{N}]+/gu, '-').concat('.recipe') ?? 'gatehouse-recipes';
  const file = await ask('pickPath', { kind: 'save', suggestedName: `${stem}.json` });
  if (file === null) return null;
  const written = await ask('exportRecipes', { names: name === undefined ? null : [name], file });
  return { ok: true, message: `Wrote ${counted(written.count, 'recipe')} to ${file}.` };
}

export async function importRecipes(): Promise<Report | null> {
  const file = await ask('pickPath', { kind: 'file' });
  if (file === null) return null;
  const { names, notes } = await ask('importRecipes', { file });
  const brought =
    names.length === 0
      ? 'The file holds nothing new.'
      : `Imported ${counted(names.length, 'recipe')}: ${names.join(', ')}.`;
  return { ok: true, message: [brought, ...notes].join('\n') };
}
