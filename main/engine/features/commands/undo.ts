/** Undoing a command runs the command that was given for that, and puts back what was kept. */
import { isLasting, pastLines } from '../../../contract/effects.ts';
import { hazard } from '../../../contract/hazards.ts';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import { section } from '../../core/pipeline/card.ts';
import { accountsOf } from '../../core/plans/judge.ts';
import { notInEffect, type UndoContext, type UndoKind } from '../../core/undo/undo-kind.ts';
import type { UndoRegistry } from '../../core/undo/undo-registry.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import { mayBeInEffect, type Change } from '../../platform/store/changes.ts';
import { addToKept } from './keeping/index.ts';
import { commandOperation, withForesight, type CommandDeps } from './operation.ts';
import { commandSections, predictCommand, type CommandRequest } from './prediction.ts';
import { restoreOperation } from './restore.ts';
import { compareSystem } from './system/index.ts';
import { commandUndo, type CommandUndo } from './undo-record.ts';

export interface CommandUndoDeps extends CommandDeps {
  undo: Pick<UndoRegistry, 'amend'>;
}

const hasLostSecret = ({ command, env }: CommandUndo) => holdsPlaceholder(JSON.stringify([command, env]));

function requestOf(
  { command, cwd, env, redo }: CommandUndo,
  { id, title, sudo, user }: Change,
): CommandRequest | undefined {
  const undo = redo === undefined || holdsPlaceholder(redo) ? undefined : redo;
  return command === undefined ? undefined : { command, cwd, env, sudo, user, undo, undoes: { id, title } };
}

/**
 * For a command whose end Gatehouse did not see. It writes only to Gatehouse's own folder, and leaves the watch
 * there, since the command may still be running.
 */
async function compareLate(
  { undo, masker }: CommandUndoDeps,
  { watch, foreseen = [], ...record }: CommandUndo,
  { id }: Change,
  { shells }: UndoContext,
) {
  if (watch === undefined) return record;
  const runner = record.asRoot ? shells.root : shells.own;
  const found = await compareSystem(runner, watch, foreseen).catch((error: unknown) => {
    const hasOtherWay = record.kept !== undefined || record.command !== undefined;
    if (hasOtherWay && error instanceof Refusal && error.code === 'not_found') return error;
    throw error;
  });
  if (found instanceof Refusal) return { ...record, notKept: [found.message] };
  const { files, change: system } = found;
  const left = files.length > 0 ? await addToKept(runner, watch, files) : [];
  const next = {
    ...record,
    kept: files.length > 0 ? watch : record.kept,
    system,
    notKept: [...left, ...found.notKept].map((sentence) => masker.mask(sentence)),
    comparedLate: files.length > 0 || system !== undefined,
  };
  undo.amend(id, {}, 'command', next);
  return next;
}

export const commandUndoKind = (deps: CommandUndoDeps): UndoKind<CommandUndo> => ({
  schema: commandUndo,
  plain: true,
  async invert(stored, change, context) {
    if (!mayBeInEffect(change)) throw notInEffect(change);
    if (hasLostSecret(stored)) {
      const fact = `The undo command of ${change.id} held a secret, so it was kept only until Gatehouse restarted.`;
      throw new Refusal('not_found', withAdvice(fact, 'Run it with remote_exec.'));
    }
    const record = await compareLate(deps, stored, change, context);
    const request = requestOf(record, change);
    const first =
      request && (await withForesight(deps, context, commandOperation(context.judge, deps.secrets, request)));
    if (!first || record.kept || record.system) return restoreOperation(deps, context, record, change, first);
    const serviceSteps = context.judge.serviceSteps(request.command, { ...request, undo: undefined });
    return { ...first, serviceSteps };
  },
  preview(record, change, judge) {
    const request = requestOf(record, change);
    const doubt = request
      ? `It is not known whether "${change.title}" is in effect. Its undo command may run for a second time, or remove what it never made.`
      : `Gatehouse did not see how "${change.title}" ended. Some of what this takes back may be somebody else's later work.`;
    const isInDoubt = change.state === 'unknown' || record.watch !== undefined || record.comparedLate;
    const doubts = isInDoubt ? [hazard('unknown_state', change.id, doubt)] : [];
    if (request) {
      const { command: _, hazards, ...prediction } = predictCommand(judge, deps.secrets, request);
      return {
        ...prediction,
        hazards: [...doubts, ...hazards],
        sections: commandSections({ ...request, undo: undefined }),
      };
    }
    const lasting = (record.effects ?? []).filter(isLasting);
    const did = pastLines(lasting).map((line) => `- ${line}`);
    const runAs = record.asRoot ? { sudo: true } : change;
    return {
      accounts: accountsOf(runAs),
      effects: [{ kind: 'unknown', hint: 'puts back what a command changed' }],
      hazards: [...doubts, ...(record.asRoot ? judge.sudo(runAs) : [])],
      sections: section(
        'What the command did',
        'list',
        did.length > 0
          ? ['Takes back a command that:', ...did].join('\n')
          : 'What the command did is not known.',
      ),
    };
  },
  withoutCommand: (record) =>
    (record.kept ?? record.system ?? record.watch)
      ? { ...record, command: undefined, env: undefined }
      : undefined,
  text: {
    hasLostSecret,
    mask(record, mask) {
      const { command, redo, env } = record;
      const maskVariable = ([name, value]: [string, string]) =>
        [name, mask(`${name}=${value}`).slice(name.length + 1)] as const;
      return {
        ...record,
        command: command && mask(command),
        redo: redo && mask(redo),
        env: env && Object.fromEntries(Object.entries(env).map(maskVariable)),
      };
    },
  },
});
