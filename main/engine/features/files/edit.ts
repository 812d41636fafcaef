import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { diffOf } from './server/diff.ts';
import { usable } from './server/folder-steps.ts';
import { locate, requireEntry } from './server/locate.ts';
import { replaceText } from './server/replace.ts';
import { fileSource } from './server/sources.ts';
import { payloadOf } from './server/staging.ts';
import { sha256 } from './server/snapshot.ts';
import { decodeFile, encodeFile } from './server/text.ts';
import { maskOf, recordedDiff } from './diffs.ts';
import { planFileChange, planNothing } from './operation.ts';
import { requireUnchanged } from './read-hashes.ts';
import { requireWithin, section, tool, type PlannedCall } from '../../core/pipeline/tool.ts';

const ANSWER_CHARACTERS = 4000;
const DROPPED = 'A masked secret is no longer in the file. If that was not meant, use remote_undo.';
const TRANSFER = 'Use remote_load and remote_save.';

export function editCall(args: Arguments<'remote_edit'>, checkEnv?: Record<string, string>): PlannedCall {
  requireWithin('old_text', args.old_text, limits.editBytes, TRANSFER);
  requireWithin('new_text', args.new_text, limits.editBytes, TRANSFER);
  requireWithin('check', args.check, limits.scriptBytes, 'Put it in a file.');
  if (args.old_text === args.new_text)
    throw new Refusal('invalid_arguments', 'old_text and new_text are the same.');
  return {
    summary: args.path,
    reason: args.reason,
    target: { name: args.server },
    sudo: args.sudo ?? false,
    alwaysChanges: true,
    async prepare(planning) {
      const { remote, server } = planning;
      const place = await locate(remote, args.path, { bytes: limits.editBytes, survey: true });
      const { path, head } = place;
      requireEntry(place, remote);
      const before = usable(place.snapshot.stateOf(path), remote);
      if (before.kind !== 'file' || !head) throw new Refusal('invalid_arguments', `${path} is a folder.`);
      if (!place.whole)
        throw new Refusal('limit_exceeded', `${path} is over ${limits.editBytes} bytes. ${TRANSFER}`);
      if (sha256(head) !== before.sha256)
        throw new Refusal('conflict', `${path} is being written to. Try again.`);
      const file = decodeFile(head, server.encoding);
      if (!file) throw new Refusal('invalid_arguments', `${path} is a binary file. ${TRANSFER}`);
      requireUnchanged(planning, path, before, {});
      planning.masker.learn(server.id, file.text);

      const wanted = { oldText: args.old_text, newText: args.new_text, all: args.replace_all ?? false };
      let edited: ReturnType<typeof replaceText>;
      try {
        edited = replaceText(file.text, wanted, (text) => maskOf(planning, text));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // Whether a text is in a secret file tells of its content, so the owner is asked before that is said.
        const telling = planNothing(planning, [place.asked, path], {}, error.message);
        if (!telling.mustAsk) throw error;
        return { ...telling, run: () => Promise.reject(error) };
      }
      const payload = payloadOf(encodeFile({ ...file, text: edited.text }));
      const maskedDiff = diffOf(edited.maskedBefore, edited.maskedAfter);
      const cut =
        maskedDiff.length > ANSWER_CHARACTERS ? '\n[The rest of the diff is left out. Use remote_read.]' : '';
      const plan = planFileChange(planning, {
        verb: ['Edit', 'Edited'],
        reason: args.reason,
        place,
        steps: [{ path, before, after: { ...before, sha256: payload.sha256 } }],
        snapshot: place.snapshot,
        source: fileSource(payload, before.mode),
        check: args.check,
        checkEnv,
        guardSeconds: args.guard_s,
        sections: section('Changes', 'diff', diffOf(file.text, edited.text)),
        recorded: recordedDiff(maskedDiff),
        effects: [
          `changes ${path} in ${edited.count === 1 ? 'one place' : `${edited.count} places`}`,
          ...(edited.dropsSecret ? ['removes or replaces a secret'] : []),
        ],
        warnings: edited.exposes
          ? ['This puts a secret where it is no longer masked, so the assistant could read it.']
          : [],
        done: {
          headers: {
            replaced: edited.count,
            sha256: payload.sha256,
            note: edited.dropsSecret ? DROPPED : undefined,
          },
          text: maskedDiff.slice(0, ANSWER_CHARACTERS) + cut,
        },
      });
      const { old_text, new_text, replace_all, check, guard_s, sudo } = args;
      return { ...plan, step: { path: args.path, old_text, new_text, replace_all, check, guard_s, sudo } };
    },
  };
}

export const remoteEdit = tool(tools.remote_edit, (args) => editCall(args));
