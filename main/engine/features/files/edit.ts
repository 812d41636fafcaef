import { remark } from '../../../contract/effects.ts';
import { hazard } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { section } from '../../core/pipeline/card.ts';
import { requireWithin, type Action } from '../../core/pipeline/tool.ts';
import { planOf, type Operation } from '../../core/plans/plan.ts';
import type { FileContext, FileDeps } from './context.ts';
import { maskOf, recordedDiff } from './diffs.ts';
import { fileOperation, nothingToDo } from './operation.ts';
import { requireUnchanged } from './read-hashes.ts';
import { requireUsable } from './server/folder-steps.ts';
import { locate, requireEntry } from './server/locate.ts';
import { sha256 } from './server/snapshot.ts';
import { diffOf } from './text/diff.ts';
import { decodeFile, encodeFile } from './text/encoding.ts';
import { replaceText } from './text/replace.ts';
import { fileSource } from './transfer/sources.ts';
import { payloadOf } from './transfer/staging.ts';

const ANSWER_CHARACTERS = 4000;
const DROPPED = 'A masked secret is no longer in the file. If that was not meant, use remote_undo.';
const TRANSFER = 'Use remote_load and remote_save.';

type Request = Arguments<'remote_edit'> & { checkEnv?: Record<string, string> };

async function planEdit(context: FileContext, args: Request): Promise<Operation> {
  const { remote, server } = context;
  const resolved = await locate(remote, args.path, { bytes: limits.editBytes, snapshot: true });
  const { path, head } = resolved;
  requireEntry(resolved, remote);
  const before = requireUsable(resolved.snapshot.stateOf(path), remote);
  if (before.kind !== 'file' || !head) throw new Refusal('invalid_arguments', `${path} is a folder.`);
  if (!resolved.whole)
    throw new Refusal('limit_exceeded', withAdvice(`${path} is over ${limits.editBytes} bytes.`, TRANSFER));
  if (sha256(head) !== before.sha256)
    throw new Refusal('conflict', `${path} is being written to. Try again.`);
  const file = decodeFile(head, server.encoding);
  if (!file) throw new Refusal('invalid_arguments', withAdvice(`${path} is a binary file.`, TRANSFER));
  requireUnchanged(context, path, before, {});
  context.masker.learn(server.id, file.text);

  const wanted = { oldText: args.old_text, newText: args.new_text, all: args.replace_all ?? false };
  let edited: ReturnType<typeof replaceText>;
  try {
    edited = replaceText(file.text, wanted, (text) => maskOf(context, text));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Whether a text is in a secret file tells of its content, so the owner is asked before that is said.
    const telling = nothingToDo(context, [resolved.asked, path], error);
    if (telling.hazards.length === 0) throw error;
    return telling;
  }
  const payload = payloadOf(encodeFile({ ...file, text: edited.text }));
  const maskedDiff = diffOf(edited.maskedBefore, edited.maskedAfter);
  const cut =
    maskedDiff.length > ANSWER_CHARACTERS ? '\n[The rest of the diff is left out. Use remote_read.]' : '';
  const operation = await fileOperation(context, {
    verb: ['Edit', 'Edited'],
    resolved,
    steps: [{ path, before, after: { ...before, sha256: payload.sha256 } }],
    snapshot: resolved.snapshot,
    source: fileSource(payload, before.mode),
    check: args.check,
    checkEnv: args.checkEnv,
    guardSeconds: args.guard_s,
    sections: section('Changes', 'diff', diffOf(file.text, edited.text)),
    recorded: recordedDiff(maskedDiff),
    effects: [
      { kind: 'edit_file', path, places: edited.count },
      ...(edited.dropsSecret ? [remark('removes or replaces a secret')] : []),
    ],
    cautions: edited.dropsSecret ? ['It removes or replaces a secret.'] : [],
    hazards: edited.exposes
      ? [
          hazard(
            'unmasks_secret',
            path,
            'This puts a secret where it is no longer masked, so the assistant could read it.',
          ),
        ]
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
  return {
    ...operation,
    recipeStep: { path: args.path, old_text, new_text, replace_all, check, guard_s, sudo },
  };
}

export function editAction(deps: FileDeps, args: Request): Action {
  requireWithin('old_text', args.old_text, limits.editBytes, TRANSFER);
  requireWithin('new_text', args.new_text, limits.editBytes, TRANSFER);
  requireWithin('check', args.check, limits.scriptBytes, 'Put it in a file.');
  if (args.old_text === args.new_text)
    throw new Refusal('invalid_arguments', 'old_text and new_text are the same.');
  return {
    kind: 'action',
    overSftp: true,
    summary: args.path,
    reason: args.reason,
    target: { name: args.server },
    sudo: args.sudo,
    alwaysChanges: true,
    plan: async (context) => planOf(await planEdit({ ...deps, ...context }, args)),
  };
}
