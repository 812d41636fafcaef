/** Turns the two listings of a rehearsal into the difference at each path. */
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { limits } from '../../../../contract/limits.ts';
import { diffOf } from '../../files/index.ts';
import type { Forecast, PathChange } from '../forecast.ts';
import { MOST_ROWS } from './listing.ts';
import { decoded, fields, type Report } from './report.ts';

interface Entry {
  /** As `find` prints it. */
  type: string;
  modeAndOwner: string;
  bytes: number;
  modified: string;
  inode: string;
  target?: string;
}

const TYPES: Record<string, PathChange['type']> = { f: 'file', d: 'folder', l: 'link' };

function readSide(report: Report, side: 'real' | 'view') {
  const entries = new Map<string, Entry>();
  let last: Entry | undefined;
  let rows = 0;
  for (const [tag, value] of report.records) {
    if (tag === side) {
      const [type = '', modeAndOwner = '', bytes, modified = '', inode = '', path = ''] = fields(value, 6);
      entries.set(path, (last = { type, modeAndOwner, bytes: Number(bytes), modified, inode }));
    } else if (tag === 'target' && last) last.target = value;
    else last = undefined;
    if (last) rows++;
  }
  return { entries, cutShort: rows >= MOST_ROWS };
}

function readDiffs(report: Report) {
  const texts = report.all('texts').map((value) => fields(value, 3));
  const byPath = new Map(texts.map(([before = '', after = '', path]) => [path, { before, after }]));
  return (path: string, old: Entry | undefined): string | undefined => {
    const found = byPath.get(path);
    if (!found || (old && old.type !== 'f')) return undefined;
    const [before, after] = [
      Buffer.from(old ? found.before : '', 'base64'),
      Buffer.from(found.after, 'base64'),
    ];
    const whole = before.length === (old?.bytes ?? 0);
    const text = [before, after].every((bytes) => isUtf8(bytes) && !bytes.includes(0));
    return whole && text ? diffOf(before.toString(), after.toString()) : undefined;
  };
}

/** `written` is whether the copy has content of its own, and `same` whether that was found equal. In doubt it is an edit. */
function actionOf(old: Entry, next: Entry, written: boolean, same: boolean) {
  if (old.type !== next.type || old.target !== next.target) return 'edit';
  const untouched =
    !written && old.bytes === next.bytes && old.modified === next.modified && old.inode === next.inode;
  const empty = old.bytes === 0 && next.bytes === 0;
  if (old.type === 'f' && !same && !untouched && !empty) return 'edit';
  return old.modeAndOwner === next.modeAndOwner ? undefined : 'attributes';
}

/**
 * The sandbox itself puts a link in the place of each listening socket. Should the server remove the socket or its
 * folders meanwhile, they remain in the copy alone, and are still not the command's work.
 */
function sandboxKeys(view: Map<string, Entry>, real: Map<string, Entry>): Set<string> {
  const keys = new Set<string>();
  for (const [key, { target }] of view) {
    if (!target?.startsWith('/dev/.trace/')) continue;
    keys.add(key);
    for (
      let folder = posix.dirname(key);
      view.has(folder) && !real.has(folder);
      folder = posix.dirname(folder)
    ) {
      const holdsMore = [...view.keys()].some((other) => other.startsWith(`${folder}/`) && !keys.has(other));
      if (holdsMore || keys.has(folder)) break;
      keys.add(folder);
    }
  }
  return keys;
}

export interface Listed extends Pick<Forecast, 'changes' | 'alsoKeep' | 'tooMany'> {
  /** Some changed paths are left out, because their names are not UTF-8. */
  unnamed: boolean;
}

export function changesIn(report: Report): Listed {
  const [real, view] = [readSide(report, 'real'), readSide(report, 'view')];
  const blocks = new Map(report.all('upper').map((value) => fields(value, 2).reverse() as [string, string]));
  const same = new Set(report.all('same'));
  const [resolve, diffAt] = [report.pathResolver(), readDiffs(report)];
  const sandboxes = sandboxKeys(view.entries, real.entries);
  const listed: Listed = {
    changes: [],
    alsoKeep: [],
    tooMany: real.cutShort || view.cutShort,
    unnamed: false,
  };

  for (const [key, entry] of new Map([...view.entries, ...real.entries])) {
    const [old, next, rawPath] = [real.entries.get(key), view.entries.get(key), resolve(key)];
    if (sandboxes.has(key)) continue;
    // A path that is missing from a list that was cut short may well exist.
    if (rawPath === undefined || (!old && real.cutShort) || (!next && view.cutShort)) continue;
    const written = Number(blocks.get(key)) > 0;
    const action = old && next ? actionOf(old, next, written, same.has(key)) : old ? 'delete' : 'create';
    // A file that is mounted by itself is copied ahead, so its copy is no sign of a write.
    const touched = blocks.has(key) && key.lastIndexOf('/') > 1;
    if (!action && !touched) continue;
    if (!isUtf8(Buffer.from(rawPath, 'latin1'))) {
      listed.unnamed = true;
      continue;
    }
    const path = decoded(rawPath);
    if (!action || (action === 'attributes' && written)) listed.alsoKeep.push(path);
    if (!action) continue;
    const diff = action === 'attributes' ? undefined : diffAt(key, old);
    const bytes = old?.type === 'f' ? old.bytes : 0;
    listed.changes.push({ path, action, type: TYPES[entry.type] ?? 'other', bytes, ...(diff && { diff }) });
  }
  listed.changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  return listed;
}

/**
 * Leaves out what only a running system needs, and new entries of a temporary folder that the command does not
 * name. What was in a temporary folder before may be somebody's work, and so may what is added inside it.
 */
export function withoutScratch(listed: Listed, script: string): Listed {
  const created = new Set(listed.changes.flatMap(({ action, path }) => (action === 'create' ? path : [])));
  const matters = (path: string) => {
    const top = /^(\/run(?=\/(?!media\/))|(\/var)?\/tmp\/[^/]+)/.exec(path)?.[0];
    if (top === '/run') return script.includes(path);
    return top === undefined || !created.has(top) || script.includes(top);
  };
  const changes = listed.changes.filter(({ path }) => matters(path));
  return {
    ...listed,
    changes: changes.slice(0, limits.previewFiles),
    alsoKeep: listed.alsoKeep.filter(matters),
    tooMany: listed.tooMany || changes.length > limits.previewFiles,
  };
}
