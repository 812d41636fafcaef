import type { OwnerPort } from '../main/contract/window.ts';

declare global {
  /** `ready` is reported once for each engine process that the page is connected to. */
  type EngineStatus = { state: 'starting' | 'ready' } | { state: 'down'; message: string };

  interface Window {
    gatehouse: OwnerPort & {
      /** Calls back with the present status and with each later one. */
      watchEngine(listener: (status: EngineStatus) => void): void;
    };
  }
}
