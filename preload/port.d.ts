import type { OwnerPort } from '../main/contract/window.ts';

declare global {
  /** `ready` is reported once for each engine process that the page is connected to. */
  type EngineStatus = { state: 'starting' | 'ready' } | { state: 'down'; message: string };

  interface Window {
    gatehouse: OwnerPort & {
      /** Calls back with the present status and with each later one. */
      watchEngine(listener: (status: EngineStatus) => void): void;
      /** Calls back with each route that the owner chooses in the app's menu. */
      watchMenu(listener: (route: unknown) => void): void;
      /** While true, quitting asks first. */
      setUnsaved(unsaved: boolean): void;
      /** A sentence for each unsaved form. While there is one, closing the window asks first too. */
      setUnsavedForms(facts: string[]): void;
      openLogFolder(): Promise<void>;
      /** Where a dropped file or folder lies on this computer. Empty for one that is on no disk. */
      pathOf(file: File): string;
      /** Opens it in the system's browser. False when it is not a plain http or https address. */
      openLink(link: string): Promise<boolean>;
      /** The page's appearance settings. Main stores it without reading it. */
      loadPreferences(): Promise<unknown>;
      savePreferences(preferences: Record<string, string | number | boolean>): Promise<void>;
    };
  }
}
