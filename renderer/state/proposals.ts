import { appState, change } from './engine.ts';

/** Tells the assistant that the owner has done what it suggested, if it still waits to hear. */
export async function acceptProposal(job: string): Promise<void> {
  if (appState.get()?.proposals.some((proposal) => proposal.job === job))
    await change('answerProposal', { job, accepted: true, note: '' });
}
