import { type StructuredPatch, structuredPatch } from 'diff';
import { counted } from '../../../../contract/words.ts';
import { countNewlines, lineStart } from '../spool/piece.ts';
import { takeText } from './page.ts';
import { AUTO_CHARACTERS, jobReadCall, withNote, type ReadResult, type OutputRange } from './reading.ts';

const COMPARED_CHARACTERS = 2 * 1024 * 1024;
const MAX_EDITS = 1000;
const LINE_WIDTH = 500;

/** With a callback, the library works in steps and lets the event loop run between them. */
function patchOf(before: string, after: string): Promise<StructuredPatch | undefined> {
  return new Promise((callback) => {
    structuredPatch('', '', before, after, undefined, undefined, {
      context: 3,
      maxEditLength: MAX_EDITS,
      callback,
    });
  });
}

function firstDifference(before: string, after: string): string {
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  const start = lineStart(before, at);
  const [old = '', fresh = ''] = [before, after].map(
    (text) => text.slice(start, start + LINE_WIDTH).split('\n')[0],
  );
  return `@@ line ${countNewlines(before.slice(0, start)) + 1} @@\n-${old}\n+${fresh}\n`;
}

/** A unified diff from one job's cleaned output to another's. */
export async function compare(before: OutputRange, after: OutputRange): Promise<ReadResult> {
  const old = takeText(before, COMPARED_CHARACTERS, false);
  const fresh = takeText(after, COMPARED_CHARACTERS, false);
  const isPartial = old.reached < before.to || fresh.reached < after.to || old.dropped + fresh.dropped > 0;
  const readBoth = `Read each with ${jobReadCall(before.job, { output: 'full' })} and ${jobReadCall(after.job, { output: 'full' })}`;
  const headers: ReadResult['headers'] = { compared_to: before.job };
  let body = `--- ${before.job}\n+++ ${after.job}\n`;

  if (old.body === fresh.body) {
    headers.identical = isPartial ? 'unknown' : 'yes';
    body = isPartial ? '[No difference in the part compared]\n' : '[The two outputs are the same]\n';
  } else {
    headers.identical = 'no';
    const patch = await patchOf(old.body, fresh.body);
    if (patch) {
      const lines = patch.hunks.flatMap((hunk) => [
        `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
        ...hunk.lines,
      ]);
      headers.added = lines.filter((line) => line.startsWith('+')).length;
      headers.removed = lines.filter((line) => line.startsWith('-')).length;
      let shortened = 0;
      for (const line of lines) {
        const fits = body.length < AUTO_CHARACTERS - 2 * LINE_WIDTH;
        if (fits) body += line.length > LINE_WIDTH ? `${line.slice(0, LINE_WIDTH)}…\n` : `${line}\n`;
        if (!fits || line.length > LINE_WIDTH) shortened++;
      }
      if (shortened > 0)
        body = withNote(body, `${counted(shortened, 'line')} of the diff cut or left out. ${readBoth}`);
    } else {
      body += firstDifference(old.body, fresh.body);
      body = withNote(
        body,
        `Over ${counted(MAX_EDITS, 'line')} differ, so only the first is shown. ${readBoth}`,
      );
    }
  }
  if (isPartial)
    body = withNote(
      body,
      `At most the first ${counted(COMPARED_CHARACTERS, 'character')} of each were compared. ${readBoth}`,
    );
  return { body, cursor: after.to, headers };
}
