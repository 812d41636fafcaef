/**
 * Seeded file commands for a generated tree. They are really run, so none can leave it: paths are relative
 * or start with the tree's own, no variable is empty, and no pattern matches `..`.
 */
import { basename, dirname } from 'node:path';
import { FOREIGN_ID, ORDINARY_ID, type Entry, type Random } from './generated-trees.ts';

/** `<name>` stands for one of the forms of that name, or for a word that `wordsFor` draws from the tree. */
const FORMS: Record<string, string[]> = {
  rm: ['rm <files>', 'rm -f <files> <new>', 'rm -rf <any>', 'rm -r <folder>', 'rm -rf <folder>/*', 'rm -fv -- <glob>', 'rm <any>', 'rm -rf <any> <any>'],
  rmdir: ['rmdir <empty>', 'rmdir <folder>', 'rmdir <empty> <any>'],
  mv: ['mv <any> <new>', 'mv <file> <file>', 'mv -f <files> <folder>/', 'mv <any> <any>', 'mv -n <file> <file>', 'mv <folder> <folder>', 'mv -T <folder> <empty>', 'mv -t <folder> <files>', 'mv <folder>/* <folder>/', 'mv <file> new && mv <file> <file>'],
  cp: ['cp <file> <new>', 'cp <file> <file>', 'cp <copying> <any> <any>', 'cp <copying> <folder> <new>', 'cp -a <folder>/. <folder>/', 'cp <files> <folder>', 'cp -p <file> <file>', 'cp -n <file> <any>', 'cp -f <any> <any>', 'cp -ru <folder>/. <folder>', 'cp -aT <folder> <folder>', 'cp -rL <folder> <new>'],
  install: ['install -m <octal> <file> <target>', 'install -d <new>/sub', 'install -D -m 644 <file> <new>/sub/file', 'install <file> <folder>', 'install -d -m 750 <folder>', 'install -o <id> -g <id> <file> <target>'],
  mkdir: ['mkdir <new>', 'mkdir -p <new>/x/y', 'mkdir -p <any>', 'mkdir <any> <new>', 'mkdir -m 700 <new>', 'mkdir <new>/x'],
  touch: ['touch <new>', 'touch <files>', 'touch <any> <new>', 'touch -c <new> <file>', "touch -d '2020-01-02 03:04' <target>"],
  ln: ['ln -s <name> <new>', 'ln -sf <name> <any>', 'ln -sfn <name> <link>', 'ln -s <name> <any>', 'ln <file> <new>', 'ln -f <file> <file>'],
  chmod: ['chmod <mode> <files>', 'chmod <mode> <any>', 'chmod -R <folderMode> <folder>', 'chmod <folderMode> <folder>', 'chmod -R <folderMode> .'],
  chown: ['chown <owner> <files>', 'chown <owner> <any>', 'chown -R <owner> <any>', 'chown -h <owner> <link>', 'chgrp -R <id> <folder>'],
  sed: ['sed -i <edit> <files>', 'sed -i.bak <edit> <file>', 'sed -i -e <edit> -e <edit> <file>', 'sed -E -i <edit> <any>', 'sed <edit> <file> > <new>'],
  truncate: ['truncate -s 0 <files>', 'truncate -s <size> <target>'],
  tee: ['<text> | tee <target>', '<text> | tee -a <target> <target> > /dev/null', 'tee <target> <here>'],
  redirection: ['<text> > <target>', '<text> >> <target>', ': > <file>', '> <target>', 'cat <file> > <target>', 'cat > <target> <here>', 'cat >> <file> <here>', '{ <text>; <text>; } > <target>', 'grep -v port <file> > new && mv new <file>', '<text> > <target> 2>&1', '<text> > <any>'],
  find: ['<found> -delete', 'find <folder> -mindepth 1 -delete', 'find . -type d -empty -delete', '<found> -exec <action> {} +', '<found> -exec <action> {} \\;', '<found> -exec mv {} <folder> \\;', 'find <folder> -type d -exec chmod 750 {} +'],
  xargs: ['<found> -print0 | xargs -0 <action>', '<found> -print0 | xargs -0 -r <action>', '<found> | xargs <action>'],
  gzip: ['<packer> <files>', '<packer> -k <file>', '<packer> -f <any>', 'gzip -r <folder>', '<packer> -c <file> > <new>', '<unpack>', '<unpack>', 'zstd -q --rm <file>'],
  tar: ['tar -xf in.tar', 'tar xzf in.tgz -C <folder>', 'tar -xf in.tar --strip-components=1', 'tar -C <folder> -xvf in.tar ./logs', 'mkdir -p <fresh> && tar -xzf in.tgz -C <fresh>', 'tar -czf <target> <folder>', 'tar -cf <new> --remove-files <any>', 'tar -cjf <new> -C <folder> .', 'tar czf <new> --exclude=logs <any>', 'gunzip -c in.tgz | tar -xpf - -C <folder>', 'tar -xf in.tar --no-same-owner'],
  unzip: ['unzip -o in.zip', 'unzip -qn in.zip', 'unzip -q in.zip -d <new>', 'unzip -oq in.zip -d <folder>', 'unzip in.zip'],
  rsync: ['rsync -a <folder>/ <folder>/', 'rsync -a --delete <folder>/ <folder>/', 'rsync -av <folder> <new>', "rsync -a --delete --exclude '*.log' <folder>/ <folder>", 'rsync -r <folder>/ <new>/', 'rsync -a --remove-source-files <folder>/ <new>/', 'rsync -a <file> <target>', 'rsync -a <any> <any>', 'rsync -rtu <files> <folder>/', 'rsync -ac --delete <folder> <folder>/'],
  loop: ['for f in <glob>; do <action> "$f"; done', 'for f in <glob>; do mv "$f" "$f.old"; done', 'for f in <file> <file>; do cp -p "$f" "${f}.bak" && echo more >> "$f"; done', 'for f in <glob>; do <action> $f; done'],
  // The braces keep an `&&` or `||` in front from passing over the assignment alone.
  variable: ['{ f=<file>; cp "$f" "$f.bak"; sed -i <edit> "$f"; }', '{ d=<folder>; rm -f "$d"/*.log; }', '{ d=<new> && mkdir -p "$d" && mv <file> "${d}/"; }'],
  condition: ['[ -f <any> ] && <action> <file>', 'if [ -d <any> ]; then <action> <files>; else mkdir <new>; fi', 'grep -q port <file> || <text> >> <file>'],
  cd: ['(cd <folder> && <action> <pattern>)', '(cd <folder> && touch made && mkdir -p x/y)', '(cd <any> && rm -rf ./*)', '(cd <folder>; rm -f <pattern>)'],

  files: ['<file>', '<file>', '<file> <file>', '<glob>'],
  glob: ['<pattern>', '<folder>/<pattern>', '<folder>/*', '*/<pattern>'],
  pattern: ['*.txt', './*.log', '[a-c].*', '?.log', '*.txt'],
  target: ['<file>', '<new>'],
  copying: ['-r', '-a', '-R', '-rp', '-rf'],
  octal: ['600', '644', '755', '0640'],
  mode: ['<octal>', '+x', 'go-rwx', 'u+w,g=r', 'a+r'],
  folderMode: ['755', '700', 'g+w', 'o-rwx', 'u=rwX,go=rX'],
  id: [`${ORDINARY_ID}`, `${FOREIGN_ID}`],
  owner: ['<id>', '<id>:<id>', ':<id>', 'root:root'],
  size: ['0', '3', '1K'],
  edit: ["'s/port=80/port=8080/'", 's/tree/bush/g', "'/^#/d'", "'1i first'", "'s/absent/x/'", "'$a last'"],
  text: ['echo hello', 'echo "two  words"', "printf '%s\\n' one two", 'echo port=443'],
  here: ["<<'END'\nkept $as is\nEND\n", '<<END\nplain\n  text\nEND\n'],
  found: ['find . <test>', 'find <folder> <test>'],
  test: ["-name '*.log'", '-type f -mtime +14', "-type f -name '*.txt'", "-maxdepth 1 -type f ! -name 'in.*'", '-type l', '-type f -size -1', "\\( -name '*.conf' -o -name notes \\)"],
  action: ['rm', 'rm -f', 'rm -rf', 'chmod 600', 'chown <owner>', 'gzip', 'sed -i <edit>', 'touch', 'truncate -s 0'],
  packer: ['gzip', 'gzip -9', 'bzip2', 'xz -0', 'zstd -q'],
  unpack: ['gunzip in.tgz', 'gunzip notes.gz', 'gzip -dk notes.gz', 'gunzip -f notes.gz', 'bunzip2 a.txt.bz2', 'xz -d c.log.xz', 'unxz -f c.log.xz', 'zstd -dq b.txt.zst', 'gunzip <file>'],
}; // prettier-ignore

