const LONGEST_LINK = 8192;

/**
 * The address to hand to the system's browser, or null. Other schemes start other programs, and a user name
 * lets one site pass for another, as in `https://bank.example@elsewhere.example`.
 */
export function webLink(link: unknown): string | null {
  const url = typeof link === 'string' && link.length <= LONGEST_LINK ? URL.parse(link) : null;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password) return null;
  return url.href;
}
