import type { Handlers } from '../../core/window/handlers.ts';
import { onServer, type OwnerDeps } from './owner/access.ts';
import { previewAction, runAction } from './owner/actions.ts';
import { findTaken, openPath } from './owner/browse.ts';
import { reviewEdit, saveEdit } from './owner/editing.ts';
import { logReader } from './owner/log.ts';
import { download, upload } from './owner/transfers.ts';

export const fileRequests = (deps: OwnerDeps) =>
  ({
    pickPath: (request) => deps.desktop.pickPath(request),
    pickPaths: (request) => deps.desktop.pickPaths(request),
    openPath: (place) => openPath(deps, place),
    findTaken: (params) => onServer(deps, params, (remote) => findTaken(remote, params.path, params.names)),
    upload: (params) => upload(deps, params),
    download: (params) => download(deps, params),
    previewFileAction: (params) => previewAction(deps, params),
    runFileAction: (params) => runAction(deps, params),
    reviewEdit: (params) => reviewEdit(deps, params),
    saveEdit: (params) => saveEdit(deps, params),
    readLog: logReader(deps),
  }) satisfies Partial<Handlers>;