/** The forms up to `cd` are whole steps. */
export const KINDS = Object.keys(FORMS).slice(0, Object.keys(FORMS).indexOf('cd') + 1);

function wordsFor(random: Random, entries: Entry[], root: string): Record<string, () => string> {
  const quoted = (text: string) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const spelled = (path: string) =>
    quoted(
      random.percent(10)
        ? `${root}/${path}`
        : path.startsWith('-') || random.percent(10)
          ? `./${path}`
          : path,
    );
  const pathOf = (...kinds: Entry['kind'][]) => {
    const fitting = entries.filter(({ kind }) => kinds.includes(kind));
    return random.pick(fitting.length > 0 ? fitting : entries).path;
  };
  // Later steps meet what earlier ones made, since there are few new names.
  const fresh = () => random.pick(['new', 'new.txt', 'new one']);
  const made = `made${random.below(2)}`;
  return {
    file: () =>
      spelled(random.percent(5) ? fresh() : random.percent(8) ? pathOf('link') : pathOf('file', 'hard link')),
    folder: () => spelled(random.percent(5) ? pathOf('link') : pathOf('folder')),
    link: () => spelled(pathOf('link')),
    any: () => spelled(random.percent(8) ? fresh() : pathOf(random.pick(['file', 'folder', 'link']))),
    empty: () => spelled(entries.find(({ path }) => basename(path) === 'empty')!.path),
    new: () => spelled(random.percent(60) ? fresh() : `${dirname(pathOf('file'))}/${fresh()}`),
    fresh: () => made,
    name: () => quoted(`./${basename(pathOf('file', 'folder'))}`),
  };
}

/** One to three steps, the first of the given kind. Each starts with what joins it to the one before. */
export function generateSteps(random: Random, kind: string, entries: Entry[], root: string): string[] {
  // xargs and an unquoted variable would cut any other path into pieces that lie outside the tree.
  if (!/^[\w./-]+$/.test(root)) throw new Error(`Commands cannot be generated safely for ${root}.`);
  const words = wordsFor(random, entries, root);
  const expand = (name: string): string =>
    words[name]?.() ?? random.pick(FORMS[name]!).replace(/<(\w+)>/g, (_, inner: string) => expand(inner));
  const more = Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, () => random.pick(KINDS));
  return [kind, ...more].map((name) => `${random.pick([' && ', ' && ', '; ', '\n', ' || '])}${expand(name)}`);
}

/** A here-document ends its line, so the next step starts a new one. */
export const scriptOf = (steps: string[]) =>
  steps.reduce(
    (script, step) => script + (/(^|\n)$/.test(script) ? step.replace(/^( && | \|\| |; |\n)/, '') : step),
    '',
  );
