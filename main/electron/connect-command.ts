function quote(word: string, platform: NodeJS.Platform): string {
  if (/^[\w/.:=+-]+$/.test(word)) return word;
  // A Windows path cannot hold a double quote, and both cmd and PowerShell read this form.
  return platform === 'win32' ? `"${word}"` : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The line that registers this installation's bridge with Claude Code. */
export function connectCommand(bridge: string, chosenFolder: string | null, platform: NodeJS.Platform) {
  // --env takes every word up to the next option, so it comes after the name.
  const env = chosenFolder === null ? [] : ['--env', `GATEHOUSE_HOME=${chosenFolder}`];
  const words = ['claude', 'mcp', 'add', '--scope', 'user', 'gatehouse', ...env, '--', 'node', bridge];
  return words.map((word) => quote(word, platform)).join(' ');
}
