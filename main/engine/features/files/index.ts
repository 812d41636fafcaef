/** Reading, downloading, saving and editing files. */
import type { Feature } from '../../core/feature.ts';
import type { Remote } from '../../platform/hosts/host.ts';
import { editAction } from './edit.ts';
import { loadKind } from './load-operation.ts';
import { loadAction } from './load.ts';
import { changeKind, compareKind } from './operation.ts';
import type { OwnerDeps } from './owner/access.ts';
import { readAction, readKind } from './read.ts';
import { fileStepKind } from './recipe-step.ts';
import { fileRequests } from './requests.ts';
import { saveAction } from './save.ts';
import { locate } from './server/locate.ts';
import { rearrangeKind, rearrangeUndoKind } from './sftp/rearrange.ts';
import { filesUndoKind } from './undo.ts';
import { uploadStepKind } from './upload-step.ts';

export { FIND_MOUNTED } from './server/mounts.ts';
export { batches, inGroups } from './server/shell-functions.ts';
export { diffOf } from './text/diff.ts';

export function filesFeature(deps: OwnerDeps) {
  return {
    tools: {
      remote_read: readAction,
      remote_load: (args) => loadAction(deps, args),
      remote_save: (args) => saveAction(deps, args),
      remote_edit: (args) => editAction(deps, args),
    },
    requests: fileRequests(deps),
    operations: {
      read_file: readKind(deps),
      load_files: loadKind(deps),
      change_files: changeKind(deps),
      compare_files: compareKind,
      rearrange_files: rearrangeKind,
    },
    undoKinds: { files: filesUndoKind(deps), rearranged_files: rearrangeUndoKind },
    api: {
      recipeStep: fileStepKind(deps),
      uploadStep: uploadStepKind(deps),
      probe: (remote: Remote) => locate(remote, '/', { bytes: 0 }),
      resolve: (remote: Remote, path: string) => locate(remote, path, { bytes: 0 }),
    },
  } satisfies Feature;
}
