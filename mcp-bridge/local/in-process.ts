import { homedir } from 'node:os';
import type { LocalFiles } from '../../main/contract/link.ts';
import { Transfers } from '../../main/local-files/transfers.ts';
import { Bounds } from './bounds.ts';

/** The bridge's transfers for the app's own use. What is always out of bounds stays so. */
export function localFilesIn(roots: string[], dataFolder: string): LocalFiles {
  const bounds = new Bounds({ folder: homedir(), roots, ownerFolders: [], ownFile: dataFolder });
  return new Transfers(() => Promise.resolve(bounds)).inProcess();
}
