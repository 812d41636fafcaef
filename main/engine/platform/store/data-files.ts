/** The names of the stored files, and the small files beside the history. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { writePrivateFile } from './atomic-write.ts';

export const HISTORY_FILE = 'history.sqlite';
export const SPARE_FILE = 'changes.spare.sqlite';
export const RECIPES_FILE = 'recipes.sqlite';
export const SPOOL_FOLDER = 'output';
export const STAGING_FOLDER = 'staging';
const LAST_ID_FILE = 'last-id';

/** Gatehouse removes what it finds in these. */
const EMPTIED_FOLDERS = [STAGING_FOLDER, SPOOL_FOLDER, 'run'];
const GATEHOUSE_FILES = [HISTORY_FILE, LAST_ID_FILE, join('rules', 'remote.md')];

/** GATEHOUSE_HOME may name a home or a project by mistake, with folders of these names in it. */
export function requireOwnFolder(dataFolder: string): void {
  if (GATEHOUSE_FILES.some((name) => existsSync(join(dataFolder, name)))) return;
  const taken = EMPTIED_FOLDERS.map((name) => join(dataFolder, name)).find(
    (folder) => existsSync(folder) && readdirSync(folder).length > 0,
  );
  if (taken === undefined) return;
  throw new Error(
    `${taken} holds files that are not Gatehouse's, and it would remove them. Set GATEHOUSE_HOME to a folder of its own.`,
  );
}

/** Such as history.damaged-2026-03-01-142359-120.sqlite, by the time in UTC. */
export function datedName(file: string, why: 'damaged' | `version-${number}`): string {
  const { name, ext } = parse(file);
  const stamp = new Date().toISOString().replace('T', '-').replace(/[:Z]/g, '').replace('.', '-');
  return `${name}.${why}-${stamp}${ext}`;
}

/** Those taken before an upgrade. */
export async function historyCopies(dataFolder: string): Promise<string[]> {
  const names = (await readdir(dataFolder)).filter((name) =>
    /^history\.version-\d+-[\d-]+\.sqlite/.test(name),
  );
  return names.map((name) => join(dataFolder, name));
}

export async function removeHistoryCopies(dataFolder: string, before: number): Promise<void> {
  for (const path of await historyCopies(dataFolder)) {
    if ((await stat(path)).mtimeMs < before) await rm(path, { force: true });
  }
}

export const saveLastId = (dataFolder: string, id: number) =>
  writePrivateFile(join(dataFolder, LAST_ID_FILE), `${id}\n`);

/** The highest id of a call that is known without the database, or 0. It may be a minute behind. */
export function lastKnownId(dataFolder: string): number {
  const [file, spools] = [join(dataFolder, LAST_ID_FILE), join(dataFolder, SPOOL_FOLDER)];
  const saved = existsSync(file) ? [readFileSync(file, 'utf8')] : [];
  const texts = [...saved, ...(existsSync(spools) ? readdirSync(spools) : [])];
  return texts.reduce((last, text) => Math.max(last, Number(/^j?(\d{1,12})\b/.exec(text)?.[1] ?? 0)), 0);
}
