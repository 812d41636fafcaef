import { contextBridge, ipcRenderer, webUtils } from 'electron';
import {
  BrowserMessageReader,
  BrowserMessageWriter,
  createMessageConnection,
  ErrorCodes,
  ResponseError,
  type MessageConnection,
} from 'vscode-jsonrpc/browser';
import type { OwnerAnswer, OwnerEvent, OwnerMethod, OwnerParams } from '../main/contract/window.ts';

const eventListeners = new Set<(event: OwnerEvent) => void>();
const statusListeners = new Set<(status: EngineStatus) => void>();
let status: EngineStatus = { state: 'starting' };
let engine: MessageConnection | null = null;

function connect(port: MessagePort): MessageConnection {
  const connection = createMessageConnection(new BrowserMessageReader(port), new BrowserMessageWriter(port));
  connection.onNotification('event', (event: OwnerEvent) => {
    for (const listener of eventListeners) listener(event);
  });
  connection.onDispose(() => {
    port.close();
  });
  connection.listen();
  return connection;
}

// Main sends a port with each `ready`. From then on the page talks to the engine directly.
ipcRenderer.on('engine', ({ ports: [port] }, next: EngineStatus) => {
  engine?.dispose();
  engine = port ? connect(port) : null;
  status = next;
  for (const listener of statusListeners) listener(status);
});

const gatehouse: Window['gatehouse'] = {
  async request<Method extends OwnerMethod>(method: Method, params: OwnerParams<Method>) {
    if (!engine) throw new Error("Gatehouse's engine is not running, so nothing was done.");
    try {
      return await engine.sendRequest<OwnerAnswer<Method>>(method, params);
    } catch (error) {
      if (error instanceof ResponseError && error.code === ErrorCodes.PendingResponseRejected) {
        throw new Error("Gatehouse's engine stopped before it answered. Check whether this took effect.", {
          cause: error,
        });
      }
      throw error;
    }
  },
  subscribe(listener) {
    eventListeners.add(listener);
    return () => {
      eventListeners.delete(listener);
    };
  },
  watchMenu(listener) {
    ipcRenderer.on('go', (_event, wanted: unknown) => listener(wanted));
  },
  setUnsaved: (unsaved) => ipcRenderer.send('unsaved', unsaved),
  setUnsavedForms: (facts) => ipcRenderer.send('unsavedForms', facts),
  openLogFolder: () => ipcRenderer.invoke('openLogFolder'),
  watchEngine(listener) {
    statusListeners.add(listener);
    listener(status);
  },
  pathOf: (file) => webUtils.getPathForFile(file),
  openLink: (link) => ipcRenderer.invoke('openLink', link),
  loadPreferences: () => ipcRenderer.invoke('loadPreferences'),
  savePreferences: (preferences) => ipcRenderer.invoke('savePreferences', preferences),
};

contextBridge.exposeInMainWorld('gatehouse', gatehouse);
