import { useRequest } from '../../state/queries.ts';

/** A call with its output, read again at each event about it. */
export const useCall = (job: string) =>
  useRequest('readCall', { job }, (event) => event.event === 'call' && event.call.job === job);
