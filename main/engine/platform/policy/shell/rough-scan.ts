import { nameSet } from '../wording.ts';
import { addRedirection, readWords, simpleCommand, type SimpleCommand } from './words.ts';

const KEYWORDS = nameSet('if then elif else fi while until do done ! { } esac');
/** Brace lists multiply words, so a script gets only so many before they are left as written. */
const MAX_EXPANDED_WORDS = 20_000;
const TOKEN =
  /(?<space>[^\S\n]+|#.*)|(?<redirect>\d{0,3}(?:<<<|<<-?|&>>?|>[>|&]?|<[>&]?)(?!\())|(?<separator>\|\||\|&?|[$<>]\(|[;&()`\n])|(?:[^\s;&|()<>`'"\\$]+|'[^'\n]*'|"(?:[^"\\\n]|\\.){0,4096}"|\\.?|\$(?!\()|['"]){1,4096}/g;

/**
 * Splits text into commands without a grammar, for scripts that the parser cannot take. It errs towards
 * seeing commands: the lines of a here-document count, and no quote reaches past its line.
 */
export function roughScan(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const quotedSubstitutions: string[] = [];
  let expanded = 0;
  const scan = (text: string) => {
    let current = simpleCommand();
    let redirect: string | undefined;
    const isEmpty = () => current.words.length + current.writes.length + current.reads.length === 0;
    for (const { 0: token, groups = {} } of `${text}\n`.matchAll(TOKEN)) {
      if (groups.space) continue;
      if (groups.redirect) redirect = token.replace(/^\d+/, '');
      else if (groups.separator) {
        redirect = undefined;
        if (isEmpty()) continue;
        const finished = current;
        commands.push(finished);
        current = simpleCommand();
        if (token === '|' || token === '|&') current.pipedFrom = finished;
      } else if (current.words.length > 0 || redirect || !KEYWORDS.has(token)) {
        const start = token.includes('"') ? token.search(/\$\(|`/) : -1;
        if (start >= 0) quotedSubstitutions.push(token.slice(start).replaceAll('"', ''));
        const words = readWords(token, expanded < MAX_EXPANDED_WORDS);
        expanded += words.length - 1;
        for (const word of words) {
          if (redirect) addRedirection(current, redirect, word);
          else current.words.push(word);
        }
        redirect = undefined;
      }
    }
  };
  // Quoting a process substitution keeps `sh <(curl …)` together as one command and its argument.
  scan(script.replace(/\\\r?\n|\0/g, '').replace(/<\(([^()"\n]*)\)/g, '"$$($1)"'));
  scan(quotedSubstitutions.join('\n'));
  return commands;
}
