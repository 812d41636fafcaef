/** The shell text that lists each touched path as it is on the server and as it is in the copy. */
import { limits } from '../../../../contract/limits.ts';

/** For each side. The folders above a change take rows too. */
export const MOST_ROWS = limits.previewFiles + 5000;
const MOST_DIFFS = 10;

/**
 * An upper folder either adds to the real folder of its name, or stands in its place because it was made anew or
 * moved there. Only an extended attribute says which, and few servers have a program to read it. So a mark is laid
 * beneath each upper folder, and a second overlay shows through which of them the mark can be seen.
 */
const FIND_TOUCHED = `
find_in() { (cd "$1" && xargs -0r bash --norc -c "find \\"\\$@\\" $2" - 2>/dev/null); }
mkdir marks marked
echo -n . | find_in layers/upper "-type d -printf '%p/.mark-%i\\0'" >marks.list
(cd marks && xargs -0 mkdir -p) <marks.list
mount -t overlay -o ro,lowerdir=layers/upper:marks,metacopy=on,redirect_dir=on,index=off marked marked || exit
find_in marked "-maxdepth 0 -printf '%h\\0'" <marks.list | sort -z >merged.list
[ -s merged.list ] || exit
find_in layers/upper '-mindepth 1 -maxdepth 1 -print0' <merged.list | sort -z | comm -z -23 - merged.list >replaced.list
`;

const LIST_ROWS = `
for side in real view; do
  row="-printf '$side %y %m:%U:%G %s %T@ %i %p\\0' -type l -printf 'target %l\\0'"
  { find_in $side "-maxdepth 0 $row" <merged.list; find_in $side "$row" <replaced.list; } | head -z -n ${MOST_ROWS}
done
`;

/** An upper file without blocks has only new attributes. A write to a file that does not fit fails, and leaves no sign. */
const COMPARE_CONTENT = `
echo -n . | find_in layers/upper "-type f -printf 'upper %b %p\\0'" | head -z -n ${MOST_ROWS} | tee upper.list
grep -zv '^upper 0 ' upper.list | cut -z -d ' ' -f 3- >written.list
find_in real '-maxdepth 0 -type f -size -4097k -print0' <written.list | sort -z >rewritten.list
for side in real view; do (cd $side && xargs -0r sha256sum -z) <rewritten.list | sort -z >$side.sums; done
comm -z -12 real.sums view.sums | cut -z -c 67- | sort -z | tee same.list | sed -z 's/^/same /'
{ comm -z -23 rewritten.list same.list; sort -z written.list | comm -z -23 - rewritten.list; } |
  find_in view '-maxdepth 0 -type f -size -33k -print0' | head -z -n ${MOST_DIFFS} |
  while IFS= read -rd '' path; do
    say texts "$([ -f "real/$path" ] && head -c 65536 "real/$path" | base64 -w 0) $(base64 -w 0 "view/$path") $path"
  done
room=$(($(stat -f -c '%a * %S' layers)))
grep -zvxF . merged.list | find_in real "-maxdepth 1 -type f -size +$room""c ! -name 'swap*' -printf 'large %p\\0'" | head -z -n 3
`;

export const LIST_CHANGES = FIND_TOUCHED + LIST_ROWS + COMPARE_CONTENT;
