/** Each command is previewed and then really run, in a scratch folder. The preview must equal the difference. */
import { applyPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { differences, ORDINARY_ID, snapshot, type Difference } from '../support/generated-trees.ts';
import { localRunner, type LocalShell } from '../support/local-runner.ts';
import { preview, shopFolder, type Call } from '../support/previews.ts';

const ANY_SHELL = [
  'rm backups/*.sql logs/[ae]*.lo?',
  `rm "backups/old/db 0.sql" 'www/about.txt' && rmdir backups/o\\ld`,
  'cd current/cache && rm -rf -- * && cd .. && touch cleared',
  'cd missing && rm -rf www; cd missing || mkdir made',
  'cd missing || exit 1; rm -r www',
  'rm -f www/*.none; rm www/*.none || : > logs/error.log',
  'chmod 600 www/.[!.]*; rm -r */a* www/*/',
  '> logs/access.log; cat /dev/null > logs/error.log',
  'echo "a  b" c >> logs/error.log 2>&1; >new echo first second; echo lost > missing/file',
  String.raw`printf '%s=%d\n' a 1 b 2 > pairs; echo 'x\ty' > escaped; echo -n z >> escaped`,
  `cat > nginx/new.conf <<'EOF'\n  root $document_root;\n\n\`x\` \\\nEOF\nln -s ../nginx/new.conf www/enabled`,
  'NAME=shop; cat <<EOF | tee -a nginx/$NAME.conf >/dev/null && rm logs/error.log\n# ${NAME}: \\$host "$gone_variable" 5$\nEOF',
  'mkdir -p a && cat <<-END > a/b && cat <<END >a/c\n\tone\n\tEND\ntwo\nEND\n',
  '{ echo head; cat nginx/shop.conf; } > both && mv both nginx/shop.conf',
  'D="backups/old" FILES="logs/e*.log www/about.txt"; rm -r "${D:?}"/* $FILES',
  'export A=logs; B=www; sh -c \'rm "$A/error.log" "$1"\' sh $B/about.txt',
  'for f in backups/*.sql; do mv "$f" "${f%.sql}.bak"; done',
  'for n in a b c; do [ $n = b ] && continue; mkdir -p sites/$n && echo $n > sites/$n/name; done',
  'for f in logs/*; do if [ ! -s "$f" ]; then rm "$f"; elif grep -q GET "$f"; then cp $f "$(basename $f .log)"; else : >$f; fi; done',
  '[ -d www -a -L current ] && test -f logs/none || rm logs/error.log',
  'set -eu\n# Make room.\nrm logs/error.log\nls -l www\nrm logs/none && echo no\nrm \\\n  logs/none\nrm logs/access.log',
  '(cd logs; umask 077; touch mine; exit 3) || touch failed; ! rm nothing && touch here',
  "grep -q listen nginx/shop.conf || echo x >> nginx/shop.conf; grep -q '^DEBUG' www/.env || echo DEBUG=0 >> www/.env",
  'echo a >> logs/error.log; grep -qx a logs/error.log || echo again > again',
  'grep -v shop logs/access.log | sort -u > kept && mv kept logs/access.log',
  'sort logs/access.log > logs/access.log',
  't=$(mktemp ./t.XXXXXX) && tail -n 1 logs/access.log > "$t" && mv "$t" logs/access.log',
  "find backups -type f -name '*.sql' -mtime +14 -delete",
  "find . -path ./backups -prune -o \\( -name '*.tmp' -o -name '*.log' \\) -exec rm -f {} +",
  'find www -type d -name cache -exec rm -rf {} \\; 2>/dev/null',
  'find backups -type f -mtime +30 -delete; find backups -mindepth 1 -type d -empty -delete',
  'cp -r www next && find next -type d -exec chmod 750 {} \\; && find next -type f ! -name "*.php" -exec chmod 640 {} +',
  'chmod -R g+w www && find current/ -maxdepth 2 -type f -mtime -4 -delete',
  'find logs -type f -exec grep -q oops {} \\; -exec cp {} {}.seen \\;',
  `find backups -name '*.sql' -exec sh -c 'for f; do mv "$f" "$f.old"; done' sh {} +`,
  'find backups -type f -print0 | xargs -0 rm -f',
  'find backups -type f -mtime +14 | xargs -I{} mv {} logs/',
  'find backups -type f | while IFS= read -r f; do rm "$f"; done',
  'cd backups && ls -t *.sql | tail -n +3 | xargs -r rm --',
  'rm $(ls -d backups/db-* | head -n 2) `echo logs/error.log`',
  "grep -rl old.example www nginx | xargs sed -i 's/old\\.example/new.example/g'",
  'sh <<EOF\ncd logs\nrm error.log\nEOF',
  'mv www old && mkdir www && mv old/index.php www/ && mv logs l && rm l/error.log && mv l logs',
  'env A=1 timeout 9 rm logs/error.log; du -sh logs | sort -h; df -h',
  'mkdir -p app/{a,b}',
  'cp www/about.txt backups/db-5.sql && ls -1t backups/*.sql | tail -n +3 | xargs rm',
  'n=0; for f in logs/e*; do n=$((n + 1)); ln -s "$(pwd)/$f" link$n; done',
  ': > missing/file; touch reached',
];

const BASH = [
  'cp nginx/shop.conf{,.bak}; D=app; mkdir -p "$D"/{logs,tmp} v{1..3}',
  'set -euo pipefail; cat none | tee copy; rm logs/error.log',
  '[[ -f www/about.txt && ! -e none ]] && rm www/about.txt &>/dev/null; tee note <<< "hello"',
  String.raw`echo -e 'a\nb' > two; echo $'c\n' >> two; f=www/about.txt; mv $f ` + '${f/about/info}',
  'shopt -s dotglob nullglob; rm -r www/* none*',
  'find backups -type f -print0 | while IFS= read -r -d \'\' f; do rm "$f"; done',
  "find backups -type f -printf '%T@ %p\\n' | sort -n | head -n 2 | cut -d' ' -f2- | xargs -d '\\n' rm",
];

const lines = (changes: Difference[]) =>
  changes.map(({ path, action, type, bytes }) => `${action} ${type} ${path} ${bytes}`).sort();

async function expectExact(shell: LocalShell, script: string, given: Call = {}, uid?: number) {
  const root = shopFolder(uid);
  const runner = localRunner(shell, { home: root, uid });
  const before = snapshot(root);
  const call = { cwd: root, ...given };
  const { changes, unknown } = await preview(runner, script, call);
  expect(unknown).toEqual([]);
  expect(snapshot(root)).toEqual(before);
  runner.execute(script, call);
  const after = snapshot(root);
  expect(lines(changes)).toEqual(lines(differences(before, after)));
  for (const { path, diff, action, type, movedFrom } of changes) {
    if (diff) expect(applyPatch(before[path]?.content ?? '', diff), path).toBe(after[path]?.content);
    else if (action === 'edit' && type === 'file') expect(movedFrom, `the diff of ${path}`).toBeDefined();
  }
}

describe.each(['bash', 'dash', 'busybox'] as const)('under %s', (shell) => {
  // BusyBox's turn is also that of an ordinary account, where the tests run as root.
  const uid = shell === 'busybox' && process.getuid?.() === 0 ? ORDINARY_ID : undefined;
  test.each(shell === 'bash' ? [...ANY_SHELL, ...BASH] : ANY_SHELL)('%j is known exactly', (script) =>
    expectExact(shell, script, {}, uid),
  );

  test("the call's variables and input, and the home folder, are followed", () =>
    expectExact(shell, 'cd logs; cat > "$TO"; rm ~/www/about.txt "$HOME/current"', {
      env: { TO: 'a b' },
      stdin: 'given\n',
    }));
});
