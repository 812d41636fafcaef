import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../main/contract/limits.ts';

const withUnit = (value: number, unit = '') => `${value.toLocaleString('en')} ${unit}`.trim();
const size = (bytes: number) =>
  bytes < 2 ** 20 ? withUnit(bytes / 1024, 'KiB') : withUnit(bytes / 2 ** 20, 'MiB');

/** For each limit, the first cell of its row, and its unit. */
const ROWS: Record<keyof typeof limits, [label: string, unit?: string]> = {
  callsPerMinute: ['Calls from one client', 'a minute'],
  runningJobs: ['Open jobs of all assistants'],
  serversInCall: ['Servers in one call'],
  serversAtOnce: ['Servers on which one call runs at a time'],
  waitingApprovals: ['Calls that await the owner'],
  scriptBytes: ['A command, an `undo` or a `check`', 'bytes'],
  stdinBytes: ['`stdin`', 'bytes'],
  contentBytes: ['`content` of a save', 'bytes'],
  envBytes: ['`env`', 'bytes'],
  patternCharacters: ['A pattern', 'characters'],
  retryAttempts: ['`retry` attempts'],
  waitSeconds: ['`wait_s`', 's'],
  answerSeconds: ['The wait of one call, whatever its `wait_s`', 's'],
  inspectionSeconds: ['The run of an inspection', 's'],
  approvalSeconds: ['The wait for an approval', 's'],
  editBytes: ['A file for `remote_edit` or the editor', 'bytes'],
  checkSeconds: ['The run of a `check`', 's'],
  folderEntries: ['Entries in a folder transfer or listing'],
  selectedEntries: ['Selected entries for one change in Files'],
  previewFiles: ["Files in a command's preview"],
  previewComparisons: ['Rewritten files that a preview compares'],
  previewDiffs: ['Diffs in a preview'],
  previewDiffBytes: ['A file whose diff a preview shows', 'bytes'],
  mirrorEntries: ['Entries in the copy of `/etc`'],
  mirrorBytes: ['The copy of `/etc`', 'bytes'],
  mirrorFileBytes: ['One file in the copy of `/etc`', 'bytes'],
  detachedOutputBytes: ['Output that a detached job keeps on the server', 'bytes'],
  planEntries: ['Steps of a plan, and entries in each bound'],
  planMinutes: ["A plan's time", 'minutes'],
  terminals: ['Terminals'],
  terminalInputBytes: ['One send or paste in a terminal', 'bytes'],
  terminalScrollback: ["A terminal's scrollback", 'lines'],
  terminalIdleMinutes: ["An assistant's shell, unused at its prompt", 'minutes'],
  tunnels: ['Open tunnels'],
  watchedSites: ['Watched sites of a server'],
  noteCharacters: ["A server's notes", 'characters'],
  noteVersions: ['Kept versions of the notes'],
  recipes: ['Recipes'],
  recipeSteps: ['Steps in a recipe'],
  recipeBytes: ['A recipe', 'bytes'],
  recipeFileBytes: ['A file of recipes', 'bytes'],
  sqlBytes: ['An SQL statement', 'bytes'],
  readRows: ['Rows of one `db_read`'],
  readSeconds: ['The run of a `db_read`', 's'],
  readBytes: ['What the database sends for one read', 'bytes'],
  countSeconds: ["Counting a write's rows", 's'],
  lockSeconds: ["The wait for a database's lock", 's'],
  idleTransactionSeconds: ['A transaction whose link is silent', 's'],
  keptRows: ['Rows that are kept for one undo'],
  backupDays: ['Backups, and unread detached jobs, on a server', 'days'],
};

test('the manual states each limit in its own row, and no other', () => {
  const page = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8');
  const stated = [...page.matchAll(/^\| (.+?) +\| (\d.*?) +\|$/gm)].map((row) => `${row[1]}: ${row[2]}`);
  const actual = Object.entries(limits).map(([name, value]) => {
    const [label, unit] = ROWS[name];
    return `${label}: ${unit === 'bytes' ? size(value) : withUnit(value, unit)}`;
  });
  expect(stated.sort()).toEqual(actual.sort());
});
