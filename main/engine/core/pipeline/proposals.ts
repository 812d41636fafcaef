import type { ToolResult } from '../../../contract/result.ts';
import type { ProposalView } from '../../../contract/servers.ts';
import { Approvals } from './approvals.ts';
import type { QueryContext } from './tool.ts';

export type Proposal = Omit<ProposalView, 'job' | 'client' | 'expiresAt'>;

/** The assistant's suggestions, which wait in the window like approvals. */
export class Proposals extends Approvals<ProposalView> {
  /** `accepted` runs on the owner's yes, and says what came of it. */
  propose(
    { job, caller, continueAsJob }: QueryContext,
    proposal: Proposal,
    accepted: () => string,
  ): Promise<ToolResult> {
    return continueAsJob(async () => {
      job.commit({ status: 'awaiting_owner' });
      await this.ask(
        { ...proposal, job: job.id, client: caller.name },
        AbortSignal.any([job.signal, caller.gone]),
      );
      job.update({ approvedBy: 'owner' });
      return { status: 'done', text: accepted() };
    });
  }
}
