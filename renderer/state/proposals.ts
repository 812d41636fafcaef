import { change, useEngine } from './engine.ts';

/** Tells the assistant that the owner has done what it suggested, if it still waits to hear. */
export async function acceptProposal(job: string): Promise<void> {
  if (useEngine.getState().state?.proposals.some((proposal) => proposal.job === job))
    await change('answerProposal', { job, accepted: true, note: '' });
}
