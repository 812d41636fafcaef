/** The page's copy of the engine's state, and the way to ask the engine for things. */
import { messageOf } from '../../main/contract/refusal.ts';
import type { AppState } from '../../main/contract/views.ts';
import type { OwnerPort } from '../../main/contract/window.ts';
import { cell } from './cell.ts';

/** Null until the engine has answered, and while it is down. */
export const appState = cell<AppState | null>(null);
export const engineProblem = cell<string | null>(null);
/** Whether an engine was lost since the owner last acknowledged it. */
export const engineRestarted = cell(false);

export const ask: OwnerPort['request'] = (method, params) => window.gatehouse.request(method, params);

/** Like `ask`, but `appState` shows the effect by the time that this resolves. */
export const change: OwnerPort['request'] = async (method, params) => {
  const answer = await ask(method, params);
  await refresh();
  return answer;
};

async function refresh(): Promise<void> {
  appState.set(await ask('state', {}));
}

export function followEngine(): void {
  window.gatehouse.subscribe((event) => {
    if (event.event === 'state') appState.set(event.state);
  });
  window.gatehouse.watchEngine((status) => {
    if (status.state === 'down') {
      if (appState.get()) engineRestarted.set(true);
      engineProblem.set(status.message);
      appState.set(null);
    } else if (status.state === 'ready') {
      engineProblem.set(null);
      refresh().catch((error: unknown) => {
        engineProblem.set(messageOf(error));
      });
    }
  });
}
