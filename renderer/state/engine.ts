/** The page's copy of the engine's state, and its requests to the engine. */
import { useEffect, useEffectEvent } from 'react';
import { create } from 'zustand';
import { messageOf } from '../../main/contract/refusal.ts';
import type { AppState } from '../../main/contract/views.ts';
import type { OwnerEvent, OwnerPort } from '../../main/contract/window.ts';

interface EngineState {
  /** Null until the engine has answered, and while it is down. */
  state: AppState | null;
  problem: string | null;
  /** Whether an engine was lost since the owner last acknowledged it. */
  restarted: boolean;
}

export const useEngine = create<EngineState>(() => ({ state: null, problem: null, restarted: false }));

export const ask: OwnerPort['request'] = (method, params) => window.gatehouse.request(method, params);

/** Like `ask`, but `useEngine` shows the effect by the time that this resolves. */
export const change: OwnerPort['request'] = async (method, params) => {
  const answer = await ask(method, params);
  await refresh();
  return answer;
};

async function refresh(): Promise<void> {
  useEngine.setState({ state: await ask('state', {}) });
}

export function useEngineEvent(listener: (event: OwnerEvent) => void): void {
  const onEvent = useEffectEvent(listener);
  useEffect(() => window.gatehouse.subscribe((event) => onEvent(event)), []);
}

export function watchEngine(): void {
  window.gatehouse.subscribe((event) => {
    if (event.event === 'state') useEngine.setState({ state: event.state });
  });
  window.gatehouse.watchEngine((status) => {
    if (status.state === 'down') {
      useEngine.setState(({ state, restarted }) => ({
        state: null,
        problem: status.message,
        restarted: restarted || state !== null,
      }));
    } else if (status.state === 'ready') {
      useEngine.setState({ problem: null });
      refresh().catch((error: unknown) => {
        useEngine.setState({ problem: messageOf(error) });
      });
    }
  });
}
