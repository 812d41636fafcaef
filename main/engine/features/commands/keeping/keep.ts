/** Before a command: decides how each path is kept, and keeps it. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import { sizeInWords } from '../../../../contract/words.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { accountOf, crontabAccounts, crontabFile, crontabFunctions, isAccountName } from './crontabs.ts';
import { DECIDE, DISK } from './decide-program.ts';
import { FORMAT, isCrontab, pathOf, roleLines, rolesOf, type ToKeep } from './format.ts';
import { linesText, listsOf, printAccount, runScript } from './shell.ts';

/** `sizes` prints what the sets take of the budget. */
export const SIZES = `# Sets that are too old, or were never completed, go before the next one is made.
sizes() (
  cd "$private/kept" 2>/dev/null || exit 0
  used=0
  for other in $(find . -mindepth 1 -maxdepth 1 ! -mtime +${limits.backupDays}); do
    is_abandoned "$other" || { size_of "$other"; used=$((used + total)); }
  done
  say $used
)
`;

/** `decide` sets `how` to the output of `DECIDE`, and `verdict` to its last line. It writes nothing. */
export const decideFunction = (runner: ScriptRunner, what: ToKeep, budgetBytes: number) => `
paths=$(${linesText(roleLines(rolesOf(what)))})
find_cp; unlisted=
decide() {
  # The cp of uutils gives a hard link a new mode, and with it the file that is to be kept.
  case $(cp --version 2>&1) in *uutils* | 'cp '[0-9]*) set -- '' ;; esac
  near=$private; while [ ! -d "$near/" ]; do near=\${near%/*}; done
  cd -P "$near/" && real=\${PWD%/}\${private#"$near"} && cd / || exit
  disk=$(stat -f -c ${DISK}' %T' "$near/" && say -- && stat -c %d "$near/") && before=$(states "$paths") || exit
  case $disk in *tmpfs*) tmpfs=1 ;; *) tmpfs= ;; esac
  how=$({ say "$disk" --; ${printAccount(runner)}; say --; sizes; say -- "$paths" -- "$before"; } |
    unlisted=$unlisted real=$real gnu=$gnu tmpfs=$tmpfs linking=$1 unlinks=${what.onlyUnlinks ? 1 : ''} budget=${Math.floor(budgetBytes)} awk ${quote(DECIDE)}) || exit
  verdict=$(say "$how" | tail -n 1)
  ${
    runner.isRoot
      ? ''
      : `closed=$(pick check "$how" | each sh -c '
    for path; do
      if [ -d "$path" ]; then [ -x "$path" ]; else [ -r "$path" ]; fi || { printf %s "$path"; exit 255; }
    done' sh 2>/dev/null | tr '\\n' '\\001')
  [ -z "$closed" ] || verdict="verdict 0 0 closed $closed"`
  }
}
${SIZES}`;

export function obstacleOf(verdict: string, budgetBytes: number): string | undefined {
  const [, bytes, , reason, ...rest] = verdict.split(' ');
  const [path, amount] = [oneLine(pathOf(rest.join(' '))), Number(rest[0])];
  if (!reason) return undefined;
  if (reason === 'link') return `${path} has become a link, so the files below it cannot be kept.`;
  if (reason === 'private')
    return `The change reaches Gatehouse's own folder, where files are kept: ${path}.`;
  if (reason === 'closed') return `This account cannot read ${path}, so it cannot be kept.`;
  if (reason === 'inodes') return 'The disk for kept files cannot hold that many more files.';
  if (reason === 'disk')
    return `A copy needs ${sizeInWords(amount)}, which would leave too little free space on the server's disk.`;
  const used = amount > 0 ? `, and ${sizeInWords(amount)} of that is in use` : '';
  return `A copy needs ${sizeInWords(Number(bytes))}. The room for kept files, set on the server's Connection tab, is ${sizeInWords(budgetBytes)}${used}.`;
}

function canName(path: string): boolean {
  if (isCrontab(path)) return isAccountName(accountOf(path));
  // U+FFFD stands for bytes that were lost in decoding, so it would name another file.
  if (!path.isWellFormed() || ['\0', '\x01', '\ufffd'].some((odd) => path.includes(odd))) return false;
  return path === '/' || (path.startsWith('/') && !/\/\.{0,2}(\/|$)/.test(path));
}

export const canKeep = (path: string) => canName(path) && !/^\/(proc|sys)\//.test(path);

/** What is known without asking the server. */
export function plainObstacle(runner: ScriptRunner, { changes, alsoKeep }: ToKeep): string | undefined {
  if (runner.facts.statStyle !== 'gnu' || !runner.facts.programs.has('sha256sum'))
    return 'Keeping files needs the GNU or BusyBox versions of stat, cp and sha256sum, which this server lacks.';
  const odd = [...changes.map(({ path }) => path), ...alsoKeep].find((path) => !canKeep(path));
  if (odd === undefined) return undefined;
  return `${oneLine(odd)} cannot be kept, because ${canName(odd) ? 'it is a setting of the running system' : 'of the characters in its name'}.`;
}

/** `begin_set` makes the set's folder, and clears out what a killed undo left, and old or unfinished sets. */
export const BEGIN_SET = `
begin_set() {
  ! own_folder || for other in "$private"/kept/*; do
    if [ -L "$other/stage-0" ]; then is_being_undone "$other" || clear_stages "$other"
    elif is_abandoned "$other"; then remove_set "$other"; fi
  done 2>/dev/null
  make_private kept "\${set##*/}" ${limits.backupDays} && say $$ >"$set/busy" && say ${FORMAT} >"$set/format"
}`;

/** One round trip. Throws a refusal, and leaves nothing behind, unless all is kept. */
export async function keep(
  runner: ScriptRunner,
  name: string,
  what: ToKeep,
  budgetBytes: number,
): Promise<void> {
  const plain = plainObstacle(runner, what);
  if (plain) throw new Refusal('file_failed', plain);
  const crontabs = crontabAccounts(what).map(
    (account) =>
      `mkdir -p "$set/crontabs" && say ${quote(account)} >>"$set/accounts" || exit
save_crontab ${quote(account)} ${crontabFile('"$set"', account, 'before')}`,
  );
  const text = `${decideFunction(runner, what, budgetBytes)}${crontabFunctions(runner)}${BEGIN_SET}
[ ! -e "$set" ] || fail 'A set of that name exists already.'
trap '[ -e "$set/complete" ] || rm -rf "$set"' EXIT; trap 'exit 1' INT TERM
begin_set || exit
has() { case $how in "$1 "* | *"
$1 "*) return ;; esac; return 1; }
prepare() {
  decide "$1"; set -f; set -- $verdict; set +f
  [ -z "$4" ] || { say "$verdict"; exit 0; }
  say "$3" >"$set/size" || exit
  ! has make || (cd "$set" && pick make "$how" | each mkdir -p) || exit
  ! has link || pick link "$how" | each cp -Pl --parents -t "$set/links" 2>/dev/null
}
# A link cannot cross from one mount to another, even on the same disk.
prepare 1 || { rm -rf "$set/links" "$set/size"; prepare ''; } || exit
copies=
if has copy; then
  pick copy "$how" | each $copy --parents -t "$set/files" || exit
  copies=$(cd "$set/files" && record "$(say "$how" | grep ^copy)" tree) || exit
fi
if [ -n "$gnu" ] && has folder; then
  pick folder "$how" | tr '\\n\\001' '\\000\\n' | tar -c -f "$set/folders.tar" --format=posix --numeric-owner \\
    --acls --xattrs --no-recursion --null -T - 2>/dev/null || rm -f "$set/folders.tar"
fi
${crontabs.join('\n')}
say "$paths" -- "$before" -- "$copies" -- "$how" -- end | cat >"$set/before" && : >"$set/complete"`;
  const result = await runScript(runner, name, text);
  const [[verdict] = []] = listsOf(result, 'The files could not be kept for an undo.');
  if (verdict === undefined) return;
  const code = /^(\S+ ){3}(budget|disk|inodes)/.test(verdict) ? 'limit_exceeded' : 'file_failed';
  throw new Refusal(code, obstacleOf(verdict, budgetBytes) ?? 'The files could not be kept for an undo.');
}
