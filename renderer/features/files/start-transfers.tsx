/** Uploads and downloads. Each file or folder is a call of its own, and they run one after another. */
import type { FileReport, Place } from '../../../main/contract/file-manager.ts';
import { counted, plural } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { Button } from '../../ui/button.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';
import { Lines } from '../waiting/plan-summary.tsx';
import { Panel } from './panel.tsx';
import { childOf, localNameOf, nameOf } from './remote-path.ts';
import { perform, type Doing } from './work.ts';

export const subjectOf = (names: string[]) =>
  names.length === 1 ? names.join() : counted(names.length, 'item');

/**
 * The first failure ends it, since a lost connection or a missing permission would fail the rest too. What is done
 * leaves `waiting`, so a retry as root goes on from there.
 */
async function inTurn(
  waiting: string[],
  summary: (count: string) => string,
  send: (item: string) => Promise<FileReport>,
): Promise<FileReport | null> {
  const reports: FileReport[] = [];
  for (const item of [...waiting]) {
    const report = await send(item);
    reports.push(report);
    if (!report.ok) break;
    waiting.shift();
  }
  const last = reports.at(-1);
  if (!last || (reports.length === 1 && waiting.length <= 1)) return last ?? null;
  const done = reports.filter(({ ok }) => ok).length;
  const told = reports.filter(({ ok, partly }) => !ok || partly).map(({ message }) => message);
  const lines = [
    ...(done > 0 ? [summary(counted(done, 'item'))] : []),
    ...told,
    ...(waiting.length > 1 ? [`${counted(waiting.length - 1, 'more item')} had not been started.`] : []),
  ];
  return { ...last, change: undefined, partly: told.length > 0, message: lines.join('\n') };
}

function askToReplace({ askOwner }: Doing, taken: { name: string; isFolder: boolean }[], hasOthers: boolean) {
  const names = taken.map(({ name }) => name);
  const merges = taken.some(({ isFolder }) => isFolder);
  return askOwner<'replace' | 'skip' | null>((answer) => (
    <Panel
      title={`${subjectOf(names)} already ${plural(names.length, 'exists', 'exist')} here`}
      onCancel={() => answer(null)}
      buttons={
        <>
          {hasOthers && <Button onPress={() => answer('skip')}>Upload only the others</Button>}
          <ClickGuardButton variant="danger" onPress={() => answer('replace')}>
            Replace
          </ClickGuardButton>
        </>
      }
    >
      {names.length > 1 && <Lines lines={names.map((name) => `“${name}”`)} most={4} />}
      <p>
        {merges && 'In a folder, files of the same name are replaced, and the others stay. '}
        Gatehouse keeps what it replaces, so you can undo this.
      </p>
    </Panel>
  ));
}

export function upload(folder: Place, localPaths: string[]): void {
  if (localPaths.length === 0) return;
  const waiting = [...localPaths];
  void perform(folder, `Upload ${subjectOf(localPaths.map(localNameOf))}`, async (doing) => {
    const { place } = doing;
    if (waiting.includes(''))
      return { ok: false, message: 'That is not a file on this computer. Save it first.' };
    const taken = await ask('findTaken', { ...place, names: waiting.map(localNameOf) });
    const isTaken = (path: string) => taken.some(({ name }) => name === localNameOf(path));
    const choice =
      taken.length > 0 ? await askToReplace(doing, taken, taken.length < waiting.length) : 'skip';
    if (choice === null) return null;
    if (choice === 'skip') waiting.splice(0, Infinity, ...waiting.filter((path) => !isTaken(path)));
    return inTurn(
      waiting,
      (count) => `Uploaded ${count}. Each has its own Undo under Changes.`,
      (localPath) => {
        const path = childOf(place.path, localNameOf(localPath));
        return ask('upload', { ...place, path, localPath, replace: isTaken(localPath) });
      },
    );
  });
}

/** One file gets the system's Save dialog. Anything else goes into a folder that the owner picks. */
export function download(from: Place, paths: string[], isOneFile: boolean): void {
  const waiting = [...paths];
  const subject = subjectOf(paths.map((path) => nameOf(path) || '/'));
  let picked: string | null = null;
  void perform(from, `Download ${subject}`, async ({ place }) => {
    const localPath = (picked ??= await ask(
      'pickPath',
      isOneFile ? { kind: 'save', suggestedName: subject } : { kind: 'folder' },
    ));
    if (localPath === null) return null;
    return inTurn(
      waiting,
      (count) => `Saved ${count} in ${localPath}. A name that was taken got a number.`,
      (path) => ask('download', { ...place, path, localPath, into: !isOneFile }),
    );
  });
}
