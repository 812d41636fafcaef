/** Compares what files hold with what they will hold, and makes the diffs. All of it takes one round trip. */
import { isUtf8 } from 'node:buffer';
import { limits } from '../../../../contract/limits.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { diffOf } from '../../files/index.ts';
import type { PathChange } from '../forecast.ts';
import { printerOf, TIMED, type Content } from './content.ts';
import type { Differences, Rewritten } from './differences.ts';
import { PENDING, Unknown, unlessPending } from './errors.ts';
import type { Tree } from './tree.ts';

const COMPARE_SECONDS = 5;
const TIME_CHECK_EVERY = 20;

/** Prints `same`, `differs` or `failed` for each in turn, until the time is up. */
function compareScript(files: Rewritten[]): string {
  const lines = files.map(({ change, content }, index) => {
    const check =
      index % TIME_CHECK_EVERY === TIME_CHECK_EVERY - 1 ? '[ "$(date +%s)" -le $end ] || exit\n' : '';
    return `${check}{ ${printerOf(content) ?? 'false'} || printf failed >&3; } | same ${quote(change.path)}`;
  });
  return `exec 3>&1; end=$(($(date +%s) + ${COMPARE_SECONDS}))
same() { cmp -s - "$1"; r=$?; [ $r = 0 ] || cat >/dev/null; case $r in 0) echo same ;; 1) echo differs ;; *) echo failed ;; esac; }
${lines.join('\n')}`;
}

/** Null where it is not text, is too long, or cannot be read. */
function textOf(content: Content, { disk }: Tree): string | null {
  const printer = content.bytes ? '' : printerOf(content);
  if (printer === undefined || (content.size ?? 0) > limits.previewDiffBytes) return null;
  let { bytes } = content;
  if (!bytes) {
    const script = `{ ${printer} || printf '\\0'; } | ${TIMED} head -c ${limits.previewDiffBytes + 1}`;
    bytes = disk.run(script).stdout;
  }
  return bytes.length > limits.previewDiffBytes || bytes.includes(0) || !isUtf8(bytes)
    ? null
    : bytes.toString();
}

export interface Compared {
  changes: PathChange[];
  alsoKeep: string[];
  unknown: string[];
}

export function compareCrontabs({ crontabs }: Tree): Compared {
  const compared: Compared = { changes: [], alsoKeep: [], unknown: [] };
  for (const [account, { before, now, isWritten }] of crontabs) {
    const path = `crontab:${account}`;
    const action = before ? (now ? 'edit' : 'delete') : 'create';
    if (before && now ? !before.equals(now) : before !== now) {
      const diff = diffOf(before?.toString() ?? '', now?.toString() ?? '');
      compared.changes.push({ path, action, type: 'file', bytes: before?.length ?? 0, diff });
    } else if (isWritten) compared.alsoKeep.push(path);
  }
  return compared;
}

/** Throws `PENDING` until the server has answered. A file whose new content is not known counts as changed. */
export function compareContents({ rewritten, created }: Differences, tree: Tree): Compared {
  const isOpen = ({ change, content }: Rewritten) =>
    (content.size ?? change.bytes) === change.bytes &&
    change.bytes + (content.size ?? 1) > 0 &&
    printerOf(content) !== undefined;
  const open = rewritten.filter(isOpen);
  const asked = open.slice(0, limits.previewComparisons);
  const answers = unlessPending(() =>
    asked.length === 0 ? [] : tree.disk.run(compareScript(asked)).stdout.toString().split('\n'),
  );
  // A copy or a move is told by its name, and a diff would only show another file.
  const written = created.filter(({ content }) => content.file === undefined && content.size !== 0);
  const shown = [...rewritten, ...written]
    .filter(({ content }) => content.bytes ?? printerOf(content))
    .slice(0, limits.previewDiffs);
  const texts = shown.map(({ change, content }) =>
    [
      change.action === 'create' ? { bytes: Buffer.alloc(0) } : { file: change.path, size: change.bytes },
      content,
    ].map((side) => {
      try {
        return unlessPending(() => textOf(side, tree));
      } catch (error) {
        if (error instanceof Unknown) return null;
        throw error;
      }
    }),
  );
  if (!answers || texts.flat().includes(undefined)) throw PENDING;

  for (const { change, content } of [...asked, ...shown]) {
    if (change.action === 'edit') tree.reads.add(change.path);
    tree.noteRead(content);
  }
  for (const [index, { change }] of shown.entries()) {
    const [before, after] = texts[index] ?? [];
    if (typeof before === 'string' && typeof after === 'string' && before !== after)
      change.diff = diffOf(before, after);
  }
  const verdicts = new Map(open.map((file, index) => [file, answers[index]]));
  const compared: Compared = { changes: [], alsoKeep: [], unknown: [] };
  const untold: string[] = [];
  for (const file of rewritten) {
    const { change, content, hasOtherAttributes } = file;
    const isEmpty = content.size === 0 && change.bytes === 0;
    const verdict = verdicts.has(file) ? verdicts.get(file) : isEmpty ? 'same' : 'differs';
    if (verdict === 'differs' || change.movedFrom !== undefined) compared.changes.push(change);
    else {
      compared.alsoKeep.push(change.path);
      if (verdict !== 'same') untold.push(change.path);
      else if (hasOtherAttributes) compared.changes.push({ ...change, action: 'attributes' });
    }
  }
  const [first, ...more] = untold;
  if (first !== undefined) {
    const others = more.length > 0 ? ` and ${more.length.toLocaleString('en')} more` : '';
    compared.unknown.push(
      `It writes to ${first}${others}, and Gatehouse could not work out what will differ.`,
    );
  }
  return compared;
}
