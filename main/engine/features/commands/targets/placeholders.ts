/**
 * The output of `date` and `mktemp` is known only when the command runs. A placeholder stands in for it, so that the
 * steps around `cp a a.$(date +%F)` can still be followed. It lies between two noncharacters.
 */
const DATE = /\ufdd0([0-9a-f]*)\ufdd1/g;

export const hasPlaceholder = (text: string) => text.includes('\ufdd0');
export const isDated = (text: string) => text.includes('\ufdd1');

/** `dateArguments` is shell text, and has been recognised as an inspection. */
export const placeholder = (dateArguments: string) =>
  `\ufdd0${Buffer.from(dateArguments).toString('hex')}\ufdd1`;

export const temporaryName = (number: number) => `\ufdd0${number}\ufdd2`;

export const fillPlaceholders = (text: string, value: (dateArguments: string) => string) =>
  text.replace(DATE, (_, hex: string) => value(Buffer.from(hex, 'hex').toString()));

/** For the owner. */
export const hidePlaceholders = (text: string) => text.replace(/\ufdd0[0-9a-f]*[\ufdd1\ufdd2…]?/g, '…');
