import type { ProposalView } from '../../../contract/fleet.ts';
import type { Job } from '../jobs/job.ts';
import type { Caller, Proposal, ProposingCall } from './tool.ts';
import type { Approvals } from './approvals.ts';
import { resultOfError } from './runner.ts';

export type Proposals = Approvals<ProposalView>;

/** Never rejects. Without `carryOut`, the proposal does nothing by itself: the owner acts in the window, and then answers it. */
export async function awaitProposal(
  proposals: Proposals,
  job: Job,
  caller: Caller,
  proposal: Proposal,
  carryOut: ProposingCall['carryOut'],
): Promise<void> {
  try {
    job.commit({ status: 'awaiting_owner' });
    await proposals.ask(
      { ...proposal, job: job.id, client: caller.name },
      AbortSignal.any([job.signal, caller.gone]),
    );
    job.update({ approvedBy: 'owner' });
    const text =
      carryOut?.() ??
      'The owner has accepted it, perhaps with changes. No switch was turned on: see remote_status.';
    job.finish({ status: 'done', text });
  } catch (error) {
    job.finish(resultOfError(error, job));
  }
}
