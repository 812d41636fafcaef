/** A scratch tree in which a command is run between `keep` and `compare`, with a forecast that a trial run gave. */
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { OnConflict } from '../../main/contract/undo.ts';
import type { PathChange } from '../../main/engine/features/commands/forecast.ts';
import * as keeping from '../../main/engine/features/commands/keeping/index.ts';
import { quote } from '../../main/engine/platform/shell/quote.ts';
import type { ScriptRunner } from '../../main/engine/platform/shell/script-runner.ts';
import { localRunner, type LocalShell } from './local-runner.ts';
import { scratchFolder } from './scratch.ts';
import { DEFAULT_USERLAND } from './userlands.ts';

export const BUDGET = 1e9;
export const PLAIN_ID = 61_001;

function statsBelow(folder: string): [string, fs.BigIntStats][] {
  return fs.readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = fs.lstatSync(path, { bigint: true });
    return [[path, stats], ...(stats.isDirectory() ? statsBelow(path) : [])];
  });
}

const typeOf = (stats: fs.BigIntStats): PathChange['type'] =>
  stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other';

function read(root: string) {
  const all = statsBelow(root);
  return new Map(
    all.map(([path, stats]) => {
      const type = typeOf(stats);
      const content =
        type === 'file' ? fs.readFileSync(path, 'latin1') : type === 'link' ? fs.readlinkSync(path) : '';
      const access = `${stats.mode.toString(8)} ${stats.uid}:${stats.gid}`;
      const time = type === 'folder' ? 0 : Number(stats.mtimeMs / 1000n);
      const names = all.filter(([, other]) => other.ino === stats.ino).map(([name]) => name);
      return [path, { type, content, access, time, names, id: `${stats.ino} ${stats.birthtimeNs}` }];
    }),
  );
}

function changesBetween(before: ReturnType<typeof read>, after: ReturnType<typeof read>): PathChange[] {
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((path): PathChange[] => {
    const [old, now] = [before.get(path), after.get(path)];
    const origin = [...before].find(
      ([other, { id, type, content }]) =>
        id === now?.id &&
        content === now.content &&
        (after.get(other)?.content !== content || after.get(other)?.type !== type),
    );
    const type = (old ?? now)!.type;
    const change = { path, type, bytes: old?.type === 'file' ? old.content.length : 0 };
    const moved = origin && old?.id !== now?.id && { movedFrom: origin[0] };
    if (!old) return [{ ...change, action: 'create', ...moved }];
    if (!now) return [{ ...change, action: 'delete' }];
    if (old.type !== now.type || old.content !== now.content)
      return [{ ...change, action: 'edit', ...moved }];
    if (old.access === now.access)
      return old.time === now.time ? [] : [{ ...change, action: 'attributes', attribute: 'date' }];
    const [mode, owner] = old.access.split(' ').map((part, at) => part !== now.access.split(' ')[at]);
    return [{ ...change, action: 'attributes', attribute: mode && owner ? 'both' : mode ? 'mode' : 'owner' }];
  });
}

export function keptWorld(shell: LocalShell, setUp: string, uid?: number, userland = DEFAULT_USERLAND) {
  const base = scratchFolder();
  const [home, root] = [join(base, 'home'), join(base, 'tree')];
  fs.mkdirSync(home);
  if (uid !== undefined) for (const folder of [base, home]) fs.chownSync(folder, uid, uid);
  const runner = localRunner(shell, { home, userland, ...(uid !== undefined && { uid }) });
  function sh(script: string, cwd = root): string {
    const { code, stdout, stderr } = runner.execute(`set -e; umask 022; ${script}`, { cwd });
    expect(code, stderr).toBe(0);
    return stdout;
  }
  function build() {
    fs.rmSync(root, { recursive: true, force: true });
    sh(`mkdir tree; cd tree; ${setUp}\nfind . -exec touch -h -d @1600000000 {} +`, base);
  }
  build();
  const world = {
    runner,
    home,
    root,
    sh,
    at: (path: string) => join(root, path),
    setFolder: (name: string) => join(home, '.gatehouse/kept', name),
    tree: () => [...read(root)].map(([path, state]) => ({ path, ...state, id: undefined })),
    forecast(command: string): keeping.ToKeep {
      const before = read(root);
      sh(command);
      const changes = changesBetween(before, read(root));
      build();
      return { changes, alsoKeep: [], onlyUnlinks: /^rm [^;&]*$/.test(command) };
    },
    async run(command: string, what: keeping.ToKeep = world.forecast(command)) {
      const name = keeping.newKeptName();
      await keeping.keep(runner, name, what, BUDGET);
      sh(command);
      return { name, what, ...(await keeping.compare(runner, name, what)) };
    },
    /** As the app does it: the undo is kept and compared like any command. */
    async undo(name: string, onConflict: OnConflict = 'stop') {
      const plan = await keeping.planRestore(runner, name, onConflict);
      const own = keeping.newKeptName();
      await keeping.keep(runner, own, plan, BUDGET);
      await keeping.restore(runner, plan);
      return { plan, name: own, ...(await keeping.compare(runner, own, plan)) };
    },
  };
  return world;
}
export type KeptWorld = ReturnType<typeof keptWorld>;

const WRITERS = ['cat', 'chmod', 'chown', 'cp', 'ln', 'mkdir', 'mv', 'rm', 'rmdir', 'tar', 'touch'];

/**
 * Gives runners that do something just before each program that can write. `$name` is that program, `$call` counts
 * them from 1, and `$group` is a process group that holds only the script.
 */
export function interrupting({ runner, home }: KeptWorld) {
  const folder = join(home, 'programs');
  fs.mkdirSync(folder);
  const standIn = `#!/bin/dash
PATH=\${PATH#*:} name=\${0##*/}
read -r call <"$calls"; call=$((call + 1)); echo $call >"$calls"
eval "$interruption"
exec "$name" "$@"`;
  for (const name of WRITERS) fs.writeFileSync(join(folder, name), standIn, { mode: 0o755 });
  const [calls, script] = [join(home, 'calls'), join(home, 'script')];
  return (interruption: string): ScriptRunner => {
    runner.execute(`echo 0 >${calls}`);
    const variables = `PATH=${folder}:$PATH calls=${calls} group=$$ interruption=${quote(interruption)}`;
    return {
      ...runner,
      run(text) {
        fs.writeFileSync(script, `export ${variables}\n${text}`);
        return runner.run(`setsid "$0" ${script}`);
      },
    };
  };
}
