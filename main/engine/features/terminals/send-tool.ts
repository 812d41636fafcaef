import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Job } from '../../core/jobs/job.ts';
import { DEFAULT_WAIT_SECONDS } from '../../core/jobs/result.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import { requireWithin, type Action } from '../../core/pipeline/tool.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import { planOf } from '../../core/plans/plan.ts';
import { checkPattern } from '../../platform/output/index.ts';
import { NO_UNDO, requireTerminals, targetOf, type TerminalToolDeps } from './access.ts';
import { keyData } from './live/keys.ts';
import { Send } from './send.ts';

/** A send holds the terminal's lock from its plan to its end. */
const sends = new WeakMap<Job, Send>();

export const sendKind: OperationKind<'type_in_terminal'> = {
  describe: ({ params: { name, summary, sections, needsLease } }) => ({
    title: `Type in terminal ${name}${needsLease ? ': a full shell' : ''}`,
    sections,
    change: { done: `Typed in a terminal: ${summary}`, undo: 'none', undoText: NO_UNDO },
  }),
  apply(operation, { job }) {
    const send = sends.get(job);
    if (!send) throw new Error(`${job.id} does not hold the lock of its terminal`);
    return send.type(operation);
  },
};

export function terminalSend(deps: TerminalToolDeps, args: Arguments<'terminal_send'>): Action {
  requireWithin('text', args.text, limits.terminalInputBytes, 'Put it on the server with remote_save.');
  refusePlaceholder('text', args.text);
  for (const pattern of [args.until ?? []].flat()) checkPattern(pattern);
  for (const name of args.keys ?? []) keyData(name, false);
  if (args.text === undefined && !args.keys?.length && !args.enter && !args.size)
    throw new Refusal('invalid_arguments', 'Give text, keys, enter or size. To wait, use terminal_read.');
  const deadline = performance.now() + (args.wait_s ?? DEFAULT_WAIT_SECONDS) * 1000;
  return {
    kind: 'action',
    summary: args.terminal,
    target: targetOf(deps, args.terminal),
    alwaysChanges: true,
    plain: true,
    waitSeconds: args.wait_s,
    async plan(context) {
      requireTerminals(context);
      const send = new Send({ ...deps, ...context }, args, deadline);
      sends.set(context.job, send);
      return planOf(await send.plan());
    },
    async beforeAnswer(job) {
      const report = sends.get(job)?.report;
      await report?.progress();
      return { cursor: report?.cursor };
    },
  };
}
