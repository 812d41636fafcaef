import { useCallback } from 'react';
import { ask } from '../../state/engine.ts';
import { useAnswer } from '../../state/use-answer.ts';

/** A call with its output, read again at each piece of news about it. */
export const useCall = (job: string) =>
  useAnswer(
    useCallback(() => ask('readCall', { job }), [job]),
    (news) => news.event === 'call' && news.call.job === job,
  );
