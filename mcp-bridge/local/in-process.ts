import { homedir } from 'node:os';
import type { LocalFiles } from '../../main/contract/link.ts';
import { Transfers } from '../../main/local-files/transfers.ts';
import { Bounds } from './bounds.ts';

/** The bridge's transfers for the app's own use. What is always out of bounds stays so. */
export function localFilesIn(roots: string[], dataFolder: string): LocalFiles {
  const bounds = new Bounds({ folder: homedir(), roots, ownerFolders: [], ownFile: dataFolder });
  const { methods } = new Transfers(() => Promise.resolve(bounds));
  const promised = Object.entries(methods).map(([name, method]) => [
    name,
    async (params: unknown) => method(params),
  ]);
  return Object.fromEntries(promised) as LocalFiles;
}
