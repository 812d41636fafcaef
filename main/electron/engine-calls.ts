/** What main and the engine's process ask of each other. */
import { NotificationType, RequestType, RequestType0, type MessageConnection } from 'vscode-jsonrpc/node';
import type { Desktop, EngineOptions } from '../contract/desktop.ts';
import type { Report } from '../contract/window.ts';
import { withOriginalMessage } from './port-rpc.ts';
import type { Summary } from './summary.ts';

export type EngineSetup = Omit<EngineOptions, 'desktop' | 'localFilesIn'>;

export const engineCalls = {
  start: new RequestType<EngineSetup, void, void>('start'),
  setWindowOpen: new RequestType<{ open: boolean }, void, void>('setWindowOpen'),
  switchOff: new RequestType<{ cause: string | null }, void, void>('switchOff'),
  stopEverything: new RequestType0<Report, void>('stopEverything'),
  summary: new NotificationType<Summary>('summary'),
  close: new RequestType0<void, void>('close'),
};

type DesktopCalls = {
  [Name in keyof Desktop]: { args: Parameters<Desktop[Name]>; answer: Awaited<ReturnType<Desktop[Name]>> };
};
type Handlers = {
  [Name in keyof Desktop]: (...args: DesktopCalls[Name]['args']) => Promise<DesktopCalls[Name]['answer']>;
};

export function serveDesktop(connection: MessageConnection, desktop: Handlers): void {
  connection.onRequest(
    'desktop',
    <Name extends keyof Desktop>({ name, args }: { name: Name; args: DesktopCalls[Name]['args'] }) =>
      withOriginalMessage(() => desktop[name](...args)),
  );
}

export function remoteDesktop(connection: MessageConnection): Desktop {
  const call =
    <Name extends keyof Desktop>(name: Name) =>
    (...args: DesktopCalls[Name]['args']) =>
      connection.sendRequest<DesktopCalls[Name]['answer']>('desktop', { name, args });
  return {
    loadSettings: call('loadSettings'),
    saveSettings: call('saveSettings'),
    keepSettingsAs: call('keepSettingsAs'),
    getSecret: call('getSecret'),
    setSecret: call('setSecret'),
    deleteSecret: call('deleteSecret'),
    pickPath: call('pickPath'),
    pickPaths: call('pickPaths'),
    notify: call('notify'),
  };
}
