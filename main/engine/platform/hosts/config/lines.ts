// One line of ssh_config, split as OpenSSH splits it.

export interface Line {
  /** In lower case. */
  keyword: string;
  /** Empty when the line has no value or leaves a quote open. */
  words: string[];
  /** All that follows the keyword, untouched: a ProxyCommand is for a shell to split. */
  rest: string;
  /** For messages: "line 3 of /home/ann/.ssh/config". */
  location: string;
}

function splitWords(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote = '';
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (!quote && /\s/.test(char)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    if (char === '#' && word === undefined) break;
    word ??= '';
    if (char === '\\' && (quote ? /['"\\]/ : /['"\\ ]/).test(text.charAt(at + 1))) word += text.charAt(++at);
    else if (char === quote) quote = '';
    else if (!quote && /['"]/.test(char)) quote = char;
    else word += char;
  }
  if (quote) return [];
  return word === undefined ? words : [...words, word];
}

export function readLines(text: string, file: string): Line[] {
  return text.split('\n').flatMap((line, index) => {
    const [, keyword, rest = ''] = /^([^#\s][^\s=]*)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
    if (!keyword) return [];
    const location = `line ${index + 1} of ${file}`;
    return { keyword: keyword.toLowerCase(), words: splitWords(rest), rest, location };
  });
}
