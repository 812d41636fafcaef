/** Saves the text of the owner's editor. */
import { applyPatch, structuredPatch } from 'diff';
import type { EditReview, FileReport } from '../../../../contract/file-manager.ts';
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { OwnerParams } from '../../../../contract/window.ts';
import { sizeInWords } from '../../../../contract/words.ts';
import { refusePlaceholder } from '../../../core/plans/judge.ts';
import { planOf, type Operation } from '../../../core/plans/plan.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import type { FileContext } from '../context.ts';
import { diffSections } from '../diffs.ts';
import { fileOperation } from '../operation.ts';
import { requireUsable } from '../server/folder-steps.ts';
import { locate, requireEntry, type ResolvedPath } from '../server/locate.ts';
import { sha256 } from '../server/snapshot.ts';
import { diffOf } from '../text/diff.ts';
import { editorText, fileText } from '../text/editor-text.ts';
import { decodeFile, encodeFile } from '../text/encoding.ts';
import { fileSource } from '../transfer/sources.ts';
import { payloadOf } from '../transfer/staging.ts';
import { onServer, reportOfError, reportOfJob, type OwnerDeps } from './access.ts';

const TOO_LARGE = `The editor saves files of up to ${sizeInWords(limits.editBytes)}.`;

function textFileAt(resolved: ResolvedPath, remote: Remote, serverEncoding: string) {
  requireEntry(resolved, remote);
  const { path, head, whole } = resolved;
  if (head && !whole) throw new Refusal('limit_exceeded', `${path} has grown. ${TOO_LARGE}`);
  const file = head && decodeFile(head, serverEncoding);
  if (!file) throw new Refusal('conflict', `${path} is no longer a text file.`);
  return { ...file, bytes: head };
}

function editedBytes(file: { text: string; encoding: string }, text: string): Buffer {
  const bytes = encodeFile({ encoding: file.encoding, text: fileText(file.text, text) });
  if (bytes.length > limits.editBytes) throw new Refusal('limit_exceeded', TOO_LARGE);
  return bytes;
}

/** Both sets of changes, unless they touch the same lines or the lines beside them. */
export function merge(base: string, mine: string, theirs: string): string | null {
  const [own, other] = [mine, theirs].map((text) =>
    structuredPatch('', '', base, text, '', '', { context: 0, timeout: 500 }),
  );
  if (!own || !other) return null;
  const hunks = [...own.hunks, ...other.hunks].sort((one, next) => one.oldStart - next.oldStart);
  const touch = hunks.some(
    (hunk, at) => hunk.oldStart + hunk.oldLines >= (hunks[at + 1]?.oldStart ?? Infinity),
  );
  const merged = !touch && applyPatch(base, { ...own, hunks }, { autoConvertLineEndings: false });
  return merged === false ? null : merged;
}

export const reviewEdit = (deps: OwnerDeps, { base, text, ...place }: OwnerParams<'reviewEdit'>) =>
  onServer(deps, place, async (remote, server): Promise<EditReview> => {
    refusePlaceholder('The text', text);
    const resolved = await locate(remote, place.path, { bytes: limits.editBytes });
    if (!resolved.entry) return { sha256: null, diff: diffOf('', text), conflict: null };
    const file = textFileAt(resolved, remote, server.encoding);
    // A character that the file's encoding lacks is named before the review, and not after it.
    editedBytes(file, text);
    const now = editorText(file.text);
    return {
      sha256: sha256(file.bytes),
      diff: diffOf(now, text),
      conflict: now === base ? null : { text: now, diff: diffOf(base, now), merged: merge(base, text, now) },
    };
  }).catch((error: unknown) => reportOfError(deps, place, error));

async function planSave(context: FileContext, request: OwnerParams<'saveEdit'>): Promise<Operation> {
  const { remote, server } = context;
  refusePlaceholder('The text', request.text);
  const resolved = await locate(remote, request.path, { bytes: limits.editBytes, snapshot: true });
  const { path, snapshot } = resolved;
  const file = textFileAt(resolved, remote, server.encoding);
  const before = requireUsable(snapshot.stateOf(path), remote);
  if (before.kind !== 'file' || before.sha256 !== request.sha256 || sha256(file.bytes) !== request.sha256)
    throw new Refusal('conflict', `${path} was changed on the server since your review. Nothing was saved.`);
  const bytes = editedBytes(file, request.text);
  const payload = payloadOf(bytes);
  return fileOperation(context, {
    verb: ['Edit', 'Edited'],
    resolved,
    steps: [{ path, before, after: { ...before, sha256: payload.sha256 } }],
    snapshot,
    source: fileSource(payload, before.mode),
    check: request.check,
    guardSeconds: undefined,
    ...diffSections(context, { bytes: file.bytes, size: file.bytes.length }, { bytes, size: bytes.length }),
    effects: [{ kind: 'write_file', path, replaces: true, bytes: bytes.length }],
    done: { headers: { sha256: payload.sha256 }, text: 'Saved.' },
  });
}

export async function saveEdit(deps: OwnerDeps, request: OwnerParams<'saveEdit'>): Promise<FileReport> {
  const { serverId, path, sudo, text, check } = request;
  const job = await (request.sha256 === null
    ? deps.pipeline.runForOwner(serverId, 'remote_save', {
        remote_path: path,
        content: text,
        if_exists: 'error',
        check,
        sudo,
      })
    : deps.pipeline.actForOwner(serverId, {
        kind: 'action',
        overSftp: true,
        tool: 'remote_edit',
        summary: path,
        target: { id: serverId },
        sudo,
        plan: async (context) => planOf(await planSave({ ...deps, ...context }, request)),
      }));
  return reportOfJob(deps, request, job, `Saved ${path}.${check === undefined ? '' : ' The check passed.'}`);
}
