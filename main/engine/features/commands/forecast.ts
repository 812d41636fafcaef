/** What a command will do to files, or has done, path by path. */
import type { Effect, EffectOf } from '../../../contract/effects.ts';
import type { Source } from '../../../contract/views.ts';

type Attribute = NonNullable<EffectOf<'files'>['attribute']>;
type Access = Record<'mode' | 'uid' | 'gid', number>;

/** Of a path whose attributes are known to differ. Beside another owner or mode, the date is not worth a word. */
export function attributeOf(before: Access, after: Access): Attribute {
  const hasOtherOwner = before.uid !== after.uid || before.gid !== after.gid;
  if (before.mode === after.mode) return hasOtherOwner ? 'owner' : 'date';
  return hasOtherOwner ? 'both' : 'mode';
}

/** The net difference at one path. A folder whose entries change is not listed for that alone. */
export interface PathChange {
  /** Absolute, with no link among the folders above it. */
  path: string;
  /** `edit` is other content, another link target or another type. `attributes` is only the mode, the owner or the time. */
  action: 'create' | 'edit' | 'delete' | 'attributes';
  /** Of what is there before, or for `create` of what is made. */
  type: 'file' | 'folder' | 'link' | 'other';
  /** The size of the file that is there before, and otherwise 0. */
  bytes: number;
  /** For `attributes`, where it is known. */
  attribute?: Attribute;
  /** For a `create` or `edit` that is the far end of a move. That path has its own entry. */
  movedFrom?: string;
  /** An undo brings back what was there earlier. */
  back?: boolean;
  /** A unified diff, not masked, where the old and the new text are known and small. */
  diff?: string;
}

export interface Forecast {
  source: Source;
  /** Every entry of a folder that is deleted, moved or copied has a change of its own. */
  changes: PathChange[];
  /** Paths that the command writes to with no difference expected, or with one that cannot be told ahead. */
  alsoKeep: string[];
  /** Paths at which a new file takes the place of the old one, as with `sed -i`, so an undo has to make that anew. */
  replaced?: string[];
  /** The steps that were understood and change no file, such as the reload of a service. */
  others: Effect[];
  /** Whole sentences for the owner, one for each part that could not be followed. Empty means fully known. */
  unknown: string[];
  /** It passes `limits.previewFiles`, so `changes` is only a beginning. */
  tooMany: boolean;
  /** Files are lost only to a plain `rm` or `find -delete`, so a hard link is enough to keep them. */
  onlyUnlinks: boolean;
}

export const emptyForecast = (source: Source, unknown: string[] = []): Forecast => ({
  source,
  changes: [],
  alsoKeep: [],
  others: [],
  unknown,
  tooMany: false,
  onlyUnlinks: false,
});
